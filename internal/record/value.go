// Package record takes named values out of structs and maps: one record for a network's row, or many
// for a table. Their text goes through packages celltext and tabulate, as a file's does.
package record

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// A value is what a field holds. The zero value is that of an absent field.
type value struct {
	kind      kind
	isFloat32 bool
	number    float64 // also of a boolean or an instant
	text      string  // also of a number with more digits than a float64 holds, and of a fault
}

type kind uint8

const (
	absent kind = iota
	null
	number
	boolean
	instant
	text
	untyped // text from where everything is text, such as a form
	fault   // its text says what is wrong with the field
)

func faultf(format string, args ...any) value {
	return value{kind: fault, text: fmt.Sprintf(format, args...)}
}

// String returns v as a file would hold it.
func (v value) String() string {
	switch {
	case v.text != "" || v.kind < number || v.kind > instant || math.IsNaN(v.number):
		return v.text
	case v.kind == boolean:
		return strconv.FormatBool(v.number != 0)
	case v.kind == instant:
		return tabulate.TextOf(v.number, true)
	}
	return celltext.FormatFloat(v.number, v.bits())
}

func (v value) bits() int {
	if v.isFloat32 {
		return 32
	}
	return 64
}

// A getter takes the value out of a field of one type.
type getter func(reflect.Value) value

// getterFor returns the getter for t. Methods come before the kind, so that an enum
// which encodes as text is the same in a struct as in that struct's JSON.
func getterFor(t reflect.Type) getter {
	switch {
	case t.Kind() == reflect.Pointer && t.Name() == "": // a named one could point to itself
		get := getterFor(t.Elem())
		return func(v reflect.Value) value {
			if v.IsNil() {
				return value{kind: null}
			}
			return get(v.Elem())
		}
	case t.Kind() == reflect.Interface:
		return func(v reflect.Value) value { return valueOf(v.Interface()) }
	case t == reflect.TypeFor[time.Time]():
		return getTime
	case t == reflect.TypeFor[json.Number]():
		return func(v reflect.Value) value { return fromJSON(v.String()) }
	case t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid":
		// These are Valuers too, but that way would allocate.
		get := getterFor(t.Field(0).Type)
		return func(v reflect.Value) value {
			if !v.Field(1).Bool() {
				return value{kind: null}
			}
			return get(v.Field(0))
		}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return getMarshaled
	case reflect.PointerTo(t).Implements(reflect.TypeFor[driver.Valuer]()):
		return getValuer
	}
	switch zero := reflect.Zero(t); {
	case zero.CanFloat():
		isFloat32 := t.Kind() == reflect.Float32
		return func(v reflect.Value) value { return value{kind: number, isFloat32: isFloat32, number: v.Float()} }
	case zero.CanInt():
		return func(v reflect.Value) value { return fromInteger(v.Int()) }
	case zero.CanUint():
		return func(v reflect.Value) value { return fromInteger(v.Uint()) }
	case t.Kind() == reflect.Bool:
		return func(v reflect.Value) value { return fromBool(v.Bool()) }
	case t.Kind() == reflect.String:
		return func(v reflect.Value) value { return value{kind: text, text: v.String()} }
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8: // as database drivers give any column
		return func(v reflect.Value) value { return value{kind: untyped, text: string(v.Bytes())} }
	}
	return func(reflect.Value) value { return faultf("is a %v, not a number, text, a bool or a time", t) }
}

// valueOf is getterFor and its getter in one, and is quick for what JSON decodes to.
func valueOf(x any) value {
	switch x := x.(type) {
	case nil:
		return value{kind: null}
	case float64:
		return value{kind: number, number: x}
	case int:
		return fromInteger(int64(x))
	case int64:
		return fromInteger(x)
	case string:
		return value{kind: text, text: x}
	case bool:
		return fromBool(x)
	case json.Number:
		return fromJSON(string(x))
	case *any: // as passed to sql.Rows.Scan; it could point to itself
		if x != nil {
			if _, again := (*x).(*any); again {
				return faultf("is a pointer to a pointer")
			}
		}
	}
	return getterFor(reflect.TypeOf(x))(reflect.ValueOf(x))
}

func fromInteger[I int64 | uint64](i I) value {
	v := value{kind: number, number: float64(i)}
	if math.Abs(v.number) >= 1<<52 {
		v.text = fmt.Sprint(i)
	}
	return v
}

func fromBool(b bool) value {
	if b {
		return value{kind: boolean, number: 1}
	}
	return value{kind: boolean}
}

func fromJSON(digits string) value {
	v, ok := celltext.ParsePlain(digits, '.')
	switch {
	case digits == "":
		return value{kind: null}
	case !ok:
		return faultf("is %.40q, not a finite number", digits)
	}
	return value{kind: number, number: v, text: digits}
}

// fromForm returns the value of a field of url.Values.
func fromForm(texts []string) value {
	switch len(texts) {
	case 0:
		return value{}
	case 1:
		return value{kind: untyped, text: texts[0]}
	}
	return faultf("has %d values; give one", len(texts))
}

func getTime(v reflect.Value) value {
	if v.CanAddr() { // then Interface would allocate a copy
		return value{kind: instant, number: celltext.Seconds(*v.Addr().Interface().(*time.Time))}
	}
	return value{kind: instant, number: celltext.Seconds(v.Interface().(time.Time))}
}

// omittingZeroTime makes a gap of the zero time, which JSON's option omitzero leaves out. A zero number
// stays, since it is a real value.
func omittingZeroTime(get getter) getter {
	zero := celltext.Seconds(time.Time{})
	return func(v reflect.Value) value {
		x := get(v)
		if x.kind == instant && x.number == zero {
			return value{kind: null}
		}
		return x
	}
}

func getValuer(v reflect.Value) value {
	x, err := pointerTo(v).(driver.Valuer).Value()
	if err != nil {
		return faultf("has no value: %v", err)
	}
	if _, again := x.(driver.Valuer); again {
		return faultf("has a Value method that gives a %T", x)
	}
	result := valueOf(x)
	if result.kind == text { // as decimal types give their digits
		result.kind = untyped
	}
	return result
}

func getMarshaled(v reflect.Value) value {
	marshaled, err := pointerTo(v).(encoding.TextMarshaler).MarshalText()
	if err != nil {
		return faultf("has no text: %v", err)
	}
	return value{kind: untyped, text: string(marshaled)}
}

// pointerTo returns a pointer to v or to a copy, which has the methods of both receivers.
func pointerTo(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.Interface()
}
