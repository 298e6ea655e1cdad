package modelfile

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRunsComeBackAndLeaveOutZeros(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 100 {
		var values []float64
		others, stretches, single := 0, random.IntN(8), trial%2 == 0
		for range stretches {
			value := []float64{0, 1.5, math.Copysign(0, -1)}[random.IntN(3)]
			length := []int{1, longestRun, longestRun + 1, 3000}[random.IntN(4)]
			values = append(values, slices.Repeat([]float64{value}, length)...)
			if math.Float64bits(value) != 0 {
				others += length
			}
		}
		var file bytes.Buffer
		w := NewWriter(&file, 3)
		w.Runs(values, single)
		err := w.Close()
		if most := 100 + others*floatBytes(single) + len(values)/100; file.Len() > most {
			t.Errorf("%d values, of which %d are not zero, take %d bytes", len(values), others, file.Len())
		}
		r := NewReader(&file, 3)
		got := r.Runs(len(values), single)
		sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		if err := cmp.Or(err, r.Close()); err != nil || !slices.EqualFunc(got, values, sameBits) {
			t.Fatalf("trial %d: %d values came back as %d: %v", trial, len(values), len(got), err)
		}
	}
}

func TestARunThatIsEmptyOrTooLongIsRefused(t *testing.T) {
	for _, contents := range [][]byte{{0, 0, 5, 0}, {6, 0}} {
		r := NewReader(bytes.NewReader(framed(t, contents)), 1)
		if got := r.Runs(5, true); got != nil || r.Err() == nil {
			t.Errorf("%v gave %v", contents, got)
		}
	}
}
