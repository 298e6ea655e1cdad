package backprop

import (
	"fmt"
	"strings"
)

// An enum gives the values of a small integer type their text forms.
type enum[E ~uint8] struct {
	typeName string
	names    []string // by value
}

func (e enum[E]) has(v E) bool { return int(v) < len(e.names) }

func (e enum[E]) name(v E) string {
	if !e.has(v) {
		return fmt.Sprintf("%s(%d)", e.typeName, uint8(v))
	}
	return e.names[v]
}

func (e enum[E]) marshal(v E) ([]byte, error) {
	if !e.has(v) {
		return nil, e.unknown(e.name(v))
	}
	return []byte(e.names[v]), nil
}

func (e enum[E]) unmarshal(dst *E, text []byte) error {
	for v, name := range e.names {
		if strings.EqualFold(name, string(text)) {
			*dst = E(v)
			return nil
		}
	}
	return e.unknown(string(text))
}

func (e enum[E]) unknown(name string) error {
	return errorf(ErrValue, "unknown %s %.40q; use one of %s", e.typeName, name, strings.Join(e.names, ", "))
}
