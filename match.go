package backprop

import (
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/engine"
)

// lineUp checks d and matches its columns to the network's. Only once the scaling is
// known can Use make the samples ready.
func (c *Config) lineUp(d Dataset) (s *engine.Samples, err error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	s = &engine.Samples{Inputs: d.Inputs.table(), Targets: d.Targets.table(), RowWeights: d.RowWeights, Rows: d.rowsInUse()}
	s.Inputs.Columns, s.Targets.Columns = c.inputs(), c.outputs()
	if s.Inputs.Arrange, err = c.matchFeatures(d); err != nil {
		return nil, err
	}
	if err := c.matchColumns(d); err != nil {
		return nil, err
	}
	if s.Targets.Arrange, err = c.matchClasses(d); err != nil {
		return nil, err
	}
	if err := c.matchUnits(d); err != nil {
		return nil, err
	}
	return s, c.checkUnused(s)
}

// samples is lineUp and then use of all rows, for a model whose scaling is final. cfg is its
// configuration, perhaps with more names. A gap that d declares is filled as Row fills it.
func (m *model) samples(cfg *Config, d Dataset) (*engine.Samples, error) {
	s, err := cfg.lineUp(d)
	if err != nil {
		return nil, err
	}
	columns, _ := cfg.arrangeColumns(d) // lineUp has met any error
	standIns := map[int]float64{}
	for j, column := range columns {
		if standIn, err := m.gap(j); err == nil && column.Optional && !math.IsNaN(standIn) {
			standIns[j] = standIn
		}
	}
	if len(standIns) > 0 {
		s.Inputs = s.Inputs.Filling(standIns)
	}
	return s.Use(cfg.spec(), s.Rows), nil
}

// adoptNames gives c the names of d where it has none.
func (c *Config) adoptNames(d Dataset) {
	if len(c.Features) == 0 && len(d.Features) == c.inputs() {
		c.Features = slices.Clone(d.Features)
	}
	if n := len(d.Classes); len(c.Classes) == 0 && (n == c.outputs() || n == 2 && c.isBinary()) {
		c.Classes = slices.Clone(d.Classes)
		if n == 1 && c.isBinary() && d.Targets != nil && isOneHot(d.Targets) {
			c.Classes = []string{"", d.Classes[0]} // one class so far; later data may name the other
		}
	}
	if c.isBinary() && len(c.Classes) == 2 && c.Classes[0] == "" {
		if other := slices.IndexFunc(d.Classes, func(name string) bool { return name != c.Classes[1] }); other >= 0 {
			c.Classes = []string{d.Classes[other], c.Classes[1]}
		}
	}
}

// Matching gives the function that turns a row of a data set into a row for the
// network. It is nil where the columns already agree.
type arrangement = func(dst, row []float64)

func (c *Config) matchFeatures(d Dataset) (arrangement, error) {
	if len(c.Features) == 0 || len(d.Features) == 0 {
		if d.Inputs.cols != c.inputs() {
			return nil, errorf(ErrShape, "the data has %d input columns, but the network has %d inputs", d.Inputs.cols, c.inputs())
		}
		return nil, nil
	}
	places, err := placeNames("feature", respell(d.Features, c.Features), c.Features, false)
	if err != nil {
		return nil, err
	}
	return scatter(places, c.inputs()), nil
}

// arrangeColumns returns the Columns of d in the order of c's inputs, or nil if it has none.
func (c *Config) arrangeColumns(d Dataset) ([]Column, error) {
	arrange, err := c.matchFeatures(d)
	if err != nil || arrange == nil || len(d.Columns) == 0 {
		return d.Columns, err
	}
	places, sources := make([]float64, c.inputs()), make([]float64, c.inputs())
	for j := range places {
		places[j] = float64(j)
	}
	arrange(sources, places)
	columns := make([]Column, c.inputs())
	for j, source := range sources {
		columns[j] = d.Columns[int(source)]
	}
	return columns, nil
}

// matchColumns refuses categories where the network takes numbers. Their cells would pass
// for huge ones. The opposite mistake shows in the cells.
func (c *Config) matchColumns(d Dataset) error {
	columns, err := c.arrangeColumns(d)
	for j := 0; err == nil && j < len(columns); j++ {
		if columns[j].isCategorical() && !columnAt(c.Columns, j).isCategorical() {
			return errorf(ErrShape, "%s holds categories such as %.40q in the data, but numbers in the network; read the data with Network.ReadCSV, or fit a new network",
				describeInput(j, c.Features), columns[j].example())
		}
	}
	return err
}

