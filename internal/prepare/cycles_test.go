package prepare

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestStepsFollowTheCalendar(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		seconds := r.Int64N(2e10) - 1e10
		at, x := time.Unix(seconds, 0).UTC(), float64(seconds)+0.5
		weekday := (int(at.Weekday()) - int(time.Thursday) + 7) % 7
		season := (float64(Cycles[Seasons].Step(x)) + 0.5) / 24 * 365.25
		if Cycles[Hours].Step(x) != at.Hour() || Cycles[Weekdays].Step(x) != weekday ||
			math.Abs(math.Remainder(season-float64(at.YearDay()), 365.25)) > 10 {
			t.Fatalf("%v has the steps %d, %d and %d", at, Cycles[Hours].Step(x), Cycles[Weekdays].Step(x), Cycles[Seasons].Step(x))
		}
	}
	for _, c := range Cycles {
		for _, x := range []float64{-math.MaxFloat64, math.MaxFloat64} {
			if step := c.Step(x); step < 0 || step >= c.Steps {
				t.Errorf("%v is step %d of %d", x, step, c.Steps)
			}
		}
	}
}
