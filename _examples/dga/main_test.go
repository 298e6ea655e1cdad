package main

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var quick = study{sizes: []int{2, 8, 22}, decay: thesis.decay}

// figures returns the number that each match of a pattern captures.
func figures(t *testing.T, text, pattern string) (numbers []float64) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		number, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 0 {
		t.Fatalf("no %s in\n%s", pattern, text)
	}
	return numbers
}

func TestSyntheticStudy(t *testing.T) {
	var out strings.Builder
	if err := quick.run(&out, bytes.NewReader(synthetic)); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	if figures(t, text, `(\d+) remain`)[0] != 420 {
		t.Errorf("want the 420 distinct samples:\n%s", text)
	}
	if loss := figures(t, text, `(?m)^ +\d+ +(\S+) .* ms`); len(loss) != 3 || loss[0] <= loss[1] || loss[1] <= loss[2] {
		t.Errorf("the training loss does not fall with size: %v", loss)
	}
	if figures(t, text, `hidden units: (\S+)`)[0] < 0.9 {
		t.Errorf("want an accuracy of 0.9:\n%s", text)
	}
	if !strings.Contains(text, `[0 1 0 1 0] "low-energy discharge with overheating"`) {
		t.Errorf("no mixed fault lights two bits:\n%s", text)
	}
}

func TestOtherGasesAndFaults(t *testing.T) {
	var file, out strings.Builder
	for i := range 30 { // no header, two gases, and numbers for faults
		fmt.Fprintf(&file, "%d;10;1\n10;%d;2\n", 40+i, 40+i)
	}
	s := quick
	if err := s.run(io.Discard, strings.NewReader(file.String())); err == nil || !strings.Contains(err.Error(), "-label") {
		t.Errorf("got %v, want a hint at -label", err)
	}
	s.columns.Label = "#3"
	if err := s.run(&out, strings.NewReader(file.String())); err != nil {
		t.Fatal(err)
	}
	if figures(t, out.String(), `hidden units: (\S+)`)[0] != 1 {
		t.Errorf("want every sample right:\n%s", &out)
	}
}
