package backprop

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/render"
)

func metricsOfClasses(names []string) Metrics {
	net := must(New(Config{Layers: []int{3, len(names)}, Output: Softmax, Classes: names}))
	return must(net.Evaluate(randomData(seeded(1), 200, 3, len(names))))
}

func TestRegressionMetricsPrintNoClasses(t *testing.T) {
	got := Metrics{Rows: 133, Loss: 0.123456, RMSE: 21.5678, MAE: 17, R2: -0.5}.String()
	if want := "Rows  133\nLoss  0.1235\nRMSE  21.57\nMAE   17\nR²    -0.5"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMetricsStayReadableWithAnyClasses(t *testing.T) {
	wantTidyText(t, metricsOfClasses(strings.Split("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "")).String(), 70, 150, "across: A B C", "25 Z")
	for classes, phrase := range map[int]string{3: "answers across:", 26: "both by #", 40: "both by #", 41: "lowest recalls among 41", 1000: "commonest mistakes"} {
		names := trickyNameList(classes)
		names[1] = strings.Repeat("長い", 500)
		wantTidyText(t, metricsOfClasses(names).String(), min(100, 2*classes+12), 2*render.LineWidth, "Accuracy", phrase)
	}
}

func TestMatrixTooWideGivesWayToMistakes(t *testing.T) {
	m := metricsOfClasses(trickyNameList(mostPrintedClasses))
	for class := range m.Confusion {
		m.Confusion[class][class] = 1e6
	}
	wantTidyText(t, m.String(), 70, render.LineWidth, "39 name39", "commonest mistakes")
	m.Confusion = nil
	wantTidyText(t, m.String(), 50, render.LineWidth, "Precision Recall 0")
}

func TestManyClassesShowTheWorst(t *testing.T) {
	const n = 50
	m := Metrics{Precision: make([]float64, n), Recall: make([]float64, n)}
	for class := range n {
		m.Classes, m.Confusion = append(m.Classes, fmt.Sprint("c", class)), append(m.Confusion, make([]float64, n))
		if class > 0 { // class 0 has no rows, so its recall means nothing
			m.Confusion[class][class], m.Confusion[class][class-1] = float64(100-class), float64(class)
			m.Recall[class] = float64(100-class) / 100
		}
	}
	wantTidyText(t, m.String(), 35, render.LineWidth,
		"Rows 49 c49 0.0000 0.5100 100 48 c48", "40 c40 0.0000 0.6000 100 The commonest", "Rows 49 c49 48 c48 49 48 c48 47 c47 48", "40 c40 39 c39 40")
	m.Confusion[3] = nil
	wantTidyText(t, m.String(), 20, render.LineWidth, "Recall 0 c0")
	m.Recall = nil
	wantTidyText(t, m.String(), 7, render.LineWidth, "Accuracy")
}

func TestMetricsSurviveJSONAndGob(t *testing.T) {
	regression := must(must(New(Config{Layers: []int{2, 1}, Output: Linear})).Evaluate(randomData(seeded(2), 9, 2, 1)))
	for _, want := range []Metrics{regression, metricsOfClasses(trickyNames)} {
		for _, got := range viaEncodings(t, want) {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v, want %#v", got, want)
			}
		}
	}
}
