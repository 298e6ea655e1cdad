package prepare

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// Data is some rows to learn from.
type Data struct {
	Table
	Rows       []int     // those in use
	RowWeights []float64 // for every row of the table; empty means 1
}

const (
	// Bound is the size to which a learned scale clips its inputs.
	Bound = 10

	// bulkReach is how many typical distances from the median the bulk reaches: 4.6
	// deviations of a normal column.
	bulkReach = 4

	// sampleRows is enough for quantiles, and keeps learning far cheaper than an epoch.
	sampleRows = 2048
)

// ordinaryTail returns the tail of a column whose scaled values run from lo to hi. It stays
// linear a little beyond them, and then rises slowly.
func ordinaryTail(lo, hi float64) Tail {
	const least, margin, width = 3, 0.5, 0.25
	return Tail{min(lo, -least) - margin, max(hi, least) + margin, width}
}

// A columnScale is one column of a learned Scale.
type columnScale struct {
	offset, scale float64
	tail          Tail
}

func (c columnScale) value(x float64) float64 {
	return min(max(c.tail.apply((x-c.offset)/c.scale), -Bound), Bound)
}

// linear returns the scale that stays linear from lo to hi.
func linear(offset, scale, lo, hi float64) columnScale {
	return columnScale{offset, scale, ordinaryTail((lo-offset)/scale, (hi-offset)/scale)}
}

// ignored returns the scale that takes every value to zero.
func ignored(value float64) columnScale { return columnScale{offset: value, scale: 1} }

func newLearnedScale(columns int, shares bool) Scale {
	return Scale{Shares: shares, Offsets: make([]float64, columns), Scales: make([]float64, columns), Tails: make([]Tail, columns),
		Clips: true, Lo: -Bound, Hi: Bound}
}

func (s *Scale) set(j int, c columnScale) {
	s.Offsets[j], s.Scales[j], s.Tails[j] = c.offset, c.scale, c.tail
}

// LearnInputs returns a scale that suits the bulk of each column and tames its tails.
// stats describes the columns, as shares if asked. targets is nil unless they are numbers.
func LearnInputs(ctx context.Context, d Data, columns []Column, stats []Stats, shares bool, targets *Table) (Scale, error) {
	s := newLearnedScale(d.Columns, shares)
	const glanceRows = 64
	rows, weights := d.pick(glanceRows)
	glance := d.gather(rows, nil, shares)
	var odd []int
	for j, c := range stats {
		switch {
		case len(columns) > 0 && columns[j].Categories != nil:
			s.set(j, columnScale{scale: 1, tail: ordinaryTail(0, 0)})
		case c.Min > c.Max: // only gaps
			s.set(j, ignored(0))
		case c.IsConstant():
			s.set(j, ignored(c.Min))
		case !c.Gaps && len(d.Rows) > 4*glanceRows && looksPlain(c, newSample(glance[j], weights)):
			s.set(j, linear(c.Mean, c.Deviation, c.Min, c.Max))
		default:
			odd = append(odd, j)
		}
	}
	if odd == nil {
		return s, nil
	}
	rows, weights = d.pick(sampleRows)
	var answers [][]float64
	if targets != nil {
		const mostTargets = 8
		answers = Data{Table: *targets}.gather(rows, nil, false)[:min(targets.Columns, mostTargets)]
		for _, y := range answers {
			hideWild(y)
		}
	}
	const columnsAtOnce = 256
	for group := range slices.Chunk(odd, columnsAtOnce) {
		if err := ctx.Err(); err != nil {
			return Scale{}, err
		}
		for i, values := range d.gather(rows, group, shares) {
			s.set(group[i], learnColumn(stats[group[i]], values, weights, answers))
		}
	}
	return s, nil
}

// looksPlain reports whether a glance shows that the mean and deviation suit a column.
func looksPlain(c Stats, glance sample) bool {
	const farthest, narrowest = 4.5, 0.7
	return max(c.Max-c.Mean, c.Mean-c.Min) <= farthest*c.Deviation && !mayBeRounding(c.Min, c.Max) &&
		glance.quantile(0.75)-glance.quantile(0.25) >= narrowest*c.Deviation
}

