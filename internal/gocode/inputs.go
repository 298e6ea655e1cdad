package gocode

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/backprop/backprop/internal/prepare"
)

// This file writes what prepare.Encode does, leaving out the steps that no column has.

// CategoryFunction names the function that gives the numbers of categories. It is exported
// if the network's function is.
func CategoryFunction(name string) string {
	if token.IsExported(name) {
		return "CategoryOf" + name
	}
	return "categoryOf" + name
}

func (f *file) hasCategories() bool { return f.Inputs.Dense < len(f.Inputs.Fields) }

// refuse writes a return with no answer, so many levels deep.
func (f *file) refuse(depth int, condition string) {
	f.linef("%sif %s {\n%[1]s\treturn output, false\n%[1]s}", strings.Repeat("\t", depth), condition)
}

// encodeInputs writes the loop that takes input to x0 and lookups.
func (f *file) encodeInputs() {
	e := f.Inputs
	if e.Scale.Shares {
		f.linef("\n\ttotal := 0.0\n\tfor _, x := range &input {")
		f.refuse(2, "x < 0")
		f.linef("\t\ttotal += x\n\t}")
		f.refuse(1, "total == 0 || !finite(total)")
	}
	f.linef("\n\tvar x0 [%d]float64", e.Dense)
	if e.Slots == 0 {
		f.linef("\tfor i, x := range &input {")
		f.scaleNumber()
		f.linef("\t\tx0[i] = x\n\t}")
		return
	}
	f.linef(`	type lookup struct {
		slot   int
		amount float64
	}
	lookups := make([]lookup, 0, %d)`, e.Lookups)
	if e.Scale.HasKnots() {
		f.declareBetween()
	}
	f.linef(`	for i, x := range &input {
		column := &columnsOf%s[i]
		if math.IsNaN(x) && column.gapSlot >= 0 {
			lookups = append(lookups, lookup{column.gapSlot, 1})
			continue
		}`, f.Name)
	if f.hasCategories() {
		f.linef("\t\tif column.others > 0 {")
		f.refuse(3, "!(x >= 1<<52 && x < 1<<53)")
		f.linef(`			k, known := placesOf%s[i][x]
			if !known {
				k = len(column.categories) + int(uint64(x)%%column.others)
			}
			lookups = append(lookups, lookup{column.firstSlot + k, 1})
			continue
		}`, f.Name)
	}
	f.scaleNumber()
	if e.Cycles != nil {
		f.findCycles()
	}
	f.linef("\t\tx0[column.dense] = x")
	if e.Scale.Knots != nil {
		f.linef("\t\tif column.knots != nil {\n\t\t\tbetween(x, column.knots, column.firstSlot)\n\t\t}")
	}
	f.linef("\t}")
	if e.Differences != nil {
		f.linef(`	for _, d := range &differencesOf%s {
		if x := input[d.a] - float64(d.ratio*input[d.b]); !math.IsNaN(x) {
			between(x, d.knots, d.firstSlot)
		}
	}`, f.Name)
	}
}

// declareBetween writes the function that looks up the two knots around a number.
func (f *file) declareBetween() {
	f.linef(`	between := func(x float64, knots []float64, firstSlot int) {
		k := 0
		for k+2 < len(knots) && x >= knots[k+1] {
			k++
		}
		share := math.Min(math.Max((x-knots[k])/(knots[k+1]-knots[k]), 0), 1)
		lookups = append(lookups, lookup{firstSlot + k, 1 - share}, lookup{firstSlot + k + 1, share})
	}`)
}

// findCycles writes the look-ups of input[i], if that is a time.
func (f *file) findCycles() {
	f.linef(`		for _, cycle := range cyclesOf%s[i] {
			seconds := int64(math.Min(math.Max(input[i], %d), %d) + %d)
			lookups = append(lookups, lookup{cycle.firstSlot + int(seconds/cycle.seconds%%cycle.steps), 1})
		}`, f.Name, int64(prepare.EarliestTime), int64(prepare.LatestTime), int64(-prepare.EarliestTime))
}

