package backprop

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"
)

// The golden files must load for good, so never write them again. They record what a network
// answers, and nothing of how it trains on, which may improve.

func TestGoldenFilesOfVersion1(t *testing.T) {
	var answers map[string][]struct{ Input, Output []float64 }
	readReference(t, "v1_answers.json", &answers)
	for name, single := range map[string]bool{"v1_float32.model": true, "v1_float64.model": false} {
		net := must(LoadFile("testdata/" + name))
		wantTwinNetworks(t, net, everyFieldNetwork(single))
		if len(answers[name]) == 0 {
			t.Fatalf("%s has no answers", name)
		}
		for _, row := range answers[name] {
			wantClose(t, name, must(net.Query(row.Input)), row.Output, roundingOf(net.Config()))
		}
		wantTwinNetworks(t, reloaded(t, net), net)
		wantToTrainOn(t, name, net, answers[name][0].Input, []float64{0.5, 20})
	}
}

// Between them, those of version 2 hold categories, gaps, tails, knots, the ranges seen, and running
// scales that are in use, dormant or constant. Those of version 3 add Hashed, times, differences, Exp, answers
// that stop at zero, the notation and the sections.
func TestGoldenFilesOfLaterVersions(t *testing.T) {
	for _, version := range []string{"v2", "v3"} {
		var answers map[string][]struct {
			Input    []*float64 // nil for a gap
			Output   []float64
			Outside  []int
			Interval []float64 // at 0.8
		}
		readReference(t, version+"_answers.json", &answers)
		for _, path := range must(filepath.Glob("testdata/" + version + "_*.model")) {
			net, rows := must(LoadFile(path)), answers[filepath.Base(path)]
			if len(rows) == 0 {
				t.Fatalf("%s has no answers", path)
			}
			for _, net := range []*Network{reloaded(t, net), net} {
				for _, row := range rows {
					input := withGaps(row.Input)
					wantClose(t, path, must(net.Query(input)), row.Output, roundingOf(net.Config()))
					if lo, hi, _ := net.Interval(input, 0.8); row.Interval != nil {
						wantClose(t, path, append(lo, hi...), row.Interval, 1e-4) // the spread is float32
					}
					if got := must(net.Outside(input)); !slices.Equal(got, row.Outside) {
						t.Errorf("%s: %v is outside in %v, want %v", path, input, got, row.Outside)
					}
				}
			}
			wantToTrainOn(t, path, net, withGaps(rows[0].Input), []float64{rows[0].Output[0] + 1})
		}
	}
}

func TestGoldenFileKeepsItsNotation(t *testing.T) {
	cfg := must(LoadFile("testdata/v3_learned.model")).Config()
	if cfg.Label != "risk" || !maps.Equal(cfg.Formats, map[string]string{"#3": "day-first", "#4": "1.234,5 €"}) {
		t.Errorf("got %q and %v", cfg.Label, cfg.Formats)
	}
}

func withGaps(cells []*float64) []float64 {
	row := slices.Repeat([]float64{math.NaN()}, len(cells))
	for j, cell := range cells {
		if cell != nil {
			row[j] = *cell
		}
	}
	return row
}

// wantToTrainOn checks that steps bring the first answer for a row nearer to its target.
func wantToTrainOn(t *testing.T, name string, net *Network, input, target []float64) {
	t.Helper()
	miss := func() float64 { return math.Abs(must(net.Query(input))[0] - target[0]) }
	before := miss()
	for range 100 {
		noError(t, net.Train(input, target))
	}
	if after := miss(); !(after < 0.9*before) {
		t.Errorf("%s: training takes the error from %v to %v", name, before, after)
	}
	wantTwinNetworks(t, reloaded(t, net), net)
}
