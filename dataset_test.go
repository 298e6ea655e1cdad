package backprop

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// numberedRows returns a data set whose only input is the row's index.
func numberedRows(rows int, target func(i int) []float64) Dataset {
	d := Dataset{Inputs: NewMatrix(rows, 1, nil), Targets: NewMatrix(rows, len(target(0)), nil)}
	for i := range rows {
		d.Inputs.Set(i, 0, float64(i))
		copy(d.Targets.Row(i), target(i))
	}
	return d
}

// classSpellings holds three classes, or two, in each way that targets give them.
var classSpellings = map[string][][]float64{
	"one-hot":       {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"soft":          {{.99, .01, .01}, {.01, .99, .01}, {.01, .01, .99}},
	"probabilities": {{.7, .2, .1}, {.3, .6, .1}, {.25, .25, .5}},
	"bits":          {{0, 1, 0}, {0, 1, 1}, {0, 0, 0}},
	"one column":    {{0}, {1}},
	"signs":         {{-1}, {1}},
}

// skewedClasses draws a class for each row, the first most often.
func skewedClasses(random *rand.Rand, rows, classes int) []int {
	classOf := make([]int, rows)
	for i := range classOf {
		classOf[i] = min(random.IntN(classes), random.IntN(classes))
	}
	return classOf
}

func TestFoldsShareOutWeightedRows(t *testing.T) {
	d := numberedRows(30, func(i int) []float64 { return []float64{float64(i % 2)} })
	d.RowWeights = make([]float64, 30)
	d.RowWeights[3], d.RowWeights[4], d.RowWeights[20] = 1, 2, 3
	for seed := range uint64(20) {
		for _, fold := range must(d.folds(t.Context(), 3, seed)) {
			if err := d.subset(fold).check(); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestSplitIsStratified(t *testing.T) {
	for name, codes := range classSpellings {
		for seed := range uint64(60) {
			random := rand.New(rand.NewPCG(seed, 2))
			rows, share := 4+random.IntN(80), 0.01+0.98*random.Float64()
			classOf := skewedClasses(random, rows, len(codes))
			d := numberedRows(rows, func(i int) []float64 { return codes[classOf[i]] })
			d.Features, d.RowWeights = []string{"row"}, d.Inputs.Apply(func(i float64) float64 { return i + 1 }).data
			train, test, err := d.Split(share, seed)
			if err != nil || train.check() != nil || test.check() != nil || train.Inputs.rows+test.Inputs.rows != rows {
				t.Fatalf("%s, seed %d: %d and %d of %d rows, %v", name, seed, train.Inputs.Rows(), test.Inputs.Rows(), rows, err)
			}
			inTest, sizes, tested := make([]bool, rows), make([]float64, len(codes)), make([]float64, len(codes))
			for _, i := range test.Inputs.data {
				inTest[int(i)] = true
				tested[classOf[int(i)]]++
			}
			if !reflect.DeepEqual(train, d.subset(rowsWhere(inTest, false))) || !reflect.DeepEqual(test, d.subset(rowsWhere(inTest, true))) {
				t.Fatalf("%s, seed %d: the parts are not the rows in order", name, seed)
			}
			for _, class := range classOf {
				sizes[class]++
			}
			for class, size := range sizes {
				if size > 0 && tested[class] == size || share < 0.7 && math.Abs(tested[class]-share*size) > 1.5 {
					t.Errorf("%s, seed %d: share %.2f takes %v of %v", name, seed, share, tested, sizes)
				}
			}
		}
	}
}

func TestSplitSpansNumericTargets(t *testing.T) {
	d := numberedRows(100, func(i int) []float64 { return []float64{7, float64(i * i)} })
	_, test, err := d.Split(0.2, 1)
	if err != nil || test.Inputs.rows != 20 {
		t.Fatal(test, err)
	}
	for place, i := range test.Inputs.data {
		if math.Abs(i-float64(5*place+2)) > 5 {
			t.Fatalf("rows %v are not evenly spread", test.Inputs.data)
		}
	}
	_, again, _ := d.Split(0.2, 1)
	_, other, _ := d.Split(0.2, 2)
	if !reflect.DeepEqual(test, again) || reflect.DeepEqual(test, other) {
		t.Error("the seed does not decide the split")
	}
}

func TestBalancedEvensOutClasses(t *testing.T) {
	for name, codes := range classSpellings {
		d := numberedRows(4, func(i int) []float64 { return codes[i/3] })
		d.RowWeights = []float64{1, 0, 3, 12}
		got, err := d.Balanced()
		if err != nil || !slices.Equal(got.RowWeights, []float64{2, 0, 6, 8}) || d.RowWeights[0] != 1 {
			t.Errorf("%s: got %v, %v", name, got.RowWeights, err)
		}
	}
}

func TestDatasetToolsRefuseBadData(t *testing.T) {
	numeric := numberedRows(5, func(i int) []float64 { return []float64{float64(i)} })
	notFinite := numberedRows(5, func(int) []float64 { return []float64{math.NaN()} })
	singles := numberedRows(3, func(i int) []float64 { return classSpellings["one-hot"][i] })
	split := func(d Dataset, share float64) error { _, _, err := d.Split(share, 0); return err }
	balance := func(d Dataset) error { _, err := d.Balanced(); return err }
	compact := func(d Dataset, tolerance float64) error { _, err := d.Compact(tolerance); return err }
	correlate := func(d Dataset) error { _, err := d.Correlations(); return err }
	for kind, errs := range map[error][]error{
		ErrShape: {
			split(Dataset{}, 0.5), balance(Dataset{}), compact(Dataset{}, 0), correlate(Dataset{}),
			split(singles, 0.5), split(numeric.subset([]int{4}), 0.5),
			correlate(Dataset{Inputs: NewMatrix(1, maxCorrelated+1, nil), Targets: NewMatrix(1, 1, nil)}),
		},
		ErrValue: {
			split(notFinite, 0.5), balance(notFinite), compact(notFinite, 0), correlate(notFinite),
			split(numeric, 0), split(numeric, 1), split(numeric, math.NaN()),
			balance(numeric), compact(numeric, -1), compact(numeric, math.NaN()),
		},
	} {
		for i, err := range errs {
			if !errors.Is(err, kind) {
				t.Errorf("case %d: got %v, want %v", i, err, kind)
			}
		}
	}
}
