package backprop

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/render"
)

// Summary describes the network for a reader: its shape, options, names and scaling, and
// each weight labelled by the units it joins. Inputs are i1, i2 …, hidden units h1, h2 …
// through all layers, outputs o1, o2 …, and b is the bias. Categories, gaps, knots and the cycles of a time
// reach the first layer through slots s1, s2 …. Numbers have all their digits,
// so that the answers can be worked out by hand.
//
// Above 2,000 weights it gives the range of each layer's weights instead, and cuts long
// lists short; [Network.Weights] and [Network.WriteGo] always give everything. The
// layout may change, so do not parse it.
func (n *Network) Summary() string {
	cfg, weights, err := n.snapshot()
	if err != nil {
		return ""
	}
	settled := cfg.settled()
	s := summary{Config: cfg, inputStage: settled.encoder(), weights: cfg.splitWeights(weights), brief: len(weights) > mostListedWeights}
	return render.Paragraphs(s.heading(), s.layerTable(), s.functions(), s.inputPart(), s.tailPart(), s.slotPart(), s.outputPart(), s.classPart(), s.weightPart())
}

const (
	mostListedWeights = 2000
	mostBriefEntries  = 12 // of a list in a brief summary
)

type summary struct {
	Config
	inputStage *prepare.Encoder
	weights    [][]float64 // by layer
	brief      bool
}

// splitWeights cuts weights into those of each layer.
func (c *Config) splitWeights(weights []float64) [][]float64 {
	layers, widths := make([][]float64, c.depth()), c.weightLayers()
	for i := range layers {
		count := countWeights(widths[i:i+2], c.NoBias)
		layers[i], weights = weights[:count], weights[count:]
	}
	return layers
}

// shape returns the layers' sizes, such as "4-2-1".
func (c *Config) shape() string {
	return render.Abridged(len(c.Layers), "-", func(i int) string { return strconv.Itoa(c.Layers[i]) })
}

func (s *summary) heading() string {
	biases := "with biases"
	if s.NoBias {
		biases = "no biases"
	}
	return fmt.Sprintf("Network %s, weights: %d\nOptions: %v loss, learning rate %.6g, %s, float%d, seed %d",
		s.shape(), s.weightCount(), s.Loss, s.LearningRate, biases, s.floatBits(), s.Seed)
}

// unit names unit j of the layer that Layers[level] counts.
func (s *summary) unit(level, j int) string {
	switch level {
	case 0:
		return "i" + strconv.Itoa(j+1)
	case s.depth():
		return "o" + strconv.Itoa(j+1)
	}
	for _, units := range s.Layers[1:level] {
		j += units
	}
	return "h" + strconv.Itoa(j+1)
}

// list formats a table of n rows, or of the first few if the summary is brief.
func (s *summary) list(align string, header []string, n int, row func(int) []string) string {
	rows, rest := [][]string{header}, ""
	if s.brief && n > 2*mostBriefEntries {
		n, rest = mostBriefEntries, fmt.Sprintf("\n… and %d more", n-mostBriefEntries)
	}
	for i := range n {
		rows = append(rows, row(i))
	}
	return render.Table(align, rows) + rest
}

func (s *summary) layerTable() string {
	header := []string{"Units", "Activation", "Weights"}
	if s.brief {
		header = append(header, "Least", "Greatest", "Mean size")
	}
	return s.list("llr", header, s.depth(), func(i int) []string {
		units, weights := s.unit(i+1, 0), s.weights[i]
		if last := s.Layers[i+1] - 1; last > 0 {
			units += "-" + s.unit(i+1, last)
		}
		row := []string{units, s.activation(i).String(), strconv.Itoa(len(weights))}
		if !s.brief {
			return row
		}
		size, share := 0.0, 1/float64(len(weights))
		for _, w := range weights {
			size += math.Abs(w) * share
		}
		return append(row, render.Figure(slices.Min(weights)), render.Figure(slices.Max(weights)), render.Figure(size))
	})
}

