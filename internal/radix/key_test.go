package radix

import (
	"math"
	"testing"
)

func TestKeysRiseWithTheirValues(t *testing.T) {
	ascending := []float64{math.Inf(-1), -2, -1, -math.SmallestNonzeroFloat64, 0, math.SmallestNonzeroFloat64, 1, math.Inf(1)}
	for i, v := range ascending[1:] {
		if Key(ascending[i]) >= Key(v) {
			t.Errorf("the key of %v is not above that of %v", v, ascending[i])
		}
	}
	if Key(0) != Key(math.Copysign(0, -1)) {
		t.Error("the two zeros have different keys")
	}
}
