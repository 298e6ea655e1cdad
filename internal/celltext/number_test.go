package celltext

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestPlainNumbersRoundAsParseFloatDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		text := strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(20)-6), "ffeg"[r.IntN(4)], r.IntN(18)-1, 64)
		want, _ := strconv.ParseFloat(text, 64)
		for _, mark := range []string{".", ","} {
			got, ok := ParsePlain(strings.Replace(text, ".", mark, 1), mark[0])
			if !ok || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s with mark %q: got %v, %v", text, mark, got, ok)
			}
		}
	}
}
