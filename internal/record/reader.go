package record

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// A Reader turns records into the rows of one network. Goroutines may share it.
type Reader struct {
	inputs []celltext.Input
	names  map[string]bool
	plans  sync.Map // from a struct's type to its field for each input, which may be nil
}

// NewReader returns the reader for a network whose inputs have names.
func NewReader(inputs []celltext.Input) *Reader {
	r := &Reader{inputs: inputs, names: make(map[string]bool, len(inputs))}
	for _, input := range inputs {
		r.names[input.Name] = true
	}
	return r
}

// Read fills row from a record, with NaN for each gap, and reports whether an input that
// is not Optional has one. Its error is an [*Error].
func (r *Reader) Read(row []float64, record any) (gaps bool, err error) {
	v, err := open(record)
	switch {
	case err != nil:
	case v.Kind() == reflect.Map:
		err = r.readMap(row, v)
	default:
		err = r.readStruct(row, v)
	}
	for i, v := range row {
		gaps = gaps || math.IsNaN(v) && !r.inputs[i].Optional
	}
	return gaps, err
}

func (r *Reader) readStruct(row []float64, v reflect.Value) error {
	plan, err := r.planFor(v.Type())
	if err != nil {
		return err
	}
	for i, field := range plan {
		var x value
		switch {
		case field == nil:
		case field.isFloat && r.inputs[i].Known == nil: // the same as below, in a third of the time
			if row[i] = v.Field(field.index[0]).Float(); math.Abs(row[i]) <= math.MaxFloat64 {
				continue
			}
			fallthrough
		default:
			x = field.in(v)
		}
		if row[i], err = cell(&r.inputs[i], x); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) planFor(t reflect.Type) ([]*structField, error) {
	if plan, ok := r.plans.Load(t); ok {
		return plan.([]*structField), nil
	}
	fields, err := structFields(t)
	if err != nil {
		return nil, err
	}
	byName, spare := map[string]*structField{}, spareNames{}
	for i, field := range fields {
		byName[field.name] = &fields[i]
		r.addIfSpare(spare, field.name)
	}
	plan := make([]*structField, len(r.inputs))
	for i, input := range r.inputs {
		if plan[i] = byName[input.Name]; plan[i] == nil {
			name, err := spare.like(input.Name)
			if err != nil {
				return nil, err
			}
			plan[i] = byName[name]
		}
	}
	if !slices.ContainsFunc(plan, func(field *structField) bool { return field != nil }) {
		return nil, errMismatch("%v has no exported field for %.60q, nor for any other input; name them in backprop tags", t, r.inputs[0].Name)
	}
	r.plans.Store(t, plan)
	return plan, nil
}

func (r *Reader) readMap(row []float64, m reflect.Value) (err error) {
	get := lookUp(m)
	var spare spareNames
	for i := range r.inputs {
		x := get(r.inputs[i].Name)
		if x.kind == absent {
			if spare == nil {
				spare = spareNames{}
				for entry := m.MapRange(); entry.Next(); {
					r.addIfSpare(spare, entry.Key().String())
				}
			}
			name, err := spare.like(r.inputs[i].Name)
			if err != nil {
				return err
			}
			if name != "" {
				x = get(name)
			}
		}
		if row[i], err = cell(&r.inputs[i], x); err != nil {
			return err
		}
	}
	return nil
}

// spareNames holds, by their lower case, a record's names that no input has.
type spareNames map[string][]string

func (r *Reader) addIfSpare(spare spareNames, name string) {
	if !r.names[name] {
		key := strings.ToLower(name)
		spare[key] = append(spare[key], name)
	}
}

// like returns the name that differs from an input's only in case, or "".
func (s spareNames) like(input string) (string, error) {
	switch names := s[strings.ToLower(input)]; len(names) {
	case 0:
		return "", nil
	case 1:
		return names[0], nil
	default:
		slices.Sort(names)
		return "", errMismatch("the fields %.60q and %.60q could each be %.60q; give one", names[0], names[1], input)
	}
}

// cell returns the number that x stands for in an input, or NaN for a gap.
func cell(input *celltext.Input, x value) (float64, error) {
	switch x.kind {
	case absent:
		if !input.Optional {
			return 0, errMismatch("the record has no field %.60q; give it a value, or null if none is known", input.Name)
		}
		return math.NaN(), nil
	case null:
		return math.NaN(), nil
	case fault:
		return 0, errField(input.Name, "%s", x.text)
	case text, untyped:
		if input.Known != nil {
			return input.Known.Read(x.text), nil
		}
		v, err := celltext.ReadAlone(x.text)
		if err != nil {
			return 0, errField(input.Name, "takes a number: %v", err)
		}
		return v, nil
	}
	switch known := input.Known; {
	case math.IsNaN(x.number) && input.Optional:
		return x.number, nil
	case math.IsNaN(x.number) || math.IsInf(x.number, 0):
		return 0, errField(input.Name, "is %v; it must be finite, or null if no value is known", x.number)
	case known == nil, x.kind == number && x.text == "" && category.IsCategory(x.number):
		return x.number, nil
	case x.kind == number && x.text == "" && known.Takes(celltext.Numbers):
		return known.ReadCode(x.number), nil
	case x.kind == number && known.Takes(celltext.Numbers), x.kind == boolean && known.Takes(celltext.Booleans):
		return known.Read(x.String()), nil
	}
	return 0, errField(input.Name, "is %v, but holds categories; give text, such as %.40q", x, input.Known.Example)
}
