package backprop

import (
	"math"
	"slices"
	"testing"

	"github.com/backprop/backprop/internal/kernel"
)

// errorOf returns the second of two results.
func errorOf(_ any, err error) error { return err }

func TestNormalizersByHand(t *testing.T) {
	x := must(FromRows([][]float64{{10, 1, 5}, {20, 7, 5}, {30, 1, 5}, {20, 7, 5}}))
	known := must(NewNormalizer([]float64{1, 2, 3}, []float64{2, -4, 0.5}))
	for name, c := range map[string]struct {
		n         *Normalizer
		raw, want []float64
	}{
		"zero":          {&Normalizer{}, []float64{1, -2}, []float64{1, -2}},
		"nil":           {nil, []float64{3}, []float64{3}},
		"min/max":       {must(NewMinMax(x, -1, 1)), []float64{25, 1, 5}, []float64{0.5, -1, -1}},
		"beyond":        {must(NewMinMax(x, 0, 1)), []float64{50, -5, 7}, []float64{2, -1, 2}},
		"shared":        {must(NewSharedMinMax(x, 0, 29)), []float64{30, 1, 5}, []float64{29, 0, 4}},
		"standard":      {must(NewStandard(x)), []float64{30, 1, 5}, []float64{math.Sqrt2, -1, 0}},
		"known":         {known, []float64{5, 10, 4}, []float64{2, -2, 2}},
		"clipped":       {must(known.Clipped(-1, 1)), []float64{2, 10, 4}, []float64{0.5, -1, 1}},
		"clipped twice": {must(must(known.Clipped(-1, 1)).Clipped(0, 5)), []float64{2, 10, 4}, []float64{0.5, 0, 1}},
		"shares":        {NewShares(), []float64{2, 0, 6}, []float64{0.25, 0, 0.75}},
		"standard shares": {must(NewShares().Standardized(NewMatrix(2, 2, []float64{1, 3, 30, 10}))),
			[]float64{7, 0}, []float64{2, -2}},
	} {
		raw := slices.Clone(c.raw)
		wantClose(t, name, must(c.n.Transform(raw)), c.want, 1e-15)
		wantClose(t, name, must(c.n.TransformMatrix(NewMatrix(1, len(raw), raw))).data, c.want, 1e-15)
		if (&Normalizer{c.n.orZero()}).steps.IsAffine() {
			wantClose(t, name, must(c.n.Inverse(c.want)), c.raw, 1e-15)
		}
		wantClose(t, "the caller's row", raw, c.raw, 0)
	}
}

func TestNormalizersAtAnyMagnitude(t *testing.T) {
	r := seeded(32)
	for _, c := range []struct{ centre, spread float64 }{
		{0, 1}, {-5e300, 1e300}, {0, 1e160}, {0, 1e-170}, {3e-250, 1e-251}, {1.7e9, 3600}, {1.7e18, 1e11},
	} {
		const rows = 50
		x := NewMatrix(rows, 1, uniform(r, rows, c.centre-c.spread, c.centre+c.spread))
		minMax, standard := must(NewMinMax(x, 0.01, 1)), must(NewStandard(x))
		y, z := must(minMax.TransformMatrix(x)).data, must(standard.TransformMatrix(x)).data
		wantClose(t, c, []float64{slices.Min(y), slices.Max(y), kernel.Sum(z) / rows, kernel.Dot(z, z) / rows}, []float64{0.01, 1, 0, 1}, 1e-8)
		for _, n := range []*Normalizer{minMax, standard} {
			back := must(n.InverseMatrix(must(n.TransformMatrix(x))))
			wantClose(t, c, back.Sub(x).Scale(1/c.spread).data, make([]float64, rows), 1e-8)
		}
	}
}

func TestConstantColumnsStayFinite(t *testing.T) {
	for _, v := range []float64{0, 0.1, -7, 1e-300, 1.7e9} {
		x := NewMatrix(3, 1, []float64{v, math.Nextafter(v, math.Inf(1)), v}) // constant but for rounding
		for n, want := range map[*Normalizer]float64{must(NewMinMax(x, 0.5, 1)): 0.5, must(NewSharedMinMax(x, -1, 1)): -1, must(NewStandard(x)): 0} {
			wantClose(t, v, slices.Concat(must(n.Transform([]float64{v})), must(n.Transform([]float64{v + 3}))), []float64{want, want + 3}, 1e-6)
		}
	}
}

