package backprop

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/render"
)

// syntheticReport records so many epochs, with losses from a function of their number.
func syntheticReport(epochs int, losses func(n float64) (training, validation float64)) Report {
	r := Report{Stop: EpochsDone, Epochs: epochs}
	for n := 1; n <= epochs; n++ {
		r.Loss, r.ValidationLoss = losses(float64(n))
		r.History = append(r.History, Epoch{Number: n, Of: epochs, Loss: r.Loss, ValidationLoss: r.ValidationLoss})
	}
	return r
}

func TestLongHistoryIsSampled(t *testing.T) {
	for _, epochs := range []int{1, 12, 13, 200, 16000, 100001} {
		r := syntheticReport(epochs, func(n float64) (float64, float64) { return n, 0 })
		r.Recipe = strings.Repeat("L-BFGS \x1b[2J\n", 20)
		last := render.Figure(float64(epochs))
		wantTidyText(t, r.String(), 22, render.LineWidth, "Epochs "+last, "Stop EpochsDone", "Recipe L-BFGS", "Epoch Loss 1 1")
		if text := r.String(); strings.Contains(text, "Validation") || !strings.HasSuffix(strings.Join(strings.Fields(text), " "), last+" "+last) {
			t.Errorf("validation without rows, or no last epoch, in:\n%s", text)
		}
	}
	r := syntheticReport(1000, func(n float64) (float64, float64) { return 2, 1 + (n-337)*(n-337) })
	wantTidyText(t, r.String(), 22, render.LineWidth, "Validation 439570", "300 2 1370 337 2 1 400 2 3970")
	wantTidyText(t, Report{}.String(), 3, render.LineWidth, "Epochs 0")
}

func TestReportSurvivesJSONAndGob(t *testing.T) {
	data := randomData(seeded(1), 20, 2, 1)
	fitted := must(must(New(Config{Layers: []int{2, 3, 1}})).Fit(context.Background(), data, FitOptions{Epochs: 5, Validation: data}))
	for _, want := range []Report{fitted, {}} {
		for _, got := range viaEncodings(t, want) {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v, want %#v", got, want)
			}
		}
	}
}

func TestWriteSVGDrawsTheCurvesThatThereAre(t *testing.T) {
	for validation, curves := range map[float64]int{0: 1, 0.5: 2} {
		report := syntheticReport(3, func(n float64) (float64, float64) { return 1 / n, validation })
		report.Recipe = "a<b"
		var svg strings.Builder
		noError(t, report.WriteSVG(&svg))
		if text := svg.String(); strings.Count(text, "<polyline") != curves || strings.Count(text, "<circle") != 3*curves || !strings.Contains(text, "a&lt;b") {
			t.Errorf("want %d curves of 3 points, and the recipe, in:\n%s", curves, text)
		}
	}
	wantWriteErrors(t, Report{}.WriteSVG)
}

func TestReportNamesTheInputsOfNoUse(t *testing.T) {
	var records, texts []map[string]any
	for i := range 200 {
		note := fmt.Sprint("note ", i)
		if i%40 == 0 {
			note = "call me"
		}
		records = append(records, map[string]any{"note": note, "site": "a", "size": i % 7, "town": fmt.Sprint("t", i%3), "year": 2020, "y": i % 5})
		texts = append(texts, map[string]any{"note": note, "y": i % 5})
	}
	net := must(New(Config{Layers: []int{5, 4, 1}, Output: Linear}))
	report := must(net.Fit(t.Context(), must(FromRecords(records, "y")), FitOptions{Epochs: 2}))
	if !slices.Equal(report.Unused, []string{"note", "site", "year"}) || !strings.Contains(report.String(), "note, site, year") {
		t.Errorf("%q are unused in\n%v", report.Unused, report)
	}
	_, _, err := Learn(t.Context(), Config{}, must(FromRecords(texts, "y")), FitOptions{})
	wantError(t, err, ErrValue, "no input can be used (note)")
}
