package profile

import (
	"math"
	"sync"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/random"
)

// This file deals the strata of each column out to a few rows, as a Latin hypercube. So few rows in a random
// order would tie the columns to each other by chance. Swaps undo those ties, as in Owen (1994).

// StrataCount is how many rows References makes of a profile. It divides evenly among two, three or four values.
const StrataCount = 24

// untiedColumns is how many columns get an order that is untied from those before. More than the rows can
// hold apart are left to chance.
const untiedColumns = 12

// orderOf returns the stratum of each row in column j.
func orderOf(j int) []int {
	if j < untiedColumns {
		return untiedOrders()[j]
	}
	return random.Training.New(uint64(j)).Perm(StrataCount)
}

var untiedOrders = sync.OnceValue(func() (orders [][]int) {
	// A stratum's features are its normal score, and less so the square of that, both centred.
	const squareWeight = 0.4
	var features [2][StrataCount]float64
	for i := range StrataCount {
		z := math.Sqrt2 * math.Erfinv((2*float64(i)+1)/StrataCount-1)
		features[0][i], features[1][i] = z, squareWeight*(z*z-1)
	}
	var earlier [][]float64 // the features of the columns so far, by row
	for j := range untiedColumns {
		order := random.Training.New(uint64(j)).Perm(StrataCount)
		untie(order, &features, earlier)
		orders = append(orders, order)
		for _, feature := range features {
			earlier = append(earlier, inOrder(&feature, order))
		}
	}
	return orders
})

func inOrder(feature *[StrataCount]float64, order []int) []float64 {
	values := make([]float64, len(order))
	for row, stratum := range order {
		values[row] = feature[stratum]
	}
	return values
}

// untie swaps rows of an order for as long as that lowers the squares of its features' dot products with others.
func untie(order []int, features *[2][StrataCount]float64, others [][]float64) {
	const leastGain = 1e-6 // far above rounding, so that every CPU makes the same swaps
	var dots []float64
	for _, feature := range features {
		values := inOrder(&feature, order)
		for _, other := range others {
			dots = append(dots, kernel.Dot(values, other))
		}
	}
	swapped := make([]float64, len(dots))
	for hasSwapped := true; hasSwapped; {
		hasSwapped = false
		for a := range order {
			for b := range a {
				for i, dot := range dots {
					feature, other := &features[i/len(others)], others[i%len(others)]
					swapped[i] = dot + (feature[order[b]]-feature[order[a]])*(other[a]-other[b])
				}
				if kernel.Dot(swapped, swapped) < kernel.Dot(dots, dots)-leastGain {
					order[a], order[b] = order[b], order[a]
					dots, swapped, hasSwapped = swapped, dots, true
				}
			}
		}
	}
}
