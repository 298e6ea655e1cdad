package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestHeldOutAccuracy(t *testing.T) {
	var out strings.Builder
	if err := run(&out); err != nil {
		t.Fatal(err)
	}
	var accuracy float64
	if _, err := fmt.Sscanf(out.String(), "Held-out accuracy: %f", &accuracy); err != nil || accuracy < 0.93 {
		t.Errorf("want an accuracy of at least 0.93, got\n%s", &out)
	}
}
