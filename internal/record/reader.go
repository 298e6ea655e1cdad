package record

import (
	"math"
	"reflect"
	"sync"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// A Reader turns records into the rows of one network. Goroutines may share it.
type Reader struct {
	inputs []celltext.Input
	names  []string
	byName celltext.Names
	plans  sync.Map // from a struct's type to its field for each input
}

// NewReader returns the reader for a network whose inputs have names.
func NewReader(inputs []celltext.Input) *Reader {
	r := &Reader{inputs: inputs}
	for _, input := range inputs {
		r.names = append(r.names, input.Name)
	}
	r.byName = celltext.NewNames(r.names)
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
		if field.isFloat && r.inputs[i].Known == nil { // This gives what cell would, in a third of the time.
			row[i] = v.Field(field.index[0]).Float()
			if math.Abs(row[i]) <= math.MaxFloat64 {
				continue
			}
		}
		if row[i], err = cell(&r.inputs[i], field.in(v)); err != nil {
			return err
		}
	}
	return nil
}

// planFor returns the field of each input. Even an Optional input must have one, since a field that is
// only called something else would give every row a gap.
func (r *Reader) planFor(t reflect.Type) ([]*structField, error) {
	if plan, ok := r.plans.Load(t); ok {
		return plan.([]*structField), nil
	}
	fields, err := structFields(t)
	if err != nil {
		return nil, err
	}
	var given, lacking []string
	for _, field := range fields {
		given = append(given, field.name)
	}
	plan := make([]*structField, len(r.inputs))
	for i, found := range celltext.Match(r.names, given) {
		switch len(found) {
		case 0:
			lacking = append(lacking, r.names[i])
		case 1:
			plan[i] = &fields[found[0]]
		default:
			return nil, errTwoFields(given[found[0]], given[found[1]], r.names[i])
		}
	}
	if lacking != nil {
		return nil, errMismatch("%v has no exported field for %.60q, or has it twice through embedded structs; name one in a backprop tag, and make it a nil pointer if no value is known",
			t, lacking)
	}
	r.plans.Store(t, plan)
	return plan, nil
}

func errTwoFields(a, b, input string) error {
	return errMismatch("the fields %.60q and %.60q could each be %.60q; give one", min(a, b), max(a, b), input)
}

func (r *Reader) readMap(row []float64, m reflect.Value) (err error) {
	get := lookUp(m)
	var otherNames []string // By input; they are sought only if some input's own name is absent.
	for i := range r.inputs {
		x := get(r.names[i])
		if x.kind == absent && otherNames == nil {
			if otherNames, err = r.otherNames(m, get); err != nil {
				return err
			}
		}
		if x.kind == absent && otherNames[i] != "" {
			x = get(otherNames[i])
		}
		if row[i], err = cell(&r.inputs[i], x); err != nil {
			return err
		}
	}
	return nil
}

// otherNames returns, for each input whose own name a map lacks, the key that spells it otherwise, or "".
func (r *Reader) otherNames(m reflect.Value, get func(string) value) ([]string, error) {
	others := make([]string, len(r.inputs))
	for entry := m.MapRange(); entry.Next(); {
		key := entry.Key().String()
		for _, i := range r.byName.Find(key) {
			switch {
			case r.names[i] == key || get(r.names[i]).kind != absent:
			case others[i] != "":
				return nil, errTwoFields(others[i], key, r.names[i])
			default:
				others[i] = key
			}
		}
	}
	return others, nil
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
		v, err := input.Format.Read(x.text)
		if err != nil {
			return 0, errValue("the field %.60q: %v", input.Name, err)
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
		return known.ReadCode(x.number, x.bits()), nil
	case x.kind == number && known.Takes(celltext.Numbers), x.kind == boolean && known.Takes(celltext.Booleans):
		return known.Read(x.String()), nil
	}
	return 0, errField(input.Name, "is %v, but holds categories; give text, such as %.40q", x, input.Known.Example)
}
