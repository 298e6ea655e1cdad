package backprop

import (
	"fmt"
	"io"
	"strconv"

	"github.com/backprop/backprop/internal/gocode"
)

// WriteGo writes the network's explicit formula: a Go source file of package pkg that
// imports only math. For a 4-2-1 network named "Predict" it declares
//
//	func Predict(input [4]float64) (output [1]float64, ok bool)
//
// Like [Network.Query], that function takes and gives raw units. It reports false for an
// input that is not finite, that has no shares, or that overflows. It computes in
// float64, so it agrees with Query to about 1e-12, or to float32's rounding for a
// Float32 network. The file's other names end in name, so several may share a package.
//
// If an input holds categories, the file also declares its own [Category]:
//
//	func CategoryOfPredict(value string) float64
//
// WriteGo returns [ErrValue] if pkg or name is no identifier that Go allows there.
func (n *Network) WriteGo(w io.Writer, pkg, name string) error {
	if err := gocode.CheckNames(pkg, name); err != nil {
		return errorf(ErrValue, "%v", err)
	}
	cfg, weights, err := n.snapshot()
	if err != nil {
		return err
	}
	cfg = cfg.settled()
	f := gocode.Function{
		Package: pkg, Name: name, Doc: cfg.goDoc(name),
		Inputs: cfg.encoder(), Target: cfg.TargetScale.steps, NoBias: cfg.NoBias, Float32: cfg.Float32,
	}
	for _, column := range cfg.Columns {
		f.Categories = append(f.Categories, column.Categories)
	}
	for i, weights := range cfg.splitWeights(weights) {
		a := cfg.activation(i).info()
		f.Layers = append(f.Layers, gocode.Layer{
			Units: cfg.Layers[i+1], Weights: weights, Activation: a.name, Code: withSlope(a.goCode, cfg.Slope), WholeLayer: a.wholeLayer,
		})
	}
	if err := gocode.Write(w, f); err != nil {
		return fmt.Errorf("backprop: writing the formula: %w", err)
	}
	return nil
}

// goDoc returns the lines of the function's comment. Quoting keeps each name on its line.
func (c *Config) goDoc(name string) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	heading := func(text string) { lines = append(lines, "", text, "") }
	add("%s is a neural network of shape %s. It takes and gives raw units.", name, c.shape())
	add("If it has no finite answer for the input, ok is false.")
	if len(c.Features)+len(c.Columns) > 0 {
		heading("The inputs are:")
		for j := range c.inputs() {
			line := fmt.Sprintf("\tinput[%d]", j)
			if len(c.Features) > 0 {
				line += " " + strconv.Quote(c.Features[j])
			}
			column := columnAt(c.Columns, j)
			if column.isCategorical() {
				line += " from " + gocode.CategoryFunction(name)
			}
			if column.Time {
				line += " in Unix seconds"
			}
			if column.Optional {
				line += " (NaN for a gap)"
			}
			lines = append(lines, line)
		}
	}
	if names := c.outputNames(); len(names) > 0 {
		heading("The outputs are:")
		for j, name := range names {
			add("\toutput[%d] %q", j, name)
		}
	}
	switch {
	case len(c.Codes) > 0:
		heading("The class is the one whose code is nearest to the output:")
		for _, class := range c.Classes {
			add("\t%v %q", c.Codes[class], class)
		}
	case c.isBinary() && len(c.Classes) == 2:
		heading("The classes are:")
		add("\toutput[0] <= 0.5 %q", c.Classes[0])
		add("\toutput[0] > 0.5 %q", c.Classes[1])
	}
	return lines
}
