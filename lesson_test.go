package backprop

import (
	"math"
	"testing"
	"time"
)

// timeRows has so many times a step apart, from the given one on, with a pattern and noise of size 0.1.
func timeRows(step time.Duration, first, rows int, pattern func(time.Time) float64) Dataset {
	r := seeded(uint64(first))
	d := Dataset{Inputs: NewMatrix(rows, 1, nil), Targets: NewMatrix(rows, 1, nil), Columns: []Column{{Time: true}}}
	for i := range rows {
		at := time.Date(2021, 1, 4, 0, 0, 0, 0, time.UTC).Add(time.Duration(first+i) * step)
		d.Inputs.Set(i, 0, float64(at.Unix()))
		d.Targets.Set(i, 0, pattern(at)+0.1*r.NormFloat64())
	}
	return d
}

// inEveryWay returns the networks that Fit, Learn and one pass of Train make of some rows.
func inEveryWay(t *testing.T, d Dataset) map[string]*Network {
	cfg := Config{Layers: []int{1, 32, 1}, Output: Linear}
	fitted := must(New(cfg))
	must(fitted.Fit(t.Context(), d, FitOptions{}))
	learned, _ := mustLearn(t, Config{}, d, FitOptions{Epochs: 10})
	cfg.Columns = d.Columns
	streamed := must(New(cfg))
	for i := range d.Inputs.rows {
		noError(t, streamed.Train(d.Inputs.Row(i), d.Targets.Row(i)))
	}
	return map[string]*Network{"Fit": fitted, "Learn": learned, "Train": streamed}
}

func TestATimeTeachesItsCyclesAndItsTrend(t *testing.T) {
	skipLearningIfShort(t)
	const day = 24 * time.Hour
	flag := map[bool]float64{true: 1}
	for name, c := range map[string]struct {
		step         time.Duration
		past, future int
		pattern      func(time.Time) float64
		most         float64 // RMSE
	}{
		"hours":    {time.Hour, 1500, 168, func(at time.Time) float64 { return flag[at.Hour() >= 9 && at.Hour() < 17] }, 0.16},
		"weekends": {day, 500, 56, func(at time.Time) float64 { return flag[at.Weekday()%6 == 0] }, 0.16},
		"seasons":  {day, 9000, 365, func(at time.Time) float64 { return math.Sin(float64(at.YearDay()) / 58.1) }, 0.4},
		"a trend":  {day, 300, 30, func(at time.Time) float64 { return float64(at.YearDay()) / 100 }, 0.2},
		"nothing":  {day, 200, 2000, func(time.Time) float64 { return 5 }, 0.12},
	} {
		test := timeRows(c.step, c.past, c.future, c.pattern)
		for way, net := range inEveryWay(t, timeRows(c.step, 0, c.past, c.pattern)) {
			if way != "Train" || name != "a trend" { // so few steps lag behind it
				wantRMSEBelow(t, name+" by "+way, reloaded(t, net), test, c.most)
			}
		}
	}
}

func TestATimeThatTellsNothingStopsAtTheLastOneSeen(t *testing.T) {
	skipLearningIfShort(t)
	const day, week = 86400, 7 * 86400
	data := timeRows(24*time.Hour, 0, 200, func(time.Time) float64 { return 5 })
	last := data.Inputs.At(199, 0)
	for way, net := range inEveryWay(t, data) {
		// Half a year shows no seasons, and dates show no hours.
		far := must(net.Query([]float64{last + 1000*week}))
		wantClose(t, way+" at another hour", must(net.Query([]float64{last + 1000*week + day/2})), far, 1e-4)
		if way != "Train" {
			wantClose(t, way+" much later", far, must(net.Query([]float64{last})), 1e-6)
		}
		if later, earlier := must(net.Outside([]float64{last + week})), must(net.Outside([]float64{0})); later != nil || earlier == nil {
			t.Errorf("%s: a later date is outside in %v, and an earlier one in %v", way, later, earlier)
		}
	}
}

func TestLaterRowsTeachACycleThatTheFirstDidNotShow(t *testing.T) {
	skipLearningIfShort(t)
	weekend := func(at time.Time) float64 { return map[bool]float64{true: 1}[at.Weekday()%6 == 0] }
	later, test := timeRows(time.Hour, 96, 5000, weekend), timeRows(time.Hour, 5096, 168, weekend)
	fitted := must(New(Config{Layers: []int{1, 32, 1}, Output: Linear}))
	must(fitted.Fit(t.Context(), timeRows(time.Hour, 0, 96, weekend), FitOptions{}))
	streamed := fitted.Clone()
	for i := range later.Inputs.rows {
		noError(t, streamed.Train(later.Inputs.Row(i), later.Targets.Row(i)))
	}
	must(fitted.Fit(t.Context(), later, FitOptions{}))
	wantRMSEBelow(t, "Fit", fitted, test, 0.2)
	wantRMSEBelow(t, "Train", streamed, test, 0.35) // a constant has 0.46
}
