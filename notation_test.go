package backprop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// invoices returns a synthetic file as a spreadsheet saves it in Germany.
func invoices() string {
	file := "due;total;mass;late\n"
	for i := range 60 {
		file += fmt.Sprintf("%02d.03.2024;%d.%03d,50 €;%d kg;%s\n", 1+i%28, 1+i%3, i, 5+i%7, []string{"no", "yes"}[i%2])
	}
	return file
}

func fittedTo(t *testing.T, d Dataset, cfg Config) *Network {
	cfg.Layers = []int{d.Inputs.cols, 4, d.Targets.cols}
	net := must(New(cfg))
	must(net.Fit(t.Context(), d, FitOptions{Optimizer: Adam{}, Epochs: 2}))
	return net
}

func TestANetworkReadsTextAsItsTableWroteIt(t *testing.T) {
	var d Dataset
	train, _, err := must(ReadCSV(strings.NewReader(invoices()), CSVOptions{})).Split(0.2, 1)
	noError(t, errors.Join(err, json.Unmarshal(must(json.Marshal(train)), &d)))
	formats := map[string]string{"due": "day-first", "total": "1.234,5 €", "mass": "1234 kg"}
	if d.Label != "late" || !maps.Equal(d.Formats, formats) || !d.Columns[0].Time || d.Columns[1].Time {
		t.Fatalf("got %q, %v and %v", d.Label, d.Formats, d.Columns)
	}
	fitted := fittedTo(t, d, Config{Output: Softmax})
	var graph bytes.Buffer
	noError(t, fitted.WriteONNX(&graph))

	want := []float64{1706745600, 1200, 7} // 1 February 2024
	for _, net := range []*Network{fitted, reloaded(t, fitted), must(ReadONNX(&graph)), must(New(fitted.Config()))} {
		row := must(net.Row(url.Values{"due": {"01/02/2024"}, "total": {"1.200"}, "mass": {"7 kg"}}))
		file := must(net.ReadCSV(strings.NewReader("Late,due,total,mass,newsletter\nno,1.2.2024,1.200 €,7,yes\n"), CSVOptions{}))
		if !slices.Equal(row, want) || !slices.Equal(file.Inputs.Row(0), want) || !slices.Equal(file.Targets.Row(0), []float64{1, 0}) {
			t.Errorf("got %v, %v and %v", row, file.Inputs, file.Targets)
		}
		if _, err := net.Row(url.Values{"due": {"01/02/2024"}, "total": {"5"}, "mass": {"7 g"}}); !errors.Is(err, ErrValue) {
			t.Errorf("another unit gave %v", err)
		}
	}
}

func TestFormatsOfColumnsWithNoName(t *testing.T) {
	d := must(ReadCSV(strings.NewReader("13/01/2024;1.000,5\n14/01/2024;2.000,5\n"), CSVOptions{}))
	for _, features := range [][]string{nil, {"due"}} {
		net := fittedTo(t, d, Config{Output: Linear, Features: features})
		file := must(net.ReadCSV(strings.NewReader("01/02/2024;1.200\n"), CSVOptions{}))
		if file.Inputs.At(0, 0) != 1706745600 || file.Targets.At(0, 0) != 1200 {
			t.Errorf("got %v and %v", file.Inputs, file.Targets)
		}
	}
}

func TestLaterDataKeepsTheNetworksFormats(t *testing.T) {
	net := fittedTo(t, must(ReadCSV(strings.NewReader(invoices()), CSVOptions{})), Config{Output: Softmax})
	later := func(mass string) Dataset {
		return must(ReadCSV(strings.NewReader("Due,Total,Mass,paid late\n03/13/2024,5,"+mass+",yes\n"), CSVOptions{}))
	}
	must(net.Fit(t.Context(), later("7 kg"), FitOptions{Optimizer: Adam{}, Epochs: 1}))
	if cfg := net.Config(); cfg.Formats["due"] != "day-first" || cfg.Label != "late" || len(cfg.Formats) != 3 {
		t.Errorf("got %q and %v", cfg.Label, cfg.Formats)
	}
	if _, err := net.Evaluate(later("7 lb")); !errors.Is(err, ErrShape) || !strings.Contains(err.Error(), `"mass" is in "lb"`) {
		t.Errorf("another unit gave %v", err)
	}
	if _, err := New(Config{Layers: []int{1, 1}, Formats: map[string]string{"x": "kg"}}); !errors.Is(err, ErrValue) {
		t.Errorf("an unknown format gave %v", err)
	}
}
