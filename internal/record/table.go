package record

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// maxCells bounds a table, which for maps that share few keys is far larger than they are.
const maxCells = 1 << 28

// A column gathers the values of one field.
type column struct {
	tabulate.Column
	isGroup bool
	kind    kind // the last in the list of kinds that any value had
}

// A gatherer holds the columns of the records so far.
type gatherer struct {
	rows    int // in the end
	columns []*column
	byName  map[string]*column
	plans   map[reflect.Type][]fieldColumn
	hasMaps bool
}

type fieldColumn struct {
	field  *structField
	column *column
}

// Table returns so many records as a table. Every field that is no target is an input.
// Its error is an [*Error].
func Table(rows int, at func(row int) any, targets []string) (tabulate.Table, error) {
	g := gatherer{rows: rows, byName: map[string]*column{}, plans: map[reflect.Type][]fieldColumn{}}
	for row := range rows {
		if err := g.add(row, at(row)); err != nil {
			return tabulate.Table{}, &Error{err.(*Error).Mismatch, fmt.Sprintf("%v (in record %d)", err, row)}
		}
	}
	plan, err := g.plan(targets)
	if err != nil {
		return tabulate.Table{}, err
	}
	table, problems := tabulate.Build(plan)
	var complaints []tabulate.Complaint
	for _, p := range problems {
		text := fmt.Sprintf("the field %.60q: %s; %s (in record %d)", p.Column.Name, p.Message, advice[p.Cause], p.Row)
		complaints = append(complaints, tabulate.Complaint{Name: p.Column.Name, Text: text})
	}
	switch {
	case complaints != nil:
		return table, errValue("%s", tabulate.Join(complaints))
	case table.InputFields == nil:
		return table, errMismatch("no field is left for the inputs, besides the targets and any identifier")
	}
	return table, nil
}

const categoricalAdvice = "correct it, or if the field holds categories give it the tag `backprop:\",categorical\"` in a struct"

var advice = map[tabulate.Cause]string{
	tabulate.StrayWord:     categoricalAdvice,
	tabulate.StrayForm:     categoricalAdvice,
	tabulate.DoubtfulMark:  "give numbers in place of text",
	tabulate.DoubtfulOrder: "give a time.Time, or text such as 2024-12-31",
	tabulate.BadName:       "correct it, or leave the field out",
	tabulate.NoTarget:      "fill it in, or leave the record out",
	tabulate.ClassClash:    "spell them alike",
	tabulate.NotClasses:    "give numbers if it is to be predicted as one",
}

func (g *gatherer) add(row int, record any) error {
	v, err := open(record)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Map {
		g.hasMaps = true
		for name, x := range entries(v) {
			c, err := g.columnFor(&structField{name: name})
			if err == nil {
				err = c.add(row, x)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	plan, err := g.planFor(v.Type())
	for i := 0; err == nil && i < len(plan); i++ {
		err = plan[i].column.add(row, plan[i].field.in(v))
	}
	return err
}

func (g *gatherer) planFor(t reflect.Type) ([]fieldColumn, error) {
	if plan, ok := g.plans[t]; ok {
		return plan, nil
	}
	fields, err := structFields(t)
	plan := make([]fieldColumn, len(fields))
	for i := 0; err == nil && i < len(fields); i++ {
		plan[i].field = &fields[i]
		plan[i].column, err = g.columnFor(&fields[i])
	}
	g.plans[t] = plan
	return plan, err
}

// columnFor returns the column with a field's name. The first such field says what it holds.
func (g *gatherer) columnFor(f *structField) (*column, error) {
	if c := g.byName[f.name]; c != nil {
		return c, nil
	}
	if len(g.columns) >= maxCells/g.rows {
		return nil, errMismatch("%d records of over %d fields pass the limit of %d cells", g.rows, len(g.columns), maxCells)
	}
	c := &column{Name: f.name, IsKept: f.isTagged, isGroup: f.isGroup}
	if f.isCategorical {
		c.Holds = tabulate.Names
	}
	g.byName[f.name], g.columns = c, append(g.columns, c)
	return c, nil
}

func (c *column) add(row int, x value) error {
	switch {
	case x.kind == fault:
		return errField(c.Name, "%s; correct it, or leave it out, which in a struct takes the tag `backprop:\"-\"`", x.text)
	case math.IsInf(x.number, 0):
		return errField(c.Name, "is %v; it must be finite", x.number)
	case x.kind == absent || x.kind == null:
		return nil
	}
	c.padTo(row)
	c.kind = max(c.kind, x.kind)
	if (x.kind == number || x.kind == instant) && c.Holds != tabulate.Names && c.kind < text {
		c.AddNumber(x.number, x.kind == instant)
	} else {
		c.Add(celltext.Trim(x.String()))
	}
	return nil
}

// padTo adds gaps until the column has so many rows.
func (c *column) padTo(rows int) {
	for c.Len() < rows {
		c.AddNumber(math.NaN(), false)
	}
}

// plan gives each column its role.
func (g *gatherer) plan(targets []string) (plan tabulate.Plan, err error) {
	if g.hasMaps { // A map has no order of its own.
		slices.SortFunc(g.columns, func(a, b *column) int { return cmp.Compare(a.Name, b.Name) })
	}
	var names []string
	for _, c := range g.columns {
		c.padTo(g.rows)
		names = append(names, c.Name)
	}
	for i, found := range celltext.Match(targets, names) {
		if len(found) != 1 || g.columns[found[0]].isGroup || slices.Contains(plan.Targets, &g.columns[found[0]].Column) {
			return plan, errMismatch("the target %.60q is no field of the records, or is given twice", targets[i])
		}

		// Digits are classes where the record could have given a number instead.
		c := g.columns[found[0]]
		if c.kind == text && len(targets) == 1 && c.IsWhole() {
			c.Holds = tabulate.Names
		}
		plan.Targets = append(plan.Targets, &c.Column)
	}
	for _, c := range g.columns {
		switch {
		case c.isGroup && plan.Group != nil:
			return plan, errField(c.Name, `has the tag option "group", and so has %.60q; only one field may`, plan.Group.Name)
		case c.isGroup:
			plan.Group = &c.Column
		case !slices.Contains(plan.Targets, &c.Column):
			plan.Inputs = append(plan.Inputs, &c.Column)
		}
	}
	return plan, nil
}