// functions defines the activations in use.
func (s *summary) functions() string {
	lines := []string{"A unit gives its activation of z = b + Σ weight·source, over the layer before."}
	if s.NoBias {
		lines[0] = strings.Replace(lines[0], "b + ", "", 1)
	}
	for i := range s.depth() {
		a := s.activation(i)
		line := fmt.Sprintf("%v(z) = %s", a, withSlope(a.info().formula, s.Slope))
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

const scalingToLearn = ", until training learns a scaling"

func (s *summary) inputPart() string {
	scale, formula := s.settled().InputScale, "x"
	if scale.steps.Shares {
		formula = "x / Σx"
	}
	if scale.steps.Scales != nil {
		formula = "(" + formula + " - offset) / scale"
	}
	if scale.steps.Tails != nil {
		formula = "tail(" + formula + ")"
	}
	if scale.steps.Clips {
		formula += fmt.Sprintf(", clipped to [%v, %v]", scale.steps.Lo, scale.steps.Hi)
	}
	if s.InputScale == nil {
		formula += scalingToLearn
	}
	return "Inputs, from raw values x: i = " + formula + s.columnTable(0, s.Features, scale)
}

// tailPart lists the knees of the inputs that are numbers.
func (s *summary) tailPart() string {
	tails, numbers := s.inputStage.Scale.Tails, s.numberInputs()
	if tails == nil || len(numbers) == 0 {
		return ""
	}
	return "tail(v) = v between the knees. An excess e beyond one becomes width·log(1 + e/width); width 0 clips.\n" +
		s.list("lr", []string{"Unit", "Low knee", "High knee", "Width"}, len(numbers), func(i int) []string {
			t := tails[numbers[i]]
			return []string{s.unit(0, numbers[i]), render.Exact(t.Lo, false), render.Exact(t.Hi, false), render.Exact(t.Width, false)}
		})
}

// numberInputs returns the inputs that have weights of their own, unlike categories.
func (s *summary) numberInputs() (inputs []int) {
	for j, f := range s.inputStage.Fields {
		if f.Dense >= 0 {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

func slotName(slot int) string { return "s" + strconv.Itoa(slot+1) }

// slotPart says what each slot stands for.
func (s *summary) slotPart() string {
	e := s.inputStage
	if e.Slots == 0 {
		return ""
	}
	text := "A slot is a source that is 1 for what it stands for, and otherwise 0. A gap makes its input 0.\n"
	if e.Scale.HasKnots() {
		text += "An input between two knots shares the 1 between them linearly; beyond them the nearest has it.\n"
	}
	if e.Cycles != nil {
		text += fmt.Sprintf("Times are Unix seconds, in UTC. The season of x is floor(x / %d) modulo 24.\n", prepare.Cycles[prepare.Seasons].Seconds)
	}
	j := 0
	return text + s.list("l", []string{"Slot", "Input", "Stands for"}, e.Slots, func(slot int) []string {
		if slot >= e.Fields[len(e.Fields)-1].EndSlot {
			return s.differenceRow(slot)
		}
		for slot >= e.Fields[j].EndSlot {
			j++
		}
		var meaning string
		switch f := &e.Fields[j]; {
		case slot == f.GapSlot:
			meaning = "a gap"
		case f.Dense < 0 && slot >= f.OtherSlot && f.Hashed > 1:
			meaning = fmt.Sprintf("any other category whose number modulo %d is %d", f.Hashed, slot-f.OtherSlot)
		case slot == f.OtherSlot:
			meaning = "any other category"
		case f.Dense < 0:
			meaning = "category " + render.Name(s.Columns[j].Categories[slot-f.FirstSlot])
		case slot >= f.FirstSlot+len(f.Knots):
			meaning = describeStep(f.Cycles, slot)
		default:
			meaning = "the knot at " + render.Exact(f.Knots[slot-f.FirstSlot], false)
		}
		return []string{slotName(slot), s.unit(0, j), meaning}
	})
}

// differenceRow says what a slot of a difference stands for.
func (s *summary) differenceRow(slot int) []string {
	all := s.inputStage.Differences
	d := all[slices.IndexFunc(all, func(d prepare.DifferenceField) bool { return slot < d.Slots.To })]
	input := fmt.Sprintf("raw %s - %s·raw %s", s.unit(0, d.A), render.Exact(d.Ratio, false), s.unit(0, d.B))
	return []string{slotName(slot), input, "the knot at " + render.Exact(d.Knots[slot-d.Slots.From], false)}
}

// describeStep says what a slot of some cycles stands for.
func describeStep(cycles []prepare.FieldCycle, slot int) string {
	c := cycles[slices.IndexFunc(cycles, func(c prepare.FieldCycle) bool { return slot < c.Slots.To })]
	step := slot - c.Slots.From
	switch c.Kind {
	case prepare.Hours:
		return fmt.Sprintf("the hour from %02d:00", step)
	case prepare.Weekdays:
		return time.Unix(int64(step)*c.Seconds, 0).UTC().Weekday().String()
	}
	return fmt.Sprint("season ", step)
}

// sources names what each of a unit's weights comes from, given the level before it.
func (s *summary) sources(level int) (names []string) {
	if !s.NoBias {
		names = append(names, "b")
	}
	if level > 0 {
		for j := range s.Layers[level] {
			names = append(names, s.unit(level, j))
		}
		return names
	}
	for _, j := range s.numberInputs() {
		names = append(names, s.unit(0, j))
	}
	for slot := range s.inputStage.Slots {
		names = append(names, slotName(slot))
	}
	return names
}

func (s *summary) outputPart() string {
	scale, formula := s.settled().TargetScale, "o"
	if scale.steps.Scales != nil {
		formula = "o·scale + offset"
	}
	if scale.steps.NotNegative {
		formula = "max(" + formula + ", 0)"
	}
	if scale.steps.Clips {
		formula += fmt.Sprintf("; training clips scaled targets to [%v, %v]", scale.steps.Lo, scale.steps.Hi)
	}
	if s.TargetScale == nil && s.scalesTargets() {
		formula += scalingToLearn
	}
	return "Answers: y = " + formula + s.columnTable(s.depth(), s.outputNames(), scale)
}

// outputNames returns Classes if they name the outputs one for one, or else nil.
func (c *Config) outputNames() []string {
	if len(c.Codes) > 0 || len(c.Classes) != c.outputs() {
		return nil
	}
	return c.Classes
}

// columnTable lists, on new lines, any names and scaling of the inputs or outputs.
func (s *summary) columnTable(level int, names []string, scale *Normalizer) string {
	header, align := []string{"Unit"}, "l"
	if len(names) > 0 {
		header, align = append(header, "Name"), "ll"
	}
	if scale.steps.Scales != nil {
		header = append(header, "Offset", "Scale")
	}
	if len(header) == 1 {
		return ""
	}
	return "\n" + s.list(align+"r", header, s.Layers[level], func(j int) []string {
		row := []string{s.unit(level, j)}
		if len(names) > 0 {
			row = append(row, render.Name(names[j]))
		}
		if scale.steps.Scales != nil && (level > 0 || s.inputStage.Fields[j].Dense >= 0) {
			row = append(row, render.Exact(scale.steps.Offsets[j], false), render.Exact(scale.steps.Scales[j], false))
		}
		return row
	})
}

// classPart explains classes that have no output of their own.
func (s *summary) classPart() string {
	switch {
	case len(s.Classes) == 0 || s.outputNames() != nil:
		return ""
	case s.isBinary():
		return fmt.Sprintf("The class is %s if y is above 0.5, and otherwise %s.", render.Name(s.Classes[1]), render.Name(s.Classes[0]))
	}
	codes := summary{brief: s.brief || len(s.Classes)*s.outputs() > mostListedWeights}
	return "The class is the one whose code is nearest to y.\n" + codes.list("l", []string{"Class", "Code"}, len(s.Classes), func(i int) []string {
		code := s.Codes[s.Classes[i]]
		text := strings.Trim(fmt.Sprint(code), "[]")
		if codes.brief {
			text = render.Abridged(len(code), " ", func(j int) string { return render.Exact(code[j], false) })
		}
		return []string{render.Name(s.Classes[i]), text}
	})
}

// weightPart lists the weights. Each unit starts a line.
func (s *summary) weightPart() string {
	if s.brief {
		return "The weights are too many to list; Weights and WriteGo give them all."
	}
	var units [][]string // a label and a value for each weight
	var widest [2]int
	for level, weights := range s.weights {
		sources := s.sources(level)
		for j := range s.Layers[level+1] {
			var cells []string
			for k, w := range weights[j*len(sources):][:len(sources)] {
				label, value := sources[k]+"->"+s.unit(level+1, j), render.Exact(w, s.Float32)
				cells, widest = append(cells, label, value), [2]int{max(widest[0], len(label)), max(widest[1], len(value))}
			}
			units = append(units, cells)
		}
	}
	perLine := render.LineWidth / (widest[0] + widest[1] + 4)
	var rows [][]string
	for _, cells := range units {
		rows = slices.AppendSeq(rows, slices.Chunk(cells, 2*perLine))
	}
	return "Weights:\n" + render.Table(strings.Repeat("rl", perLine), rows)
}

// floatBits returns the size of a weight.
func (c *Config) floatBits() int {
	if c.Float32 {
		return 32
	}
	return 64
}
