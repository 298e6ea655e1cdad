// Package dedupe finds the points that lie near an earlier one. There are two exact
// ways: a k-d tree is quick where a few columns tell most points apart, and a sieve
// of bit sets bounds the time where it takes many.
package dedupe

import (
	"math"
	"slices"
)

// Points holds finite points. Two are near if no column differs by more than its reach.
type Points struct {
	Count       int
	Values      []float64 // point after point
	Span, Reach []float64 // by column: its range, which is above zero, and its reach
}

// Drop goes through the given points in order, and marks each that is near an earlier
// one that was kept. It may change rows.
func (p Points) Drop(rows []int) (dropped []bool) {
	c := newIndex(p)
	if !c.thinByTree(rows) {
		c.thinBySieve(rows)
	}
	return c.dropped
}

// An index holds the points while they are thinned out.
type index struct {
	Points
	dropped []bool
}

func newIndex(p Points) *index { return &index{p, make([]bool, p.Count)} }

func (p *Points) point(i int) []float64 { return p.Values[i*len(p.Reach):][:len(p.Reach)] }

func (p *Points) at(i, j int) float64 { return p.Values[i*len(p.Reach)+j] }

// agreement counts the columns before the first that parts points a and b. They
// are near if that is all of them.
func (c *index) agreement(a, b int) int {
	p, q := c.point(a), c.point(b)
	for j, reach := range c.Reach {
		if math.Abs(p[j]-q[j]) > reach {
			return j
		}
	}
	return len(c.Reach)
}

// A treeNode is a node of a k-d tree over all points, whose leaves list the
// points kept so far.
type treeNode struct {
	low, high       *treeNode // nil in a leaf
	column          int
	lowMax, highMin float64
	kept            []int
}

// thinByTree drops points in order, and reports whether it got through them all.
// It gives up once the sieve would be quicker.
func (c *index) thinByTree(rows []int) bool {
	root := c.growTree(slices.Clone(rows), 0)
	allowance, steps := 100+len(rows)/500, 0
	for _, i := range rows {
		if steps -= allowance; c.findNear(root, i, &steps) {
			c.dropped[i] = true
		} else {
			leaf := root.leafOf(c.point(i))
			leaf.kept = append(leaf.kept, i)
		}
		// The sieve's table is worth its memory only for many rows.
		if steps = max(steps, -1<<24); steps > 1<<16 && len(rows) > 2*sieveRows {
			return false
		}
	}
	return true
}

// growTree reorders rows.
func (c *index) growTree(rows []int, depth int) *treeNode {
	const leafRows, deepest = 8, 64
	node := &treeNode{lowMax: math.Inf(-1), highMin: math.Inf(1)}
	if len(rows) <= leafRows || depth == deepest {
		return node
	}
	column, pivot, ok := c.chooseCut(rows)
	if !ok {
		return node
	}
	lows := 0
	for place, i := range rows {
		if v := c.at(i, column); v <= pivot {
			rows[lows], rows[place] = i, rows[lows]
			lows, node.lowMax = lows+1, max(node.lowMax, v)
		} else {
			node.highMin = min(node.highMin, v)
		}
	}
	node.column, node.low, node.high = column, c.growTree(rows[:lows], depth+1), c.growTree(rows[lows:], depth+1)
	return node
}

// chooseCut returns the column that parts the most pairs among some of the rows,
// and a value in their midst.
func (c *index) chooseCut(rows []int) (column int, pivot float64, ok bool) {
	pairs := min(len(rows)/2, 16)
	stride := len(rows) / (2 * pairs)
	pair := func(n int) (p, q []float64) {
		return c.point(rows[n*stride]), c.point(rows[(n+pairs)*stride])
	}
	merits := make([]float64, len(c.Reach))
	for n := range pairs {
		p, q := pair(n)
		for j, reach := range c.Reach {
			if gap := math.Abs(p[j] - q[j]); gap > reach {
				merits[j] += 1 + gap/c.Span[j]
			}
		}
	}
	if len(merits) == 0 || slices.Max(merits) == 0 {
		return 0, 0, false
	}
	column = slices.Index(merits, slices.Max(merits))
	values := make([]float64, 0, 32)
	for n := range pairs {
		p, q := pair(n)
		values = append(values, p[column], q[column])
	}
	slices.Sort(values)
	greatest := slices.Index(values, values[len(values)-1])
	return column, values[min(pairs, greatest)-1], true
}

func (n *treeNode) leafOf(point []float64) *treeNode {
	for n.low != nil {
		if point[n.column] <= n.lowMax {
			n = n.low
		} else {
			n = n.high
		}
	}
	return n
}

// findNear reports whether a kept point under n is near point i, and adds its
// work to steps.
func (c *index) findNear(n *treeNode, i int, steps *int) bool {
	*steps++
	if n.low == nil {
		return slices.ContainsFunc(n.kept, func(kept int) bool {
			agreed := c.agreement(i, kept)
			*steps += 1 + agreed/8
			return agreed == len(c.Reach)
		})
	}
	v, reach := c.at(i, n.column), c.Reach[n.column]
	if v <= n.lowMax {
		return c.findNear(n.low, i, steps) || n.highMin-v <= reach && c.findNear(n.high, i, steps)
	}
	return c.findNear(n.high, i, steps) || v-n.lowMax <= reach && c.findNear(n.low, i, steps)
}
