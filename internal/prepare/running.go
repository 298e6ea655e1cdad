package prepare

import (
	"cmp"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// A Running scales the columns of a stream by a running mean and deviation that no few wild
// values can move far.
//
// The scale in force follows those only when they leave a band around it. So it stands still
// on a steady stream, which lets the weights converge, and is dragged along by drift.
type Running struct {
	Columns []RunningColumn
	Centred bool // if not, the mean stays 0 and the deviation is the root mean square

	// Dormant leaves the values as they are, until some column turns out far from unit size.
	Dormant bool
}

// A RunningColumn is of fixed size, so that it can be saved as it is.
type RunningColumn struct {
	Offset, Scale float64 // in force; a Scale of 0 means that the column has been constant

	Rows, Mean, Deviation float64

	// A column that is mostly one value has a tiny deviation. These describe only the values
	// that differ from the one before: how many, and their root mean square about Mean.
	Changes, Swing float64
	Last           float64

	// A wild value can be told only from several others. So the first changes are kept, and
	// the statistics start from them once there are enough.
	First [firstValues]float64
}

const (
	firstValues = 9
	farOut      = 5 // spreads from the mean, to which a value is clipped
)

// NewRunning returns the state before any row.
func NewRunning(columns int, centred, dormant bool) *Running {
	return &Running{Columns: make([]RunningColumn, columns), Centred: centred, Dormant: dormant}
}

// CloneInto returns a copy of r, which may be nil, in spare unless that is nil.
func (r *Running) CloneInto(spare *Running) *Running {
	if r == nil {
		return nil
	}
	if spare == nil {
		spare = new(Running)
	}
	*spare = Running{append(spare.Columns[:0], r.Columns...), r.Centred, r.Dormant}
	return spare
}

// Affine returns the offset and the scale in force for column j. A scale of 0 stands for a
// factor of 0.
func (r *Running) Affine(j int) (offset, scale float64) {
	if r.Dormant {
		return 0, 1
	}
	return r.Columns[j].Offset, r.Columns[j].Scale
}

// Observe takes in a row that stands for so many of the stream's, and skips its gaps. A
// row that was picked for being unusual has the weight 0: then only its values that are far out
// count, and those of columns that have hardly changed yet. It reports whether the scale in force has moved.
func (r *Running) Observe(row []float64, weight float64) (moved bool) {
	const large, small = Bound, 0.01
	for j, x := range row {
		c := &r.Columns[j]
		if math.IsNaN(x) {
			continue
		}
		if c.Changes < firstValues {
			c.observeEarly(x, r.Centred)
		} else if weight == 0 && math.Abs(x-c.Mean) <= farOut*c.Deviation {
			continue // as observe would, but with no division
		} else {
			c.observe(x, weight, r.Centred)
		}
		if !c.follow() {
			continue
		}
		moved = true
		if size := math.Abs(c.Offset) + c.Scale; size > large || size < small && c.Changes >= firstValues {
			r.Dormant = false
		}
	}
	return moved
}

// Numbers returns a row for Running, using dst if it must: its categories become gaps, and it
// becomes shares if the encoder takes those.
func (e *Encoder) Numbers(dst, row []float64) []float64 {
	if e.Dense == len(row) && !e.Scale.Shares {
		return row
	}
	total, _ := e.Scale.total(row) // the row has been encoded, so it has one
	for j, x := range row {
		if dst[j] = x / total; e.Fields[j].Dense < 0 {
			dst[j] = math.NaN()
		}
	}
	return dst
}

func (c *RunningColumn) observeEarly(x float64, centred bool) {
	const far = 20
	if c.Changes > 0 && mayBeRounding(min(x, c.Last), max(x, c.Last)) {
		return
	}
	c.First[int(c.Changes)], c.Last = x, x
	c.Changes++
	kept := c.First[:int(c.Changes)]
	slices.Sort(kept) // which also hides what rows they came from

	// Of the distances from the median, the one at the median is not wild, unless most are.
	median := kept[(len(kept)-1)/2]
	var buffer [firstValues]float64
	distances := buffer[:0]
	for _, v := range kept {
		if v != median {
			distances = append(distances, math.Abs(v-median))
		}
	}
	reach := 0.0
	if slices.Sort(distances); len(distances) > 0 {
		reach = far * distances[(len(distances)-1)/2]
	}
	sound := sample{values: kept}.within(median-reach, median+reach)
	mean, deviation := sound.winsorized(sound.least(), sound.most())
	if !centred {
		mean, deviation = 0, math.Hypot(mean, deviation)
	}
	if kernel.IsFinite(mean + deviation + 1/max(deviation, tiniest)) {
		c.Rows, c.Mean, c.Deviation, c.Swing = c.Changes, mean, deviation, deviation
	}
	if c.Changes == firstValues {
		c.First = [firstValues]float64{}
	}
}

// observe works in units of the present spread, so that no square overflows.
func (c *RunningColumn) observe(x, weight float64, centred bool) {
	const mostRows, mostChanges = 20000, 1024 // these let old rows fade
	unit := max(c.Deviation, c.Swing, tiniest)
	z := (x - c.Mean) / unit
	if !(math.Abs(z) <= farOut) {
		z, weight = math.Copysign(farOut, z), 1
	} else if weight == 0 {
		return
	}
	blend := func(spread, share, square float64) float64 {
		spread /= unit
		return min(unit*math.Sqrt(spread*spread*(1-share)+square*share), math.MaxFloat64/(2*farOut))
	}
	c.Rows = min(c.Rows+weight, mostRows)
	share := min(weight/c.Rows, 0.25)
	if centred { // as in West (1979)
		c.Mean, c.Deviation = c.Mean+share*z*unit, blend(c.Deviation, share, (1-share)*z*z)
	} else {
		c.Deviation = blend(c.Deviation, share, z*z)
	}
	if x != c.Last {
		c.Changes = min(c.Changes+1, mostChanges)
		c.Swing, c.Last = blend(c.Swing, 1/c.Changes, z*z), x
	}
}

// follow drags the scale in force to within its band, and reports whether it moved. The
// band starts at nothing, while the statistics are still rough.
func (c *RunningColumn) follow() bool {
	const widest, rowsToWiden, rareSize = 0.2, 1024, 3
	spread, band := max(c.Deviation, c.Swing/rareSize), widest*min(c.Rows/rowsToWiden, 1)
	if c.Changes <= firstValues {
		band = 0
	}
	if math.Abs(c.Offset-c.Mean) <= band*spread && c.Scale*(1+band) >= spread && c.Scale <= spread*(1+band) {
		return false
	}
	c.Offset = min(max(c.Offset, c.Mean-band*spread), c.Mean+band*spread)
	c.Scale = min(max(c.Scale, spread/(1+band)), spread*(1+band))
	return true
}

// IsSound reports whether a state that was read from a file can be used.
func (r *Running) IsSound() bool {
	return !slices.ContainsFunc(r.Columns, func(c RunningColumn) bool {
		sizes := []float64{c.Scale, c.Rows, c.Deviation, c.Changes, c.Swing}
		return CheckFinite("", slices.Concat(sizes, c.First[:], []float64{c.Offset, c.Mean, c.Last})) != nil ||
			slices.Min(sizes) < 0 || c.Changes != math.Floor(c.Changes)
	})
}

// Freeze returns the scale in force as a learned one. It is linear over what was seen, if
// that is near, and ignores the columns that were constant.
func (r *Running) Freeze(seen []Range, shares bool) Scale {
	const near = 6
	s := newLearnedScale(len(r.Columns), shares)
	for j := range r.Columns {
		offset, scale := r.Affine(j)
		if s.set(j, ignored(offset)); scale > 0 {
			lo, hi := offset-near*scale, offset+near*scale
			if !shares { // what was seen is raw
				lo, hi = max(lo, seen[j].Min), min(hi, seen[j].Max)
			}
			s.set(j, linear(offset, scale, lo, hi))
		}
	}
	return s
}

// FreezeAffine is Freeze for targets.
func (r *Running) FreezeAffine() (s Scale) {
	for j := range r.Columns {
		offset, scale := r.Affine(j)
		s.Offsets, s.Scales = append(s.Offsets, offset), append(s.Scales, cmp.Or(scale, 1))
	}
	return s
}