// learnColumn scales a column from a sample of its values. answers holds the numeric
// targets of the same rows, if there are any.
func learnColumn(c Stats, values, weights []float64, answers [][]float64) columnScale {
	// A flag that is rarely set has a tiny deviation, and dividing by that would blow it up.
	const rareSize = 3
	s := newSample(values, weights)
	if mayBeRounding(c.Min, c.Max) && (len(s.values) == 0 || s.isConstant()) {
		return ignored(c.Min)
	}
	var b bulk
	if len(s.values) > 0 {
		b = s.bulk()
	}
	if b.typical == 0 { // so rarely different that the sample missed it
		return linear(c.Mean, max(c.Max-c.Mean, c.Mean-c.Min)/rareSize, c.Min, c.Max)
	}
	lo, hi := b.median-bulkReach*b.typical, b.median+bulkReach*b.typical
	if c.Min >= lo && c.Max <= hi && !c.Gaps {
		return linear(c.Mean, max(c.Deviation, b.typical/rareSize), c.Min, c.Max)
	}

	// A column with a tail scores better if its bulk gives up some room to it.
	const tailSize, mostWidened = 6, 3
	kept := s.within(b.fences(mostWild(len(s.values))))
	mean, deviation := kept.winsorized(lo, hi)
	deviation = max(deviation, min(max(kept.most()-mean, mean-kept.least())/tailSize, mostWidened*deviation))
	sound := s.within(b.fences(len(s.values)))
	tamed := linear(mean, max(deviation, b.typical/rareSize), max(lo, sound.least()), min(hi, sound.most()))
	// A long tail gets more room, but its far end stays within a few units of the knee.
	if excess := max(sound.most()-hi, lo-sound.least()) / tamed.scale; excess > 0 {
		tamed.tail.Width = max(tamed.tail.Width, min(1, 3/math.Log1p(excess)))
	}
	best := tamed
	if logarithm, ok := logarithmic(s); ok {
		best = logarithm
	}

	// A number that follows a long tail in proportion, as a bill follows an amount, is better
	// learned from the plain value. A tail with a gap in it, such as a code for "unknown", is
	// not worth that.
	isUnbroken := len(sound.values)+mostWild(len(s.values)) >= len(s.values)
	if answers != nil && isUnbroken && (sound.most() > hi || sound.least() < lo || best != tamed) {
		plain := wholeRange(c, sound)
		explained := func(c columnScale) float64 { return mostExplained(c, sound, values, answers) }
		if margin := 0.005 + 2/float64(len(s.values)); explained(plain) > explained(best)+margin {
			return plain
		}
	}
	return best
}

// logarithmic returns the scale that standardises log(x − base), if the column is skewed as
// a log-normal one of σ above 1 is. The tail does that, from a knee two deviations below the
// median. The quartiles must agree with the deciles, or else a far group would pass for skew.
func logarithmic(s sample) (columnScale, bool) {
	const decile, quartile, knee = 1.2816, 0.6745, -2 // in normal deviations
	median := s.quantile(0.5)
	skew := func(p, deviations float64) float64 {
		return math.Log((s.quantile(1-p)-median)/(median-s.quantile(p))) / deviations
	}
	sigma := min(skew(0.1, decile), skew(0.25, quartile))
	if !(sigma > 1 && sigma < 10) {
		return columnScale{}, false
	}
	aboveBase := (median - s.quantile(0.1)) / -math.Expm1(-decile*sigma) // of the median
	atKnee := aboveBase * math.Exp(knee*sigma)
	scale := sigma * atKnee
	c := columnScale{median - aboveBase + atKnee - knee*scale, scale, Tail{ordinaryTail(0, 0).Lo, knee, 1 / sigma}}
	return c, kernel.IsFinite(c.offset + 1/scale)
}

// wholeRange returns the scale that is linear over all sound values. Those beyond the sample
// count if they are near enough to belong to its tail.
func wholeRange(c Stats, sound sample) columnScale {
	const mostSize, near = 6, 8
	mean, deviation := sound.winsorized(sound.least(), sound.most())
	reach := max(sound.most()-mean, mean-sound.least())
	if whole := max(c.Max-mean, mean-c.Min); whole <= near*reach {
		reach = whole
	}
	return linear(mean, max(deviation, reach/mostSize), max(c.Min, mean-reach), min(c.Max, mean+reach))
}

