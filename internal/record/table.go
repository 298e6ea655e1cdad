package record

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// maxCells bounds a table, which for maps that share few keys is far larger than they are.
const maxCells = 1 << 28

// A column gathers the values of one field.
type column struct {
	name                         string
	fromMap                      bool
	tagged, categorical, isGroup bool

	kind  kind            // of its values so far, or absent
	cells []float64       // by record; with a tally, places in it
	tally *celltext.Tally // once there is text, or more than one kind
}

// A gatherer holds the columns of the records so far.
type gatherer struct {
	rows    int // in the end
	columns []*column
	byName  map[string]*column
	fields  map[reflect.Type][]structField
}

// Table returns so many records as a table. Every field that is no target is an input.
// Its error is an [*Error].
func Table(rows int, at func(row int) any, targets []string) (celltext.Table, error) {
	g := gatherer{rows: rows, byName: map[string]*column{}, fields: map[reflect.Type][]structField{}}
	for row := range rows {
		if err := g.add(row, at(row)); err != nil {
			return celltext.Table{}, inRecord(err, row)
		}
	}
	for _, c := range g.columns {
		c.padTo(rows)
	}
	// A map has no order of its own.
	if slices.ContainsFunc(g.columns, func(c *column) bool { return c.fromMap }) {
		slices.SortFunc(g.columns, func(a, b *column) int { return cmp.Compare(a.name, b.name) })
	}
	table := celltext.Table{Rows: rows}
	if err := g.takeGroups(&table); err != nil {
		return table, err
	}
	if err := g.takeTargets(&table, targets); err != nil {
		return table, err
	}
	for _, c := range g.columns {
		description, err := c.resolve()
		if err != nil {
			return table, err
		}
		table.Features, table.Columns = append(table.Features, c.name), append(table.Columns, description)
	}
	table.Inputs = interleave(g.columns, rows)
	if table.DropIdentifiers(func(j int) bool { return g.columns[j].tagged }); len(table.Columns) == 0 {
		return table, errMismatch("no field is left for the inputs, besides the targets and any identifier")
	}
	return table, nil
}

func inRecord(err error, row int) error {
	return &Error{err.(*Error).Mismatch, errValue("%v (in record %d)", err, row).Error()}
}

func (g *gatherer) add(row int, record any) error {
	v, err := open(record)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Map {
		for name, x := range entries(v) {
			if err := g.addValue(column{name: name, fromMap: true}, row, x); err != nil {
				return err
			}
		}
		return nil
	}
	fields, ok := g.fields[v.Type()]
	if !ok {
		if fields, err = structFields(v.Type()); err != nil {
			return err
		}
		g.fields[v.Type()] = fields
	}
	for _, f := range fields {
		if err := g.addValue(column{name: f.name, tagged: f.tagged, categorical: f.categorical, isGroup: f.isGroup}, row, f.in(v)); err != nil {
			return err
		}
	}
	return nil
}

// addValue adds x to the column that is like the given one.
func (g *gatherer) addValue(like column, row int, x value) error {
	c := g.byName[like.name]
	if c == nil {
		if len(g.columns) >= maxCells/g.rows {
			return errMismatch("%d records of over %d fields pass the limit of %d cells", g.rows, len(g.columns), maxCells)
		}
		c = new(column)
		*c = like
		g.byName[c.name], g.columns = c, append(g.columns, c)
	}
	switch {
	case x.kind == fault:
		return errField(c.name, "%s; correct it, or leave it out, which in a struct takes the tag `backprop:\"-\"`", x.text)
	case math.IsInf(x.number, 0):
		return errField(c.name, "is %v; it must be finite", x.number)
	case x.kind == absent || x.kind == null:
		return nil
	}
	c.padTo(row)
	if c.tally == nil && (x.kind >= text || c.categorical || c.kind != absent && c.kind != x.kind) {
		c.startTally()
	}
	if c.kind = max(c.kind, x.kind); c.tally != nil {
		x.number = c.place(x, row)
	}
	c.cells = append(c.cells, x.number)
	return nil
}

func (c *column) place(x value, row int) float64 {
	return float64(c.tally.Add(celltext.Trim(x.String()), celltext.Place{Row: row}))
}

// padTo adds gaps until the column has so many rows.
func (c *column) padTo(rows int) {
	for len(c.cells) < rows {
		gap := math.NaN()
		if c.tally != nil {
			gap = c.place(value{}, len(c.cells))
		}
		c.cells = append(c.cells, gap)
	}
}

// startTally turns the cells so far into text.
func (c *column) startTally() {
	c.tally = new(celltext.Tally)
	for row, v := range c.cells {
		c.cells[row] = c.place(value{kind: c.kind, number: v}, row)
	}
}

