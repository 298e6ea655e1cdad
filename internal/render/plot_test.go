package render

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// history returns so many epochs, with losses from a function of their number. A
// validation loss of zero stands for none.
func history(epochs int, losses func(n float64) (training, validation float64)) (training, validation []Point) {
	for n := 1.0; n <= float64(epochs); n++ {
		a, b := losses(n)
		if training = append(training, Point{n, a}); b != 0 {
			validation = append(validation, Point{n, b})
		}
	}
	return training, validation
}

// drawn checks what every picture must satisfy, and returns its texts and the pixels of
// its curves.
func drawn(t *testing.T, training, validation []Point, note string) (texts []string, curves [][][2]float64) {
	t.Helper()
	svg := LossPlot(training, validation, note)
	var picture struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Texts   []string `xml:"text"`
		Lines   []struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	if err := xml.Unmarshal(svg, &picture); err != nil {
		t.Fatal(err)
	}
	if len(svg) > 50_000 || strings.Contains(string(svg), "NaN") || strings.Contains(string(svg), "Inf") {
		t.Fatalf("too large, or not finite: %.3000s", svg)
	}
	for _, line := range picture.Lines {
		var curve [][2]float64
		for pair := range strings.FieldsSeq(line.Points) {
			var x, y float64
			_, err := fmt.Sscanf(pair, "%g,%g", &x, &y)
			if curve = append(curve, [2]float64{x, y}); err != nil || x < plotLeft || x > plotRight || y < plotTop || y > plotBottom {
				t.Fatalf("%s is outside the plot", pair)
			}
		}
		curves = append(curves, curve)
	}
	return picture.Texts, curves
}

func TestPlotOfAnyHistory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	extremes := []float64{math.NaN(), math.Inf(1), math.MaxFloat64, math.SmallestNonzeroFloat64, -1e-17, 0, 1}
	for _, losses := range []func(n float64) (float64, float64){
		func(float64) (float64, float64) { return 0, 0 },
		func(float64) (float64, float64) { return 0.25, 0.25 },
		func(n float64) (float64, float64) { return 1 + 1e-15/n, 0 },
		func(n float64) (float64, float64) { return math.Exp(-n), 1 / n },
		func(float64) (float64, float64) { return r.Float64(), r.Float64() },
		func(n float64) (float64, float64) { return 1, extremes[int(n)%len(extremes)] },
	} {
		for _, epochs := range []int{0, 1, 2, 50, 16000} {
			training, validation := history(epochs, losses)
			texts, curves := drawn(t, training, validation, "")
			if slices.Contains(texts, "Validation") != (validation != nil) || slices.Contains(texts, "No epochs to show") != (epochs == 0) ||
				!slices.Contains(texts, "Epoch") || len(curves[0]) < min(epochs, 50) {
				t.Fatalf("%d epochs gave %d points and %q", epochs, len(curves[0]), texts)
			}
		}
	}
}

func TestPlotPlacesLossesAndKeepsSpikes(t *testing.T) {
	training, validation := history(16000, func(n float64) (float64, float64) {
		if n == 8000 {
			return 100, 1
		}
		return 0.01, 1
	})
	texts, curves := drawn(t, training, validation, "")
	if !slices.Contains(texts, "Loss (log scale)") || !slices.Contains(curves[0], [2]float64{(plotLeft + plotRight) / 2, plotTop}) ||
		curves[0][0][1] != plotBottom || curves[1][len(curves[1])-1] != [2]float64{plotRight, (plotTop + plotBottom) / 2} {
		t.Errorf("got %q and %v", texts, curves)
	}
}

func TestLossAxisCoversItsValuesWithTrueLabels(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for range 3000 {
		lo := math.Pow(10, []float64{6, 40, 300}[r.IntN(3)]*(r.Float64()-0.5))
		hi := lo * (1 + math.Pow(10, 16*r.Float64()-6))
		a := lossAxis([]float64{lo, hi})
		if len(a.ticks) < 4 || len(a.ticks) > 13 || a.ticks[0].value > lo || a.ticks[len(a.ticks)-1].value < hi {
			t.Fatalf("[%v, %v] has ticks %v", lo, hi, a.ticks)
		}
		for _, tick := range a.ticks {
			if v, err := strconv.ParseFloat(tick.label, 64); err != nil || math.Abs(v-tick.value) > 1e-9*v || len(tick.label) > 12 {
				t.Fatalf("%v is labelled %s", tick.value, tick.label)
			}
		}
	}
}

func TestNoteStaysTextInThePlot(t *testing.T) {
	texts, _ := drawn(t, nil, nil, `</text><script>&"]]>`+"\x00\xff\ufffe "+strings.Repeat("x", 200))
	if !slices.Contains(texts, `</text><script>&"]]>`+"\ufffd\ufffd\ufffd") || !slices.Contains(texts, strings.Repeat("x", captionColumns)) {
		t.Errorf("got %q", texts)
	}
}