func (c *Config) matchClasses(d Dataset) (arrangement, error) {
	if len(d.Classes) == 0 && len(c.Codes) == d.Targets.cols && len(c.Codes) != c.outputs() {
		d.Classes = c.Classes // these can only be a column per class
	}
	named := len(c.Classes) > 0 && len(d.Classes) > 0
	switch {
	case named && len(c.Codes) > 0:
		return c.matchCodes(d)
	case c.isBinary() && (d.Targets.cols == 2 || named && len(c.Classes)+len(d.Classes) > 2):
		return c.matchBinary(d, named)
	case named && d.sharesOneColumn():
		places, err := placeNames("class", d.Classes, c.Classes, true)
		return func(dst, row []float64) {
			clear(dst)
			dst[places[0]], dst[places[1]] = 1-row[0], row[0]
		}, err
	case named:
		mayLack := len(d.Classes) < len(c.Classes) && (c.Output.isSoftmax() || isOneHot(d.Targets))
		if c.Label == "" && d.Label == "" && c.scalesTargets() {
			d.Classes = respell(d.Classes, c.Classes)
		}
		places, err := placeNames("class or target", d.Classes, c.Classes, mayLack)
		return scatter(places, c.outputs()), err
	case d.Targets.cols != c.outputs():
		return nil, errorf(ErrShape, "the data has %d target columns, but the network has %d outputs", d.Targets.cols, c.outputs())
	}
	return nil, nil
}

// matchBinary finds the share of the positive class for one Sigmoid output.
func (c *Config) matchBinary(d Dataset, named bool) (arrangement, error) {
	positive := 1 // among the data's classes
	if named {
		places, err := placeNames("class", d.Classes, c.Classes, true)
		if err != nil {
			return nil, err
		}
		positive = slices.Index(places, 1)
	}
	switch {
	case d.Targets.cols == 2:
		for i := range d.Targets.rows {
			const slack = 1e-6
			if row := d.Targets.Row(i); !(row[0]+row[1] > 1-slack && row[0]+row[1] < 1+slack) {
				return nil, errorf(ErrValue, "the targets of row %d are %v and %v; for one Sigmoid output to serve two columns, they must sum to 1", i, row[0], row[1])
			}
		}
		return func(dst, row []float64) { dst[0] = row[positive] }, nil
	case positive == len(d.Classes)-1:
		return nil, nil
	}
	return func(dst, row []float64) { dst[0] = 1 - row[0] }, nil
}

// matchCodes gives each row the code of its class.
func (c *Config) matchCodes(d Dataset) (arrangement, error) {
	if _, err := placeNames("class", d.Classes, c.Classes, true); err != nil {
		return nil, err
	}
	if err := d.Targets.checkFinite("target"); err != nil {
		return nil, err
	}
	codes := make([][]float64, len(d.Classes))
	for j, class := range d.Classes {
		codes[j] = c.Codes[class]
	}
	for i := range d.Targets.rows {
		if _, ok := d.classOf(d.Targets.Row(i)); !ok {
			return nil, errorf(ErrValue, "the targets of row %d pick no single class, so the row has no code", i)
		}
	}
	return func(dst, row []float64) {
		class, _ := d.classOf(row)
		copy(dst, codes[class])
	}, nil
}

// classOf returns the class that a row of d's targets picks, and whether it picks one.
func (d *Dataset) classOf(row []float64) (class int, ok bool) {
	if d.sharesOneColumn() {
		return binaryClass(row[0]), row[0] >= 0 && row[0] <= 1 && row[0] != 0.5
	}
	class = largest(row)
	return class, row[class] > 0 && !slices.Contains(row[class+1:], row[class])
}

// respell returns the names of a data set's columns as the network spells them: annual_income for AnnualIncome.
func respell(data, network []string) []string {
	if slices.Equal(data, network) {
		return data
	}
	data = slices.Clone(data)
	for i, found := range celltext.Match(network, data) {
		if len(found) == 1 {
			data[found[0]] = network[i]
		}
	}
	return data
}

// placeNames returns the index among the network's names of each of the data's.
func placeNames(what string, data, network []string, mayLack bool) ([]int, error) {
	index := make(map[string]int, len(network))
	for i, name := range network {
		index[name] = i
	}
	places := make([]int, len(data))
	for j, name := range data {
		var ok bool
		if places[j], ok = index[name]; !ok {
			return nil, errorf(ErrShape, "the data has the %s %q, which is not among the network's: %s", what, name, someNames(network))
		}
		delete(index, name)
	}
	for _, name := range network {
		if _, lacking := index[name]; lacking && !mayLack {
			return nil, errorf(ErrShape, "the network has the %s %q, which is not among the data's: %s", what, name, someNames(data))
		}
	}
	return places, nil
}

// scatter moves column j to places[j], and zeroes the other columns.
func scatter(places []int, cols int) arrangement {
	if len(places) == cols && slices.IsSorted(places) {
		return nil
	}
	return func(dst, row []float64) {
		clear(dst)
		for j, place := range places {
			dst[place] = row[j]
		}
	}
}

// isOneHot reports whether every row holds one 1 and otherwise zeros.
func isOneHot(m *Matrix) bool {
	for i := range m.rows {
		ones := 0
		for _, v := range m.Row(i) {
			if v == 1 {
				ones++
			} else if v != 0 {
				return false
			}
		}
		if ones != 1 {
			return false
		}
	}
	return true
}

// someNames quotes the first few names, for a message.
func someNames(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}
