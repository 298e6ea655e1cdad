package backprop

import (
	"math"
	"slices"
)

// Compact returns a copy of d without its redundant rows, which slow training and
// pull the answers toward themselves. It drops each row that is near an earlier
// row that was kept: every input and every target differs by at most tolerance
// times the range of its column, and the class, if any, is the same. So rows that
// disagree on the target are both kept. A tolerance of 0 drops exact duplicates,
// and 0.01 rows that agree to 1% of each range.
//
// The rows that remain keep their order and their own weights. Rows of weight
// zero stay, and take no part.
func (d Dataset) Compact(tolerance float64) (Dataset, error) {
	if err := d.checkWithValues(); err != nil {
		return Dataset{}, err
	}
	if err := checkNonNegative("the tolerance", tolerance); err != nil {
		return Dataset{}, err
	}
	c, rows, err := d.newCloud(tolerance)
	if err != nil {
		return Dataset{}, err
	}
	if !c.thinByTree(rows) {
		c.thinBySieve(rows)
	}
	return d.subset(rowsWhere(c.dropped, false)), nil
}

// A cloud holds a data set's rows as points, to be thinned out. There are two
// exact ways: a tree is quick where a few columns tell most points apart, and a
// sieve bounds the time where it takes many.
type cloud struct {
	points      *Matrix   // class, targets and inputs, less the columns that never part two rows
	span, reach []float64 // each column's range, and how far near points may differ in it
	dropped     []bool
}

// newCloud also returns the rows that take part.
func (d Dataset) newCloud(tolerance float64) (*cloud, []int, error) {
	type source struct {
		matrix *Matrix
		column int
	}
	var sources []source
	c := &cloud{dropped: make([]bool, d.Inputs.rows)}
	if classOf, count := d.rowClasses(); count > 1 {
		classes := NewMatrix(len(classOf), 1, nil)
		for i, class := range classOf {
			classes.data[i] = float64(class)
		}
		sources, c.span, c.reach = []source{{classes, 0}}, []float64{float64(count - 1)}, []float64{0}
	}
	for _, m := range []*Matrix{d.Targets, d.Inputs} {
		columns, err := describeColumns(m, d.RowWeights, nil)
		if err != nil {
			return nil, nil, err
		}
		for j, column := range columns {
			if span := column.max - column.min; tolerance*span < span {
				sources, c.span, c.reach = append(sources, source{m, j}), append(c.span, span), append(c.reach, tolerance*span)
			}
		}
	}
	c.points = NewMatrix(d.Inputs.rows, len(sources), nil)
	var rows []int
	for i := range d.Inputs.rows {
		if d.weight(i) > 0 {
			rows = append(rows, i)
		}
		point := c.points.Row(i)
		for j, s := range sources {
			point[j] = s.matrix.data[i*s.matrix.cols+s.column]
		}
	}
	return c, rows, nil
}

// agreement counts the columns before the first that parts points a and b. They
// are near if that is all of them.
func (c *cloud) agreement(a, b int) int {
	p, q := c.points.Row(a), c.points.Row(b)
	for j, reach := range c.reach {
		if math.Abs(p[j]-q[j]) > reach {
			return j
		}
	}
	return len(c.reach)
}

// A cloudNode is a node of a k-d tree over all points, whose leaves list the
// points kept so far.
type cloudNode struct {
	low, high       *cloudNode // nil in a leaf
	column          int
	lowMax, highMin float64
	kept            []int
}

// thinByTree drops points in order, and reports whether it got through them all.
// It gives up once the sieve would be quicker.
func (c *cloud) thinByTree(rows []int) bool {
	root := c.growTree(slices.Clone(rows), 0)
	allowance, steps := 100+len(rows)/500, 0
	for _, i := range rows {
		if steps -= allowance; c.findNear(root, i, &steps) {
			c.dropped[i] = true
		} else {
			leaf := root.leafOf(c.points.Row(i))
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
func (c *cloud) growTree(rows []int, depth int) *cloudNode {
	const leafRows, deepest = 8, 64
	node := &cloudNode{lowMax: math.Inf(-1), highMin: math.Inf(1)}
	if len(rows) <= leafRows || depth == deepest {
		return node
	}
	column, pivot, ok := c.chooseCut(rows)
	if !ok {
		return node
	}
	lows := 0
	for place, i := range rows {
		if v := c.points.At(i, column); v <= pivot {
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
func (c *cloud) chooseCut(rows []int) (column int, pivot float64, ok bool) {
	pairs := min(len(rows)/2, 16)
	stride := len(rows) / (2 * pairs)
	pair := func(n int) (p, q []float64) {
		return c.points.Row(rows[n*stride]), c.points.Row(rows[(n+pairs)*stride])
	}
	merits := make([]float64, len(c.reach))
	for n := range pairs {
		p, q := pair(n)
		for j, reach := range c.reach {
			if gap := math.Abs(p[j] - q[j]); gap > reach {
				merits[j] += 1 + gap/c.span[j]
			}
		}
	}
	if column = largest(merits); len(merits) == 0 || merits[column] == 0 {
		return 0, 0, false
	}
	values := make([]float64, 0, 32)
	for n := range pairs {
		p, q := pair(n)
		values = append(values, p[column], q[column])
	}
	slices.Sort(values)
	greatest := slices.Index(values, values[len(values)-1])
	return column, values[min(pairs, greatest)-1], true
}

func (n *cloudNode) leafOf(point []float64) *cloudNode {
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
func (c *cloud) findNear(n *cloudNode, i int, steps *int) bool {
	*steps++
	if n.low == nil {
		return slices.ContainsFunc(n.kept, func(kept int) bool {
			agreed := c.agreement(i, kept)
			*steps += 1 + agreed/8
			return agreed == len(c.reach)
		})
	}
	v, reach := c.points.At(i, n.column), c.reach[n.column]
	if v <= n.lowMax {
		return c.findNear(n.low, i, steps) || n.highMin-v <= reach && c.findNear(n.high, i, steps)
	}
	return c.findNear(n.high, i, steps) || v-n.lowMax <= reach && c.findNear(n.low, i, steps)
}
