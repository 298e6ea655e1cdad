package kernel

import "testing"

func TestOverlap(t *testing.T) {
	const n = 5
	values := make([]float64, n)
	for i := range n * n * n * n {
		a, b, c, d := i%n, i/n%n, i/n/n%n, i/n/n/n
		if a <= b && c <= d && Overlap(values[a:b], values[c:d]) != (max(a, c) < min(b, d)) {
			t.Errorf("wrong for [%d:%d] and [%d:%d]", a, b, c, d)
		}
	}
}