// Two classic faults: dividing by the range without subtracting the minimum, and
// scaling test rows by their own range.
func TestTestRowsGetTheTrainingScale(t *testing.T) {
	train, test := NewMatrix(2, 2, []float64{100, 150, 200, 120}), NewMatrix(2, 2, []float64{100, 110, 150, 300})
	net := must(New(Config{Layers: []int{2, 2}, Output: Linear, NoBias: true, InputScale: must(NewSharedMinMax(train, 0.01, 1))}))
	noError(t, net.SetWeights([]float64{1, 0, 0, 1}))
	for _, net := range []*Network{net, reloaded(t, net)} {
		wantMatrix(t, "train", must(net.QueryBatch(train)), 2, 2, 0.01, 0.505, 1, 0.208)
		wantMatrix(t, "test", must(net.QueryBatch(test)), 2, 2, 0.01, 0.109, 0.505, 1.99)
	}
}

func TestNormalizerSharesNothing(t *testing.T) {
	offsets, scales := []float64{1}, []float64{2}
	n := must(NewNormalizer(offsets, scales))
	offsets[0], scales[0], n.Offsets()[0], n.Scales()[0] = 9, 9, 9, 9
	must(n.Clipped(0, 1))
	wantClose(t, "the normalizer", slices.Concat(n.Offsets(), n.Scales(), must(n.Transform([]float64{7}))), []float64{1, 2, 3}, 0)

	net := must(New(Config{Layers: []int{1, 1}, InputScale: n}))
	for _, outside := range []*Normalizer{n, net.Config().InputScale} {
		noError(t, outside.UnmarshalJSON([]byte(`{"Offsets":[5],"Scales":[5]}`)))
	}
	wantClose(t, "the network's copy", net.Config().InputScale.Scales(), []float64{2}, 0)
}

func TestNormalizerRefusals(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	good, holed := NewMatrix(2, 2, []float64{1, 2, 3, 5}), NewMatrix(2, 2, []float64{1, 2, 3, nan})
	narrow, wide := must(NewNormalizer([]float64{0}, []float64{1e-300})), must(NewNormalizer([]float64{0}, []float64{1e300}))
	for _, c := range []struct {
		err, kind error
		phrase    string
	}{
		{errorOf(NewMinMax(nil, 0, 1)), ErrShape, "empty"},
		{errorOf(NewSharedMinMax(NewMatrix(3, 0, nil), 0, 1)), ErrShape, "empty"},
		{errorOf(NewStandard(nil)), ErrShape, "empty"},
		{errorOf(NewMinMax(good, 1, 1)), ErrValue, "lo below hi"},
		{errorOf(NewMinMax(good, nan, 1)), ErrValue, "lo below hi"},
		{errorOf(NewSharedMinMax(good, 0, inf)), ErrValue, "finite"},
		{errorOf(NewMinMax(holed, 0, 1)), ErrValue, "column 1 is NaN; it must be finite (in row 1)"},
		{errorOf(NewStandard(NewMatrix(2, 1, []float64{-inf, 1}))), ErrValue, "column 0 is -Inf"},
		{errorOf(NewStandard(NewMatrix(2, 1, []float64{-1e308, 1e308}))), ErrValue, "too wide"},
		{errorOf(NewShares().Standardized(good.Scale(-1))), ErrValue, "not negative (in row 0)"},
		{errorOf(NewNormalizer(nil, nil)), ErrShape, "0 offsets"},
		{errorOf(NewNormalizer([]float64{1}, []float64{1, 2})), ErrShape, "2 scales"},
		{errorOf(NewNormalizer([]float64{1}, []float64{0})), ErrValue, "not zero"},
		{errorOf(NewNormalizer([]float64{nan}, []float64{1})), ErrValue, "offset NaN"},
		{errorOf(wide.Clipped(2, 1)), ErrValue, "lo below hi"},
		{errorOf(must(wide.Clipped(0, 1)).Clipped(2, 3)), ErrValue, "outside"},
		{errorOf(wide.Transform([]float64{1, 2})), ErrShape, "2 values"},
		{errorOf(wide.Inverse(nil)), ErrShape, "0 values"},
		{errorOf(narrow.Transform([]float64{1e10})), ErrValue, "overflows"},
		{errorOf(wide.Inverse([]float64{1e10})), ErrValue, "overflows"},
		{errorOf(new(Normalizer).TransformMatrix(holed)), ErrValue, "in row 1"},
		{errorOf(wide.InverseMatrix(nil)), ErrShape, "empty"},
		{errorOf(NewShares().Transform([]float64{0, 0})), ErrValue, "total is 0"},
		{errorOf(NewShares().Transform([]float64{1e308, 1e308})), ErrValue, "total is +Inf"},
		{errorOf(NewShares().Inverse([]float64{1})), ErrValue, "no inverse"},
	} {
		wantError(t, c.err, c.kind, c.phrase)
	}
}
