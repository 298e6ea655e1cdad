package profile

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// addColumn adds a table of one input.
func addColumn(t *testing.T, p *Profile, values []float64) {
	d := prepare.Data{Table: prepare.NewTable(values, len(values), 1), Rows: span.Indexes(len(values))}
	stats, err := prepare.Describe(d.Table, nil, prepare.Scale{})
	if err == nil {
		err = p.AddRows(t.Context(), prepare.NewEncoder(prepare.Scale{}, nil, 1), Rows{Inputs: d, InputStats: stats})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func oneInput() *Profile { return New(prepare.NewEncoder(prepare.Scale{}, nil, 1), 0) }

func TestTablesShareASampleByTheirRows(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 5))
	for _, rows := range [][2]int{{3, 9}, {50, 5000}, {9000, 3000}} {
		p := oneInput()
		addColumn(t, p, sortedDraws(rows[0], func() float64 { return -r.Float64() }))
		addColumn(t, p, sortedDraws(rows[1], r.Float64))
		values, all := p.Inputs.Columns[0].Values, rows[0]+rows[1]
		got, want := float64(countBelow(values, 0)), float64(len(values)*rows[0])/float64(all)
		if math.Abs(got-want) > 1 || len(values) != min(all, mostSample) || p.Rows != int64(all) {
			t.Errorf("of %v rows, the first have %v of %d values, want %v", rows, got, len(values), want)
		}
	}
}

func TestEachKindOfColumnGetsItsScale(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 5))
	rare := append(make([]float64, 9999), 600)
	for name, c := range map[string]struct {
		values []float64
		raw    float64
		want   float64
	}{
		"normal":     {sortedDraws(5000, func() float64 { return 50 + 10*r.NormFloat64() }), 70, 2},
		"log-normal": {sortedDraws(5000, func() float64 { return math.Exp(2 * r.NormFloat64()) }), math.Exp(-2), -1},
		"constant":   {[]float64{7, 7, 7}, 1e9, 0},
		"rounded":    {[]float64{0.3, float64(float32(0.3))}, 1e9, 0},
		"very rare":  {rare, 600, rareSize},
	} {
		p := oneInput()
		addColumn(t, p, c.values)
		s := p.LearnInputs(nil)
		if got := s.Value(0, c.raw); math.Abs(got-c.want) > 0.25 {
			t.Errorf("%s: %v becomes %v, want %v", name, c.raw, got, c.want)
		}
	}
}

// One such column would take every query of a wide network off the quick way.
func TestFewValuesDoNotPassForLogNormalByChance(t *testing.T) {
	r := rand.New(rand.NewPCG(10, 5))
	for range 2000 {
		values := sortedDraws(30, r.Float64)
		quantiles := make([]float64, leastSample)
		sample{values: values}.fillQuantiles(quantiles)
		if _, ok := logarithmic(sample{values: quantiles}); ok {
			t.Fatalf("%v pass for log-normal", quantiles)
		}
	}
}
