package backprop

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/render"
)

func TestSummaryHoldsEveryWeightAndScaleExactly(t *testing.T) {
	r, labelled := seeded(1), regexp.MustCompile(`(\w+->\w+) +(\S+)`)
	for range 100 {
		net := must(New(dressedConfig(r, 12)))
		cfg, weights, text := net.Config(), net.Weights(), net.Summary()
		wantTidyText(t, text, 600, render.LineWidth, fmt.Sprint("weights: ", len(weights)), cfg.Loss.String(), cfg.Output.String()+"(z) =")

		var labels, sources []string
		hidden := 0
		for level, count := range cfg.Layers {
			var units []string
			for j := range count {
				unit := fmt.Sprint("i", j+1)
				if level == cfg.depth() {
					unit = fmt.Sprint("o", j+1)
				} else if level > 0 {
					hidden++
					unit = fmt.Sprint("h", hidden)
				}
				for _, source := range sources {
					labels = append(labels, source+"->"+unit)
				}
				units = append(units, unit)
			}
			if sources = units; !cfg.NoBias {
				sources = slices.Insert(units, 0, "b")
			}
		}
		found := labelled.FindAllStringSubmatch(text, -1)
		if len(found) != len(weights) {
			t.Fatalf("%d of %d weights in:\n%s", len(found), len(weights), text)
		}
		for i, match := range found {
			if match[1] != labels[i] || must(strconv.ParseFloat(match[2], cfg.floatBits())) != weights[i] {
				t.Fatalf("got %q, want %s %v", match[0], labels[i], weights[i])
			}
		}
		for _, scale := range []*Normalizer{cfg.InputScale, cfg.TargetScale} {
			for j, offset := range scale.Offsets() {
				wantTidyText(t, text, 600, render.LineWidth, fmt.Sprint(offset, scale.steps.Scales[j]))
			}
		}
	}
}

func TestSummaryExplainsScalingAndClasses(t *testing.T) {
	wantTidyText(t, everyFieldNetwork(true).Summary(), 80, render.LineWidth,
		"no biases, float32", "z = Σ weight", "max(z, 0.3·z)", "i = (x / Σx - offset) / scale, clipped to [-1.5, 2]",
		`i3 "two\nlines" 0.125 0.1`, "y = o·scale + offset", "温度 0 25")
	wantTidyText(t, must(New(Config{Layers: []int{1, 1}, Classes: []string{"no", "yes"}})).Summary(), 30, render.LineWidth,
		"i = x, until training", "The class is yes if y is above 0.5, and otherwise no.")
	if text := new(Network).Summary(); text != "" {
		t.Errorf("a zero network is summed up as %q", text)
	}
}

func TestSummaryOfLargeNetworksIsShort(t *testing.T) {
	names := trickyNameList(500)
	names[0] = strings.Repeat("long", 1000)
	for _, cfg := range []Config{
		{Layers: []int{500, 64, 500}, Features: names, Classes: names},
		{Layers: []int{3, 500}, Codes: OneHot(names, 1, 0)},
		{Layers: slices.Repeat([]int{2}, maxLayers)},
	} {
		net := must(New(cfg))
		weights := slices.Repeat([]float64{0.25}, len(net.Weights()))
		weights[0] = -0.25
		noError(t, net.SetWeights(weights))
		if len(weights) > mostListedWeights {
			wantTidyText(t, net.Summary(), 60, render.LineWidth, "-0.25 0.25 0.25", "more", "too many to list")
		} else {
			wantTidyText(t, net.Summary(), 550, render.LineWidth, "… and 488 more", "i3->o500 0.25")
		}
	}
}

// wantTidyText fails if text could steer a terminal, is too big, or lacks a phrase. In a
// phrase, one space stands for any run of white space.
func wantTidyText(t *testing.T, text string, mostLines, mostWidth int, phrases ...string) {
	t.Helper()
	lines := strings.Split(text, "\n")
	if len(lines) > mostLines || !utf8.ValidString(text) {
		t.Fatalf("%d lines, or not UTF-8:\n%s", len(lines), text)
	}
	for _, line := range lines {
		if render.Width(line) > mostWidth || strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("untidy line %q", line)
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Fatalf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestSummaryExplainsTailsAndSlots(t *testing.T) {
	scale := must(normalizerForm{
		Offsets: []float64{0, 70, 5}, Scales: []float64{1, 30, 2}, Tails: [][]float64{{0, 0, 0}, {-2, 3, 0.5}, {-4, 4, 1}}, Knots: [][]float64{nil, {-1, 0.25}, nil},
	}.normalizer())
	net := must(New(Config{
		Layers: []int{3, 1}, InputScale: scale, Features: []string{"town", "area", "age"},
		Columns: []Column{{Categories: []string{"a gap", "\x1b[2J"}, Optional: true}, {}, {Optional: true}},
	}))
	noError(t, net.SetWeights([]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}))
	wantTidyText(t, net.Summary(), 50, render.LineWidth, "i = tail((x - offset) / scale)", "i1 town i2 area 70 30", "Width i2 -2 3 0.5 i3 -4 4 1",
		`s1 i1 category a gap s2 i1 category "\x1b[2J" s3 i1 any other category s4 i1 a gap s5 i2 the knot at -1 s6 i2 the knot at 0.25 s7 i3 a gap`,
		"b->o1 0 i2->o1 1 i3->o1 2 s1->o1 3", "s7->o1 9")
	scale.steps.Differences = []prepare.Difference{{A: 2, B: 1, Ratio: 0.5, Knots: []float64{-3, 4}}}
	wantTidyText(t, must(New(Config{Layers: []int{3, 1}, InputScale: scale})).Summary(), 50, render.LineWidth, "s4 raw i3 - 0.5·raw i2 the knot at 4")
	r := seeded(1)
	for range 50 {
		net := encodedNetwork(r, 8)
		if text := net.Summary(); strings.Count(text, "->") != len(net.Weights()) {
			t.Fatalf("want %d weights in:\n%s", len(net.Weights()), text)
		}
	}
}
