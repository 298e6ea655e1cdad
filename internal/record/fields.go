package record

import (
	"cmp"
	"fmt"
	"iter"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// An Error says which field of a record cannot be used, and why.
type Error struct {
	Mismatch bool // names do not line up, or there is too little; otherwise a value is bad
	message  string
}

func (e *Error) Error() string { return e.message }

func errValue(format string, args ...any) error { return &Error{false, fmt.Sprintf(format, args...)} }

func errMismatch(format string, args ...any) error { return &Error{true, fmt.Sprintf(format, args...)} }

// errField returns an error that starts by naming a field.
func errField(name, format string, args ...any) error {
	return errValue("the field %.60q %s", name, fmt.Sprintf(format, args...))
}

// open returns the struct or the map that a record is or points to.
func open(record any) (reflect.Value, error) {
	v := reflect.ValueOf(record)
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() == reflect.Interface { // as after json.Unmarshal into an any
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		return v, errValue("the record is nil")
	case v.Kind() == reflect.Struct, v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return v, nil
	}
	return v, errValue("the record is a %T; give a struct, a map with string keys, or url.Values", record)
}

// A structField is an exported field, perhaps of an embedded struct.
type structField struct {
	name  string
	index []int
	get   getter

	isTagged      bool // it has a backprop tag
	isRenamed     bool // its name is from a tag
	isCategorical bool // its values are names, even if they look like numbers
	isGroup       bool
	isFloat       bool // it is a float64 of the struct itself
}

func (f *structField) in(record reflect.Value) value {
	if len(f.index) == 1 {
		return f.get(record.Field(f.index[0]))
	}
	v, err := record.FieldByIndexErr(f.index)
	if err != nil { // An embedded pointer is nil.
		return value{kind: null}
	}
	return f.get(v)
}

// structFields lists the fields of t in order. Those of an embedded struct count as its own. Clashes end as
// in encoding/json: the field nearest the top wins, then one that a tag names, and otherwise none does.
func structFields(t reflect.Type) ([]structField, error) {
	all, err := appendFields(nil, []reflect.Type{t}, nil)
	if err != nil {
		return nil, err
	}
	rank := func(f structField) int {
		if f.isRenamed {
			return 2*len(f.index) - 1
		}
		return 2 * len(f.index)
	}
	best, rivals := map[string]int{}, map[string]int{}
	for _, f := range all {
		switch r := rank(f); {
		case best[f.name] == 0 || r < best[f.name]:
			best[f.name], rivals[f.name] = r, 0
		case r == best[f.name] && len(f.index) == 1: // The struct's author can only have slipped.
			return nil, errValue("%v has two fields called %.60q; rename one in a backprop tag", t, f.name)
		case r == best[f.name]:
			rivals[f.name]++
		}
	}
	return slices.DeleteFunc(all, func(f structField) bool { return rank(f) > best[f.name] || rivals[f.name] > 0 }), nil
}

// appendFields appends the fields of the last of path, which the others embed in turn.
func appendFields(all []structField, path []reflect.Type, index []int) ([]structField, error) {
	t := path[len(path)-1]
	for i := range t.NumField() {
		field := t.Field(i)
		tag, isTagged := field.Tag.Lookup("backprop")
		name, option, _ := strings.Cut(tag, ",")
		jsonTag := strings.Split(field.Tag.Get("json"), ",")
		if tag == "-" || !isTagged && field.Tag.Get("json") == "-" {
			continue
		}
		if option != "" && option != "categorical" && option != "group" {
			return nil, errField(field.Name, `has the tag option %.40q; the only ones are "categorical" and "group"`, option)
		}
		if name == "" && jsonTag[0] != "-" {
			name = jsonTag[0]
		}
		inner, at := field.Type, append(slices.Clone(index), i)
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous && name == "" && hasOwnFields(inner):
			if slices.Contains(path, inner) {
				continue
			}
			var err error
			if all, err = appendFields(all, append(path, inner), at); err != nil {
				return nil, err
			}
		case field.IsExported():
			get := getterFor(field.Type)
			if slices.Contains(jsonTag[1:], "omitzero") {
				get = omittingZeroTime(get)
			}
			all = append(all, structField{
				name:          cmp.Or(name, field.Name),
				index:         at,
				get:           get,
				isTagged:      isTagged,
				isRenamed:     name != "",
				isCategorical: option != "",
				isGroup:       option == "group",
				isFloat:       len(at) == 1 && field.Type == reflect.TypeFor[float64](),
			})
		}
	}
	return all, nil
}

// hasOwnFields tells a struct that groups fields from one that is a single value.
func hasOwnFields(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() != "time" && t.PkgPath() != "database/sql"
}

// entries yields the names and values of a map.
func entries(m reflect.Value) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		get := elementGetter(m.Type())
		for entry := m.MapRange(); entry.Next() && yield(entry.Key().String(), get(entry.Value())); {
		}
	}
}

// lookUp returns a function that gives a map's value for a name.
func lookUp(m reflect.Value) func(name string) value {
	switch m := m.Interface().(type) {
	case url.Values:
		return func(name string) value { return fromForm(m[name]) }
	case map[string]any:
		return func(name string) value {
			if x, ok := m[name]; ok {
				return valueOf(x)
			}
			return value{}
		}
	}
	get, key := elementGetter(m.Type()), reflect.New(m.Type().Key()).Elem()
	return func(name string) value {
		key.SetString(name)
		if v := m.MapIndex(key); v.IsValid() {
			return get(v)
		}
		return value{}
	}
}

func elementGetter(m reflect.Type) getter {
	switch m.Elem() {
	case reflect.TypeFor[[]string]():
		return func(v reflect.Value) value { return fromForm(v.Interface().([]string)) }
	case reflect.TypeFor[string]():
		return func(v reflect.Value) value { return value{kind: untyped, text: v.String()} }
	}
	return getterFor(m.Elem())
}