// resolve leaves the final cells in the column, and describes it.
func (c *column) resolve() (celltext.Column, error) {
	if c.tally == nil {
		return celltext.Column{Optional: slices.ContainsFunc(c.cells, math.IsNaN)}, nil
	}
	var style celltext.Style
	byPlace, description, err := c.tally.Cells(&style, c.categorical)
	if err = cmp.Or(err, style.Doubt()); err != nil {
		advice := "correct it"
		if err.Cause == celltext.WrongKind {
			advice += ", or if the field holds categories give it the tag `backprop:\",categorical\"` in a struct"
		}
		return description, inRecord(errValue("the field %.60q: %v; %s", c.name, err, advice), err.Row)
	}
	for row, place := range c.cells {
		c.cells[row] = byPlace[int(place)]
	}
	return description, nil
}

func interleave(columns []*column, rows int) []float64 {
	values := make([]float64, 0, rows*len(columns))
	for row := range rows {
		for _, c := range columns {
			values = append(values, c.cells[row])
		}
	}
	return values
}

// takeGroups moves any column that has the tag for it from g to the groups of the table.
func (g *gatherer) takeGroups(table *celltext.Table) error {
	isGroup := func(c *column) bool { return c.isGroup }
	j := slices.IndexFunc(g.columns, isGroup)
	if j < 0 {
		return nil
	}
	c := g.columns[j]
	g.columns = slices.Delete(g.columns, j, j+1)
	if other := slices.IndexFunc(g.columns, isGroup); other >= 0 {
		return errField(g.columns[other].name, `has the tag option "group", and so has %.60q; only one field may`, c.name)
	}
	if c.tally == nil { // no record has a value
		c.startTally()
	}
	places := make([]int, len(c.cells))
	for row, place := range c.cells {
		places[row] = int(place)
	}
	table.Groups = c.tally.Groups(places)
	return nil
}

// takeTargets moves the named columns from g to the targets of the table.
func (g *gatherer) takeTargets(table *celltext.Table, names []string) error {
	var targets []*column
	for _, name := range names {
		j := slices.IndexFunc(g.columns, func(c *column) bool { return c.name == name })
		if j < 0 {
			j = slices.IndexFunc(g.columns, func(c *column) bool { return strings.EqualFold(c.name, name) })
		}
		if j < 0 {
			return errMismatch("the target %.60q is no field of the records, or is given twice", name)
		}
		targets, g.columns = append(targets, g.columns[j]), slices.Delete(g.columns, j, j+1)
	}
	for _, c := range targets {
		switch holdsClasses := c.holdsClasses(); {
		case len(targets) == 1 && (holdsClasses || c.kind == boolean):
			return c.oneHot(table)
		case holdsClasses && c.tally.Kind() != celltext.Booleans:
			return errField(c.name, "holds classes, so it must be the only target")
		}
		if _, err := c.resolve(); err != nil {
			return err
		}
		if row := slices.IndexFunc(c.cells, math.IsNaN); row >= 0 {
			return c.errNoTarget(row)
		}
		table.Classes = append(table.Classes, c.name)
	}
	table.Targets = interleave(targets, table.Rows)
	return nil
}

func (c *column) errNoTarget(row int) error {
	return inRecord(errField(c.name, "is a target and has no value; fill it in, or leave the record out"), row)
}

// holdsClasses reports whether a target is text. Digits count as text only if they are
// whole, and the record could have given a number instead.
func (c *column) holdsClasses() bool {
	if c.tally == nil {
		return false
	}
	isCode := func(t celltext.Text) bool { return strings.Trim(t.Text, "-0123456789") == "" }
	return c.categorical || c.tally.HoldsClasses() ||
		c.kind == text && c.tally.Kind() == celltext.Numbers && !slices.ContainsFunc(c.tally.Texts, func(t celltext.Text) bool { return !isCode(t) })
}

func (c *column) oneHot(table *celltext.Table) error {
	if c.tally == nil {
		c.startTally()
	}
	texts := c.tally.Texts
	if i := slices.IndexFunc(texts, func(t celltext.Text) bool { return celltext.IsMissing(t.Text) }); i >= 0 {
		return c.errNoTarget(texts[i].First.Row)
	}
	if err := c.tally.CheckNames(); err != nil {
		return inRecord(errValue("the field %.60q: %v", c.name, err), err.Row)
	}
	if len(texts) > celltext.MaxClasses || c.tally.MostlyDiffers(!c.categorical) {
		return errField(c.name, "has %d different values in %d records, too many for classes; give a number if it is one", len(texts), table.Rows)
	}
	classes, classOf, clash := c.tally.Classes()
	if clash != nil {
		return inRecord(errField(c.name, "has the classes %+.40q and %+.40q, which differ only in %s; spell them alike",
			clash.First.Text, clash.Second.Text, clash.How), clash.Second.First.Row)
	}
	labels := make([]int32, len(c.cells))
	for row, place := range c.cells {
		labels[row] = int32(place)
	}
	if table.Classes, table.Targets = classes, celltext.OneHot(labels, classOf, len(classes)); table.Targets == nil {
		return errField(c.name, "has %d classes in %d records, past the limit of %d one-hot targets", len(classes), table.Rows, celltext.MaxOneHot)
	}
	return nil
}
