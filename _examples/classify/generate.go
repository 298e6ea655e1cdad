//go:build ignore

// Generate writes train.csv and test.csv. They are synthetic: each of nine classes
// raises one or two of four readings, and noise is added.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
)

var raised = [9][4]float64{
	{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1},
	{1, 1, 0, 0}, {0, 1, 1, 0}, {0, 0, 1, 1}, {1, 0, 0, 1}, {1, 0, 1, 0},
}

func main() {
	random := rand.New(rand.NewPCG(1, 2))
	write := func(name string, rows int) {
		var file []byte
		for range rows {
			class := random.IntN(len(raised))
			file = fmt.Append(file, class)
			for _, r := range raised[class] {
				file = fmt.Appendf(file, ",%.0f", 30+50*r+4*random.NormFloat64())
			}
			file = append(file, '\n')
		}
		if err := os.WriteFile(name, file, 0o666); err != nil {
			log.Fatal(err)
		}
	}
	write("train.csv", 6000)
	write("test.csv", 450)
}
