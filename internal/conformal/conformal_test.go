package conformal

import (
	"math"
	"math/rand/v2"
	"testing"
)

// draw returns rows whose noise is exp(power·x), and whose spread is said to be exp(x).
func draw(r *rand.Rand, count int, power float64) []Row {
	rows := make([]Row, count)
	for i := range rows {
		x := r.Float64()*2 - 1
		rows[i] = Row{Target: math.Exp(power*x) * r.NormFloat64(), Spread: math.Exp(x), Weight: 1}
	}
	return rows
}

func cover(b Band, rows []Row, level float64) (share float64) {
	for _, r := range rows {
		if math.Abs(r.Target-r.Answer) <= b.Score(level)*b.Unit(r.Answer, r.Spread) {
			share += 1 / float64(len(rows))
		}
	}
	return share
}

func TestBandsCoverTheirLevelOnAverageHoweverFewTheRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, count := range []int{9, 40, 300} {
		for _, level := range []float64{0.5, 0.8, 0.95} {
			mean := 0.0
			for range 200 {
				var b Band
				b.Add(draw(r, count, 0))
				if mean += cover(b, draw(r, 100, 0), level) / 200; !b.IsSound() {
					t.Fatalf("%+v is not sound", b)
				}
			}
			if math.Abs(mean-level) > 0.03 {
				t.Errorf("%d rows cover %v at %v", count, mean, level)
			}
		}
	}
}

func TestSpreadsAreBelievedAsFarAsTheyAreTrue(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for _, power := range []float64{0, 0.5, 0.9} {
		if got := Calibrate(draw(r, 5000, power), false).Power; math.Abs(got-power) > 0.15 {
			t.Errorf("got the power %v, want %v", got, power)
		}
	}
}

func TestABandIsHardlyWiderThanAConstantOne(t *testing.T) {
	rows := draw(rand.New(rand.NewPCG(3, 1)), 5000, 0)
	for i := range rows[:250] { // so noisy that covering them would cost more than all the others
		rows[i].Target, rows[i].Spread = 100*rows[i].Target, 100
	}
	for i := 250; i < len(rows); i++ {
		rows[i].Spread = 1
	}
	b, constant := Calibrate(rows, false), Band{}
	constant.Add(rows)
	widths, _ := b.judge(rows)
	if most, _ := constant.judge(rows); widths[0] > 1.05*most[0] {
		t.Errorf("the widths are %v, and %v for a constant band", widths, most)
	}
}

func TestAddedRowsCountByTheirNumberAndWeight(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	calm, noisy := draw(r, 1000, 0), draw(r, 1000, 0)
	for i := range noisy {
		noisy[i].Target *= 5
	}
	var b, weighed Band
	b.Add(calm)
	b.Add(noisy)
	if got := cover(b, append(noisy, calm...), 0.8); math.Abs(got-0.8) > 0.01 {
		t.Errorf("both kinds together have the cover %v", got)
	}
	for i := range calm {
		calm[i].Weight = 1e-6
	}
	weighed.Add(append(calm, noisy...))
	if got := cover(weighed, noisy, 0.8); math.Abs(got-0.8) > 0.01 {
		t.Errorf("the rows that have weight have the cover %v", got)
	}
}
