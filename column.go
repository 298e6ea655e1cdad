package backprop

import (
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/prepare"
)

// A Column says what an input holds, where that is more than plain numbers.
type Column struct {
	// Categories, if not empty, makes this a column of categories and lists its
	// values. A cell holds [Category] of a value, which need not be in the list.
	Categories []string

	// Optional lets NaN stand for a missing value, which is otherwise an error.
	Optional bool

	// Time says that the numbers are Unix seconds. The network then learns from the hour, the
	// weekday and the season, all in UTC, as well as from the trend. It takes up each of those
	// once the rows span one and a half of its periods.
	Time bool

	// Hashed is how many rows of weights the values that are not in Categories share:
	// each takes the row that is its number modulo Hashed. If it is above zero this is
	// a column of categories, and the list may be empty. Give some ten times as many
	// as there are values.
	//
	// With zero they share one row, until [Network.Train] meets one of them. It then
	// makes room itself, and more as it meets more, which adds to the weights.
	Hashed int
}

// Category returns the number that stands for value in a column of categories. It
// depends only on the text, and is the same in every file, process and release: 2⁵²
// plus the low 52 bits of the 64-bit FNV-1a hash of the bytes. So it needs all the
// digits of a float64, and no small code such as 0, 1 or 2 is a category.
//
// Case and spaces count here. [Network.Row] also knows stray spellings.
func Category(value string) float64 { return category.Number(value) }

// hugeNumber is far below any result of Category, and far above what most columns hold.
const hugeNumber = 1 << 44

func (c Column) isCategorical() bool { return len(c.Categories) > 0 || c.Hashed > 0 }

// example returns one of a column's categories, for a message.
func (c Column) example() string {
	if len(c.Categories) == 0 {
		return "name"
	}
	return c.Categories[0]
}

func (c Column) isSpecial() bool { return c.Optional || c.Time || c.isCategorical() }

// accepts reports whether a cell of the column may hold v.
func (c Column) accepts(v float64) bool {
	switch {
	case math.IsNaN(v):
		return c.Optional
	case c.isCategorical():
		return category.IsCategory(v)
	}
	return isFinite(v)
}

// columnAt returns column j of a list that may be empty.
func columnAt(columns []Column, j int) Column {
	if len(columns) == 0 {
		return Column{}
	}
	return columns[j]
}

// checkCells names the first input that its column does not accept. The columns and
// the features may each be empty.
func checkCells(row []float64, columns []Column, features []string) error {
	for j, v := range row {
		column := columnAt(columns, j)
		if column.accepts(v) {
			continue
		}
		advice := "it must be finite"
		switch {
		case math.IsNaN(v):
			advice += ", unless its Column is Optional"
		case column.isCategorical():
			advice = fmt.Sprintf("the column holds categories, so give Category(%.40q) or the like", column.example())
		}
		return errorf(ErrValue, "%s is %v; %s", describeInput(j, features), v, advice)
	}
	return nil
}

// describeInput names input j in a message.
func describeInput(j int, features []string) string {
	if j < len(features) {
		return fmt.Sprintf("input %d (%.60q)", j, features[j])
	}
	return fmt.Sprint("input ", j)
}

// checkColumns refuses a list that does not suit so many inputs, and categories that
// could not be told apart or saved.
func checkColumns(field string, columns []Column, inputs int) error {
	if len(columns) != 0 && len(columns) != inputs {
		return errorf(ErrShape, "%s has %d entries for %d inputs; give one for each, or none", field, len(columns), inputs)
	}
	hashed := 0
	for j, column := range columns {
		if column.Hashed < 0 || column.Hashed > maxUnits-hashed {
			return errorf(ErrShape, "%s[%d].Hashed is %d; it must not be negative, and all columns together may have %d", field, j, column.Hashed, maxUnits)
		}
		hashed += column.Hashed
		if !column.isCategorical() {
			continue
		}
		if column.Time {
			return errorf(ErrValue, "%s[%d] has both Time and categories; choose one", field, j)
		}
		list := fmt.Sprintf("%s[%d].Categories", field, j)
		places := make(map[float64]int, len(column.Categories))
		for place, name := range column.Categories {
			if err := checkName(list, name); err != nil {
				return err
			}
			number := Category(name)
			if earlier, taken := places[number]; taken {
				return errorf(ErrValue, "%s holds %.60q and %.60q, which have the same number; drop or rename one", list, column.Categories[earlier], name)
			}
			places[number] = place
		}
	}
	return nil
}

func cloneColumns(columns []Column) []Column {
	columns = slices.Clone(columns)
	for j := range columns {
		columns[j].Categories = slices.Clone(columns[j].Categories)
	}
	return columns
}

// encodedColumns describes c's Columns to package prepare.
func (c *Config) encodedColumns() []prepare.Column {
	var columns []prepare.Column
	for _, column := range c.Columns {
		encoded := prepare.Column{Hashed: column.Hashed, Optional: column.Optional, Time: column.Time}
		for _, name := range column.Categories {
			encoded.Categories = append(encoded.Categories, Category(name))
		}
		columns = append(columns, encoded)
	}
	return columns
}

// encoder returns what turns a raw row into the inputs of the first layer.
func (c *Config) encoder() *prepare.Encoder {
	return prepare.NewEncoder(c.settled().InputScale.steps, c.encodedColumns(), c.inputs())
}

// weightLayers returns Layers, with the width of an encoded row in place of the raw columns.
func (c *Config) weightLayers() []int {
	if scale := c.InputScale.orZero(); len(c.Columns) == 0 && !scale.HasKnots() {
		return c.Layers
	}
	e := c.encoder()
	return append([]int{e.Dense + e.Slots}, c.Layers[1:]...)
}

// allowsWidth reports whether the network is within the limits if an encoded row is so wide.
func (c *Config) allowsWidth(width int) bool {
	added := int64(width-c.inputs()) * int64(c.Layers[1])
	return width <= maxUnits && countWeights(c.Layers, c.NoBias)+added <= maxWeights
}

// checkEncoding refuses an encoding that is senseless or beyond the limits.
func (c *Config) checkEncoding() error {
	layers := c.weightLayers()
	if !c.allowsWidth(layers[0]) {
		return errorf(ErrShape, "with their categories, the inputs are %d wide and the network has %d weights; the limits are %d and %d, so use fewer categories or units",
			layers[0], countWeights(layers, c.NoBias), maxUnits, maxWeights)
	}
	for _, d := range c.InputScale.orZero().Differences {
		for _, j := range []int{d.A, d.B} {
			if columnAt(c.Columns, j).isCategorical() {
				return errorf(ErrValue, "%s holds categories, but Config.InputScale was learned for numbers there; leave it nil", describeInput(j, c.Features))
			}
		}
	}
	return c.checkShares()
}

func (c *Config) checkShares() error {
	if j := slices.IndexFunc(c.Columns, Column.isSpecial); j >= 0 && c.settled().InputScale.steps.Shares {
		return errorf(ErrValue, "%s holds categories, times or gaps, which have no share of a total; do without shares, or without that column or its gaps", describeInput(j, c.Features))
	}
	return nil
}
