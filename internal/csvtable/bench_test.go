package csvtable

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// BenchmarkRead times Read beside a bare loop, which parses the numbers, gives each word
// a code and keeps both, and beside one that only splits the records.
func BenchmarkRead(b *testing.B) {
	for _, cols := range []int{4, 500} {
		for _, kind := range []string{"numbers", "words", "quoted", "mixed", "dates", "amounts", "names"} {
			r := rand.New(rand.NewPCG(1, 3))
			var text []byte
			for j := range cols {
				text = fmt.Append(text, "x", j, ",")
			}
			text = append(text, "y\n"...)
			isNumber := func(j int) bool {
				return kind == "numbers" || kind == "mixed" && j%2 == 0 || slices.Contains([]string{"dates", "amounts", "names"}, kind) && j > 0
			}
			for len(text) < 10<<20 {
				for j := range cols {
					switch word := []string{"north", "south", "east", "far west", "NA"}[r.IntN(5)]; {
					case isNumber(j):
						text = strconv.AppendFloat(text, 100*r.NormFloat64(), 'f', 4, 64)
					case kind == "quoted":
						text = strconv.AppendQuote(text, word)
					case kind == "dates":
						text = fmt.Appendf(text, "20%d-0%d-%d", 10+r.IntN(20), 1+r.IntN(9), 10+r.IntN(19))
					case kind == "amounts":
						text = fmt.Appendf(text, `"$%d,%03d.%02d"`, 1+r.IntN(99), r.IntN(1000), r.IntN(100))
					case kind == "names":
						text = fmt.Append(text, "Person ", r.IntN(100_000))
					default:
						text = append(text, word...)
					}
					text = append(text, ',')
				}
				text = fmt.Appendln(text, "abc"[r.IntN(3):])
			}
			b.Run(fmt.Sprintf("%d/%s/Read", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := Read(bytes.NewReader(text), Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprintf("%d/%s/bare", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					reader := csv.NewReader(bytes.NewReader(text))
					reader.ReuseRecord = true
					reader.Read()
					var values []float64
					codes := map[string]float64{}
					for record, err := reader.Read(); err == nil; record, err = reader.Read() {
						for j, cell := range record {
							var v float64
							var seen bool
							if j < cols && isNumber(j) {
								v, _ = strconv.ParseFloat(cell, 64)
							} else if v, seen = codes[cell]; !seen {
								v = float64(len(codes))
								codes[cell] = v
							}
							values = append(values, v)
						}
					}
					if len(values) == 0 {
						b.Fatal("no values")
					}
				}
			})
			b.Run(fmt.Sprintf("%d/%s/split", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					reader := csv.NewReader(bytes.NewReader(text))
					reader.ReuseRecord = true
					for _, err := reader.Read(); err == nil; _, err = reader.Read() {
					}
				}
			})
		}
	}
}
