package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// scoreOn trains on the synthetic file, and tests on the rows that keep accepts.
func scoreOn(t *testing.T, keep func(row string) bool, more string) (score float64, err error) {
	t.Helper()
	files := fstest.MapFS{"train": {}, "test": {}}
	if files["train"].Data, err = synthetic.ReadFile("train.csv"); err != nil {
		t.Fatal(err)
	}
	rows, err := synthetic.ReadFile("test.csv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(rows) + more) {
		if keep(row) {
			files["test"].Data = append(files["test"].Data, row...)
		}
	}
	var out strings.Builder
	if err := classic.run(&out, files.Open, "train", "test"); err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(out.String(), "Score:")
	_, err = fmt.Sscan(figure, &score)
	return score, err
}

func everyRow(string) bool { return true }

func TestScore(t *testing.T) {
	for name, keep := range map[string]func(string) bool{
		"every class": everyRow,
		"no class 0":  func(row string) bool { return row[0] != '0' },
		"one class":   func(row string) bool { return row[0] == '3' },
	} {
		if score, err := scoreOn(t, keep, ""); err != nil || score < 0.9 {
			t.Errorf("%s: got %v, %v; want at least 0.9", name, score, err)
		}
	}
}

func TestUnknownClassIsNamed(t *testing.T) {
	if _, err := scoreOn(t, everyRow, "77,30,30,30,30\n"); err == nil || !strings.Contains(err.Error(), `"77"`) {
		t.Errorf("got %v", err)
	}
}
