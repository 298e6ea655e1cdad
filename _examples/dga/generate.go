//go:build ignore

// Generate writes synthetic.csv. No transformer was measured: each row is drawn from the
// ranges that the three-ratio method of gas analysis gives its fault, and then blurred
// by an error of measurement. Some rows are reported twice, as in real records.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

type span struct{ lo, hi float64 }

// The method cuts C2H2/C2H4 at 0.1 and 3, CH4/H2 at 0.1 and 1, and C2H4/C2H6 at 1 and 3.
var rules = []struct {
	fault                                  string
	rows                                   int
	c2h2ToC2H4, ch4ToH2, c2h4ToC2H6, level span // level is C2H4/CH4, which the method leaves open
}{
	{"low-temperature overheating", 60, span{0.002, 0.05}, span{1, 5}, span{0.15, 1}, span{0.1, 0.6}},
	{"medium-temperature overheating", 60, span{0.002, 0.05}, span{1, 5}, span{1, 3}, span{0.4, 1.2}},
	{"high-temperature overheating", 60, span{0.005, 0.1}, span{1, 5}, span{3, 10}, span{1, 3}},
	{"low-energy discharge", 20, span{0.002, 0.1}, span{0.02, 0.1}, span{0.1, 1}, span{0.05, 0.3}}, // partial discharge
	{"low-energy discharge", 40, span{3, 10}, span{0.1, 0.6}, span{1, 6}, span{0.4, 1.5}},
	{"high-energy discharge", 60, span{0.5, 3}, span{0.1, 1}, span{3, 12}, span{0.8, 2.5}},
	{"low-energy discharge with overheating", 60, span{3, 10}, span{1, 3}, span{1, 3}, span{0.2, 0.8}},
	{"high-energy discharge with overheating", 60, span{0.1, 3}, span{1, 3}, span{3, 10}, span{0.8, 2.5}},
}

func main() {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(s span) float64 { return s.lo * math.Pow(s.hi/s.lo, random.Float64()) }

	var rows [][]byte
	for _, rule := range rules {
		for range rule.rows {
			ch4 := draw(span{20, 1000})
			h2, c2h4 := ch4/draw(rule.ch4ToH2), ch4*draw(rule.level)
			c2h6, c2h2 := c2h4/draw(rule.c2h4ToC2H6), c2h4*draw(rule.c2h2ToC2H4)
			co := (h2 + ch4 + c2h6 + c2h4 + c2h2) * draw(span{0.05, 0.3}) // from the paper insulation
			co2 := co * draw(span{3, 10})

			var row []byte
			for _, ppm := range []float64{h2, co, co2, ch4, c2h6, c2h4, c2h2} {
				row = fmt.Appendf(row, "%.1f,", ppm*(1+0.05*random.NormFloat64()))
			}
			row = fmt.Appendln(row, rule.fault)
			if rows = append(rows, row); random.IntN(10) == 0 {
				rows = append(rows, row)
			}
		}
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

	file := []byte("# Synthetic readings in ppm from generate.go. Not for diagnosing real transformers.\nH2,CO,CO2,CH4,C2H6,C2H4,C2H2,fault\n")
	for _, row := range rows {
		file = append(file, row...)
	}
	if err := os.WriteFile("synthetic.csv", file, 0o666); err != nil {
		log.Fatal(err)
	}
}
