package rehearse

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/profile"
	"github.com/backprop/backprop/internal/span"
)

// A drawer draws cells that are distributed as one column of the earlier rows was.
type drawer interface {
	// alone draws a cell with no regard to the others.
	alone(r *rand.Rand) float64

	// like draws a cell that is to the earlier rows as a donor's is to the new ones. Where the two
	// are distributed alike, that is about the donor's own.
	like(donor int, r *rand.Rand) float64
}

// newDrawer returns the drawer for input j, given the donors' cells.
func newDrawer(p *profile.Profile, f *prepare.Field, j int, cells []float64) drawer {
	if f.IsCategorical() {
		return newCategoryDrawer(&p.Inputs.Columns[j], f, cells)
	}
	d := &numberDrawer{profile: p, column: j, ranks: make([]rankRange, len(cells))}
	order := span.Indexes(len(cells))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(cells[a], cells[b]) }) // gaps come first
	for from, to := 0, 1; from < len(order); to++ {
		if to < len(order) && cmp.Compare(cells[order[from]], cells[order[to]]) == 0 {
			continue
		}
		for _, donor := range order[from:to] {
			d.ranks[donor] = rankRange{float64(from) / float64(len(order)), float64(to-from) / float64(len(order))}
		}
		from = to
	}
	return d
}

// A numberDrawer takes a donor's rank among the new rows to the same rank among the earlier ones.
type numberDrawer struct {
	profile *profile.Profile
	column  int
	ranks   []rankRange // by donor
}

// A rankRange is the share of the rows that lie below a value, and the share that have it.
type rankRange struct{ below, equal float64 }

func (d *numberDrawer) alone(r *rand.Rand) float64 { return d.profile.Quantile(d.column, r.Float64()) }

func (d *numberDrawer) like(donor int, r *rand.Rand) float64 {
	rank := d.ranks[donor]
	return d.profile.Quantile(d.column, rank.below+rank.equal*r.Float64())
}

// A categoryDrawer keeps a donor's category as often as the earlier rows' shares allow, and
// otherwise draws one that the new rows are short of. That is a maximal coupling.
type categoryDrawer struct {
	field  *prepare.Field
	levels []int // by donor; see levelOf

	// These are by level. The last two are running totals.
	keep, shares, lacking []float64
}

// levelOf returns the place of a cell among the slots of its column. A gap is the last.
func levelOf(f *prepare.Field, cell float64) int {
	if math.IsNaN(cell) {
		return f.Levels()
	}
	return f.Slot(cell) - f.FirstSlot
}

// levelShares returns the earlier rows' share of each level.
func levelShares(c *profile.Column) []float64 {
	shares := append(slices.Clone(c.Counts), float64(c.Gaps))
	if kernel.Sum(shares) == 0 { // the counts were lost when the column got more slots
		shares[0] = 1
	}
	total := kernel.Sum(shares)
	for level := range shares {
		shares[level] /= total
	}
	return shares
}

func newCategoryDrawer(c *profile.Column, f *prepare.Field, cells []float64) *categoryDrawer {
	d := &categoryDrawer{field: f, levels: make([]int, len(cells))}
	recent := make([]float64, f.Levels()+1)
	for donor, cell := range cells {
		d.levels[donor] = levelOf(f, cell)
		recent[d.levels[donor]] += 1 / float64(len(cells))
	}
	shares, lacking := 0.0, 0.0
	for level, share := range levelShares(c) {
		shares += share
		lacking += max(share-recent[level], 0)
		d.keep = append(d.keep, share/recent[level])
		d.shares = append(d.shares, shares)
		d.lacking = append(d.lacking, lacking)
	}
	return d
}

func (d *categoryDrawer) alone(r *rand.Rand) float64 { return profile.Cell(d.field, pick(d.shares, r)) }

func (d *categoryDrawer) like(donor int, r *rand.Rand) float64 {
	if level := d.levels[donor]; r.Float64() < d.keep[level] {
		return profile.Cell(d.field, level)
	}
	return profile.Cell(d.field, pick(d.lacking, r))
}

// pick draws a place in proportion to the steps of some running totals.
func pick(totals []float64, r *rand.Rand) int {
	at := r.Float64() * totals[len(totals)-1]
	return sort.Search(len(totals), func(i int) bool { return totals[i] > at }) % len(totals)
}
