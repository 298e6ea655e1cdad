package backprop

import (
	"cmp"
	"strconv"

	"github.com/backprop/backprop/internal/celltext"
)

// This file carries how a table was written, its Label and Formats, from the data to the network and
// from there to the readers.

// formatKey returns the key in Formats of a column, whose place counts the inputs and then the targets.
func formatKey(name string, place int) string { return cmp.Or(name, "#"+strconv.Itoa(place+1)) }

// withFormat sets an entry in a map that may be nil.
func withFormat(formats map[string]string, key, format string) map[string]string {
	if formats == nil {
		formats = map[string]string{}
	}
	formats[key] = format
	return formats
}

func checkNotation(owner, label string, formats map[string]string) error {
	if len(formats) > maxUnits {
		return errorf(ErrShape, "%s.Formats has %d entries; the limit is %d", owner, len(formats), maxUnits)
	}
	for name, format := range formats {
		if err := cmp.Or(checkName(owner+".Formats", name), checkName(owner+".Formats", format)); err != nil {
			return err
		}
		if _, ok := celltext.ParseFormat(format); !ok {
			return errorf(ErrValue, `%s.Formats gives %.60q the unknown format %.60q; use one such as "1,234.5 kg" or "day-first"`, owner, name, format)
		}
	}
	return checkName(owner+".Label", label)
}

// nameAt returns name j of a list that may be empty.
func nameAt(names []string, j int) string {
	if len(names) == 0 {
		return ""
	}
	return names[j]
}

// format returns how a column of c was written. Its place counts the inputs and then the outputs.
func (c *Config) format(name string, place int) celltext.Format {
	if len(c.Formats) == 0 {
		return celltext.Format{}
	}
	format, _ := celltext.ParseFormat(cmp.Or(c.Formats[name], c.Formats[formatKey("", place)]))
	return format
}

// textInputs describes the inputs to the readers of files and records.
func (c *Config) textInputs() []celltext.Input {
	inputs := make([]celltext.Input, c.inputs())
	for j := range inputs {
		name, column := nameAt(c.Features, j), columnAt(c.Columns, j)
		inputs[j] = celltext.Input{Name: name, Known: celltext.NewKnown(column.Categories), Format: c.format(name, j), Optional: column.Optional}
		if inputs[j].Known == nil && column.isCategorical() {
			inputs[j].Known = celltext.Unlisted()
		}
	}
	return inputs
}

// textOutputs describes the outputs as columns of numbers.
func (c *Config) textOutputs() []celltext.Input {
	outputs := make([]celltext.Input, c.outputs())
	for j := range outputs {
		name := nameAt(c.outputNames(), j)
		outputs[j] = celltext.Input{Name: name, Format: c.format(name, c.inputs()+j)}
	}
	return outputs
}

// eachFormat visits those inputs and outputs of c that have a format in d.
func (c *Config) eachFormat(d Dataset, visit func(name string, place int, format string)) {
	if len(d.Formats) == 0 {
		return
	}
	visitSome := func(ours, theirs []string, first, count int) {
		index := celltext.NewNames(theirs)
		for j := range count {
			name, theirName := nameAt(ours, j), ""
			if found := index.Find(name); found != nil {
				theirName = theirs[found[0]]
			} else if name == "" && j < len(theirs) {
				theirName = theirs[j]
			}
			if format, ok := d.Formats[formatKey(theirName, first+j)]; ok {
				visit(name, first+j, format)
			}
		}
	}
	visitSome(c.Features, d.Features, 0, c.inputs())
	visitSome(c.outputNames(), d.Classes, c.inputs(), c.outputs())
}

// adoptNotation gives c the Label and the Formats of d where it has none. Those that it has stay, since
// callers already write their records so.
func (c *Config) adoptNotation(d Dataset) {
	c.Label = cmp.Or(c.Label, d.Label)
	c.eachFormat(d, func(name string, place int, format string) {
		if c.format(name, place).IsPlain() {
			c.Formats = withFormat(c.Formats, formatKey(name, place), format)
		}
	})
}

// matchUnits refuses data that has a column in another unit than the network's.
func (c *Config) matchUnits(d Dataset) (err error) {
	c.eachFormat(d, func(name string, place int, format string) {
		ours := c.format(name, place).Unit
		theirs, _ := celltext.ParseFormat(format)
		if err == nil && ours != "" && theirs.Unit != "" && !celltext.SameUnit(ours, theirs.Unit) {
			err = errorf(ErrShape, "%.60q is in %q in the data, but in %q in the network; convert it, and correct Dataset.Formats",
				formatKey(name, place), theirs.Unit, ours)
		}
	})
	return err
}
