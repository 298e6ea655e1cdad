package strata

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func targetsOf(rows int, target func(i int) []float64) Targets {
	t := Targets{Cols: len(target(0))}
	for i := range rows {
		t.Values = append(t.Values, target(i)...)
	}
	return t
}

func mustFolds(t Targets, k int, seed uint64) [][]int {
	folds, _ := t.Folds(context.Background(), k, seed)
	return folds
}

// classSpellings holds three classes, or two, in each way that targets give them.
var classSpellings = map[string][][]float64{
	"one-hot":       {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"soft":          {{.99, .01, .01}, {.01, .99, .01}, {.01, .01, .99}},
	"probabilities": {{.7, .2, .1}, {.3, .6, .1}, {.25, .25, .5}},
	"bits":          {{0, 1, 0}, {0, 1, 1}, {0, 0, 0}},
	"one column":    {{0}, {1}},
	"signs":         {{-1}, {1}},
}

// skewedClasses draws a class for each row, the first most often.
func skewedClasses(random *rand.Rand, rows, classes int) []int {
	classOf := make([]int, rows)
	for i := range classOf {
		classOf[i] = min(random.IntN(classes), random.IntN(classes))
	}
	return classOf
}

func TestFoldsAreStratified(t *testing.T) {
	for name, codes := range classSpellings {
		for seed := range uint64(40) {
			random := rand.New(rand.NewPCG(seed, 1))
			rows, k := 1+random.IntN(80), 1+random.IntN(7)
			classOf := skewedClasses(random, rows, len(codes))
			d := targetsOf(rows, func(i int) []float64 { return codes[classOf[i]] })
			folds := mustFolds(d, k, seed)
			if !reflect.DeepEqual(folds, mustFolds(d, k, seed)) {
				t.Fatalf("%s, seed %d: the folds do not repeat", name, seed)
			}
			all := slices.Concat(folds...)
			slices.Sort(all)
			if len(all) != rows || len(slices.Compact(all)) != rows {
				t.Fatalf("%s, seed %d: %v is no partition", name, seed, folds)
			}
			for class := -1; class < len(codes); class++ { // -1 counts all rows
				counts := make([]int, k)
				for f, fold := range folds {
					if !slices.IsSorted(fold) {
						t.Fatalf("fold %v is not ascending", fold)
					}
					for _, i := range fold {
						if class < 0 || classOf[i] == class {
							counts[f]++
						}
					}
				}
				if slices.Max(counts)-slices.Min(counts) > 1 {
					t.Errorf("%s, seed %d: class %d is dealt as %v", name, seed, class, counts)
				}
			}
		}
	}
}

func TestFoldsSpanNumericTargets(t *testing.T) {
	d := targetsOf(100, func(i int) []float64 { return []float64{float64(i * i)} })
	for _, fold := range mustFolds(d, 5, 1) {
		for place, i := range fold {
			if i/5 != place {
				t.Fatalf("fold %v does not hold one of every five values", fold)
			}
		}
	}
	if reflect.DeepEqual(mustFolds(d, 5, 1), mustFolds(d, 5, 2)) {
		t.Error("the seed has no effect")
	}
}
