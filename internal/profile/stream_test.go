package profile

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/prepare"
)

// A line is a network of one input, one weight and one bias.
type line struct {
	*Profile
	frame        prepare.Frame
	weight, bias float64
	moves        int // of an offset or a scale
}

func newLine() *line {
	l := &line{Profile: New(prepare.NewEncoder(prepare.Scale{}, nil, 1), 1), weight: 1}
	l.frame.Inputs = prepare.NewEncoder(l.StartInputs(true), nil, 1)
	l.frame.Targets = prepare.NewEncoder(l.StartTargets(true), nil, 1)
	return l
}

func (l *line) rescale(e *prepare.Encoder, j int, c prepare.ColumnScale) {
	if old := e.Scale.Column(j); old.Offset != c.Offset || old.Scale != c.Scale {
		l.moves++
	}
	e.Rescale(j, c)
}

func (l *line) RescaleInput(j int, c prepare.ColumnScale)  { l.rescale(l.frame.Inputs, j, c) }
func (l *line) RescaleTarget(j int, c prepare.ColumnScale) { l.rescale(l.frame.Targets, j, c) }

func (l *line) MapInput(_ int, ratio, shift float64) {
	l.weight, l.bias = ratio*l.weight, l.bias+shift*l.weight
}

func (l *line) MapOutput(_ int, ratio, shift float64) {
	l.weight, l.bias = ratio*l.weight, ratio*l.bias+shift
}

func (l *line) add(x, y float64) {
	l.AddRow(l, l.frame, []float64{x}, []float64{y}, l.Novel(nil, []float64{x}))
}

func (l *line) answer(x float64) float64 {
	return l.frame.Targets.Scale.Raw(0, l.bias+l.weight*l.frame.Inputs.Scale.Value(0, x))
}

func TestAScaleSettlesOnASteadyStream(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 5))
	for _, unit := range []float64{1e-200, 1, 1e200} {
		l := newLine()
		for row := range 100000 {
			x := unit * (100 + 2*r.NormFloat64())
			if row%70 == 1 {
				x *= 1e9
			}
			if row == 2*settledRows {
				l.moves = 0
			}
			l.add(x, -x)
		}
		c := l.frame.Inputs.Scale.Column(0)
		if math.Abs(c.Offset/unit-100) > 0.5 || math.Abs(c.Scale/unit-2) > 0.5 || l.moves > 0 {
			t.Errorf("in units of %v, the scale is %+v after %d late moves", unit, c, l.moves)
		}
	}
}

func TestASampleHoldsRecentRowsWhateverTheirPeriod(t *testing.T) {
	const rows = 200000
	l := newLine()
	for row := range rows {
		l.add(float64(rows-row), float64(row%2))
	}
	age := findBulk(l.Inputs.Columns[0].Values, 1).Centre
	odd := findBulk(l.Targets.Columns[0].Values, 1).Centre
	if math.Abs(age/memory-1) > 0.25 || math.Abs(odd-0.5) > 0.15 || l.Inputs.Ranges[0] != (Range{Min: 1, Max: rows}) {
		t.Errorf("the mean age is %v, %v of the rows are odd, and the range is %v", age, odd, l.Inputs.Ranges[0])
	}
}

func TestWeightsMakeUpForAMove(t *testing.T) {
	r, l := rand.New(rand.NewPCG(5, 5)), newLine()
	for range memory {
		l.add(r.NormFloat64(), r.NormFloat64())
	}
	l.add(100, 0)
	l.moves = 0
	for row := range 100000 {
		drift := float64(row) / 5000 // within the range, so that nothing fades
		x, spread := drift+r.Float64(), math.Exp(math.Sin(drift/3))
		y, isLinear := l.answer(x), l.frame.Inputs.Scale.Column(0).IsLinearAt(x)
		l.add(x, drift+spread*r.NormFloat64())
		if isLinear && math.Abs(l.answer(x)-y) > 1e-9 {
			t.Fatalf("at row %d the answer goes from %v to %v", row, y, l.answer(x))
		}
	}
	if l.moves < 20 {
		t.Errorf("the scales moved only %d times", l.moves)
	}

	// To make up for a new unit, the weight would have to be huge.
	before := l.weight
	for range memory {
		l.add(1e6*r.NormFloat64(), 20+r.NormFloat64())
	}
	if scale := l.frame.Inputs.Scale.Scales[0]; scale < 1e5 || l.weight > 100*before {
		t.Errorf("under the scale %v, the weight goes from %v to %v", scale, before, l.weight)
	}
}

func TestAColumnThatIsMostlyGapsStillFillsItsSample(t *testing.T) {
	l := newLine()
	for row := range 10000 {
		x := math.NaN()
		if row%100 == 99 {
			x = float64(row)
		}
		l.add(x, 0)
	}
	if c := l.Inputs.Columns[0]; len(c.Values) != 100 || c.Gaps != 9900 {
		t.Errorf("there are %d values and %d gaps", len(c.Values), c.Gaps)
	}
}

func TestCopiesEqualTheOriginal(t *testing.T) {
	r, l := rand.New(rand.NewPCG(6, 5)), newLine()
	var spare *Profile
	for range 10 {
		for range r.IntN(60) {
			l.add(r.NormFloat64(), r.ExpFloat64())
		}
		spare = l.CloneInto(spare)
		decoded, err := Decode(l.AppendTo(nil), l.frame, 1)
		if err != nil || !reflect.DeepEqual(decoded, l.Profile) || !slices.Equal(spare.AppendTo(nil), l.AppendTo(nil)) {
			t.Fatalf("after %d rows a copy differs: %v", l.Rows, err)
		}
	}
}