// scaleNumber writes the steps that scale x, which is input[i].
func (f *file) scaleNumber() {
	s := &f.Inputs.Scale
	if s.Shares {
		f.linef("\t\tx /= total")
	}
	if s.Scales != nil {
		f.linef("\t\tx = (x - inputScaleOf%s[i].offset) / inputScaleOf%[1]s[i].scale", f.Name)
	}
	if s.Tails != nil {
		f.linef(`		if tail := &inputTailsOf%s[i]; x < tail.lo || x > tail.hi {
			knee := math.Min(math.Max(x, tail.lo), tail.hi)
			excess := x - knee
			if x = knee; tail.width > 0 {
				x += math.Copysign(tail.width*math.Log(1+math.Abs(excess)/tail.width), excess)
			}
		}`, f.Name)
	}
	switch {
	case s.Clips:
		f.linef("\t\tx = math.Min(math.Max(x, %v), %v)", s.Lo, s.Hi)
		f.refuse(2, "!finite(input[i])")
	case s.Tails != nil: // which may clip too
		f.refuse(2, "!finite(input[i]) || !finite(x)")
	default:
		f.refuse(2, "!finite(x)")
	}
}

func (f *file) inputTables() {
	e := f.Inputs
	if f.hasCategories() {
		f.categoryFunction()
	}
	f.scaleTable("input", &e.Scale)
	if e.Scale.Tails != nil {
		f.linef("\n// Beyond the knees lo and hi, a scaled value grows only as a logarithm.")
		f.linef("var inputTailsOf%s = [%d]struct{ lo, hi, width float64 }{", f.Name, len(e.Fields))
		for _, tail := range e.Scale.Tails {
			f.linef("\t{%v, %v, %v},", tail.Lo, tail.Hi, tail.Width)
		}
		f.linef("}")
	}
	if e.Slots > 0 {
		f.columnTable()
	}
	if e.Cycles != nil {
		f.cycleTable()
	}
	if e.Differences != nil {
		f.differenceTable()
	}
}

func (f *file) differenceTable() {
	f.linef(`
// The difference input[a] - ratio*input[b] has a slot for each of its knots.
var differencesOf%s = [%d]struct {
	a, b, firstSlot int
	ratio           float64
	knots           []float64
}{`, f.Name, len(f.Inputs.Differences))
	for _, d := range f.Inputs.Differences {
		f.linef("\t{%d, %d, %d, %v, %#v},", d.A, d.B, d.Slots.From, d.Ratio, d.Knots)
	}
	f.linef("}")
}

func (f *file) cycleTable() {
	f.linef(`
// A time has a slot for each hour, weekday and 24th of a year.
var cyclesOf%s = [%d][]struct {
	firstSlot      int
	seconds, steps int64
}{`, f.Name, len(f.Inputs.Fields))
	for _, field := range f.Inputs.Fields {
		var cycles []string
		for _, c := range field.Cycles {
			cycles = append(cycles, fmt.Sprintf("{%d, %d, %d}", c.Slots.From, c.Seconds, c.Steps))
		}
		f.linef("\t{%s},", strings.Join(cycles, ", "))
	}
	f.linef("}")
}

func (f *file) categoryFunction() {
	f.linef(`
// %s returns the input that stands for a category, known or new. It is
// 2⁵² plus the low 52 bits of the 64-bit FNV-1a hash of the text, so case and spaces count.
func %[1]s(value string) float64 {
	hash := uint64(0xcbf29ce484222325)
	for _, b := range []byte(value) {
		hash = (hash ^ uint64(b)) * 0x100000001b3
	}
	return float64(1<<52 + hash%%(1<<52))
}

// Where each category's number is in the list of its column.
var placesOf%s = func() (places [%d]map[float64]int) {
	for i := range places {
		places[i] = map[float64]int{}
		for k, value := range columnsOf%[2]s[i].categories {
			places[i][%[1]s(value)] = k
		}
	}
	return places
}()`, CategoryFunction(f.Name), f.Name, len(f.Inputs.Fields))
}

func (f *file) columnTable() {
	f.linef(`
// An input's slots are those of its knots, or of its categories and then those that all others share.
// A place that it lacks is -1.
var columnsOf%s = [%d]struct {
	dense, firstSlot, gapSlot int
	others                    uint64
	knots                     []float64
	categories                []string
}{`, f.Name, len(f.Inputs.Fields))
	for j, field := range f.Inputs.Fields {
		knots := "nil"
		if field.Knots != nil {
			knots = fmt.Sprintf("%#v", field.Knots)
		}
		fmt.Fprintf(f.out, "\t{%d, %d, %d, %d, %s, ", field.Dense, field.FirstSlot, field.GapSlot, field.Levels()-len(field.Categories), knots)
		if len(field.Categories) == 0 {
			f.linef("nil},")
			continue
		}
		f.linef("[]string{")
		for _, name := range f.Categories[j] {
			f.linef("\t\t%q,", name)
		}
		f.linef("\t}},")
	}
	f.linef("}")
}