// mostExplained returns the largest squared correlation of a target with the scaled values,
// over the rows where neither is wild.
func mostExplained(c columnScale, sound sample, values []float64, answers [][]float64) (most float64) {
	for _, answer := range answers {
		var n, x, y, xx, yy, xy float64
		for i, v := range values {
			if b := answer[i]; v >= sound.least() && v <= sound.most() && !math.IsNaN(b) {
				a := c.value(v)
				n, x, y, xx, yy, xy = n+1, x+a, y+b, xx+a*a, yy+b*b, xy+a*b
			}
		}
		if r2 := (n*xy - x*y) * (n*xy - x*y) / ((n*xx - x*x) * (n*yy - y*y)); r2 > most {
			most = r2
		}
	}
	return most
}

// hideWild standardises values, and puts NaN in place of the wild ones.
func hideWild(values []float64) {
	s := newSample(values, nil)
	if len(s.values) == 0 {
		return
	}
	lo, hi := Fences(s.values)
	mean, deviation := s.within(lo, hi).winsorized(lo, hi)
	for i, v := range values {
		if values[i] = (v - mean) / deviation; v < lo || v > hi {
			values[i] = math.NaN()
		}
	}
}

// LearnTargets returns the scale that standardises each target, leaving out wild values. It
// is affine, so that a skewed target keeps its mean. Unless centred it has no offsets, and
// divides by the root mean square.
func LearnTargets(d Data, centred bool) (Scale, error) {
	stats, err := Describe(d.Table, d.RowWeights, Scale{})
	if err != nil {
		return Scale{}, err
	}
	s := Scale{Offsets: make([]float64, d.Columns), Scales: make([]float64, d.Columns)}
	rows, weights := d.pick(sampleRows)
	for j, c := range stats {
		// Wild values that matter lie far out, unless the rows are too few for that.
		const far, inflated, rounding = 4.5, 2, 0x1p-26
		if !c.IsConstant() && (max(c.Max-c.Mean, c.Mean-c.Min) > far*c.Deviation || len(d.Rows) < 64) {
			all := newSample(d.gather(rows, []int{j}, false)[0], weights)
			sound := all.within(Fences(all.values))
			if mean, deviation := sound.winsorized(sound.least(), sound.most()); deviation > 0 && c.Deviation > inflated*deviation {
				c = Stats{Min: sound.least(), Max: sound.most(), Mean: mean, Deviation: deviation}
			}
		}
		// Very uneven row weights may cancel a small deviation to 0.
		offset, scale := c.Mean, max(c.Deviation, (c.Max-c.Min)*rounding)
		if !centred {
			offset, scale = 0, math.Hypot(c.Mean, c.Deviation)
		}
		if s.Offsets[j], s.Scales[j] = offset, scale; centred && c.IsConstant() || !kernel.IsFinite(1/scale) {
			s.Scales[j] = 1
		}
	}
	return s, nil
}

// pick returns all rows, or if they are more one from each of so many runs, and their
// weights. The place within a run varies, so that no period in the rows lines up with it.
func (d Data) pick(count int) (rows []int, weights []float64) {
	if rows = d.Rows; len(rows) > count {
		rows = make([]int, count)
		for i := range rows {
			run := span.First(len(d.Rows)).Part(i, count)
			rows[i] = d.Rows[run.From+int(random.Mix(uint64(i))%uint64(run.Len()))]
		}
	}
	for i := 0; len(d.RowWeights) > 0 && i < len(rows); i++ {
		weights = append(weights, d.RowWeights[rows[i]])
	}
	return rows, weights
}

// gather returns the values in some rows of some columns, or of all if columns is nil.
func (d Data) gather(rows, columns []int, shares bool) [][]float64 {
	if columns == nil {
		for j := range d.Columns {
			columns = append(columns, j)
		}
	}
	values := slices.Collect(slices.Chunk(make([]float64, len(columns)*len(rows)), len(rows)))
	buffer, first := make([]float64, d.Columns), Scale{Shares: shares}
	for i, at := range rows {
		row := d.Row(at, buffer)
		total, _ := first.total(row) // describing the table has found any error
		for k, j := range columns {
			values[k][i] = row[j] / total
		}
	}
	return values
}
