// Command accuracy prints the cross-validated error of backprop's defaults, on data from R's
// packages: beside CatBoost's and LightGBM's on twelve tables with text and gaps, and beside
// scikit-learn's on eight of numbers. It also compares a series of fits with one fit to all the rows.
// Given a folder of TabArena's tables, it first scores Learn beside the published leaders.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"

	"github.com/backprop/backprop/_bench/internal/harness"
)

func main() {
	log.SetFlags(0)
	selected := regexp.MustCompile("")
	flag.TextVar(selected, "run", selected, "only the data sets, such as tables/ames or tabular/iris, that match this `regexp`")
	flag.Parse()
	if err := harness.CheckDirectory(); err != nil {
		log.Fatal(err)
	}
	arena, err := readArena()
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range []struct {
		prefix  string
		names   []string
		compare func(names []string) error
	}{
		{"arena/", arena.names, arena.compare},
		{"tables/", harness.TableNames, compareTables},
		{"tabular/", harness.TabularSets, compareTabular},
		{"refit/", harness.TableNames, compareRefits},
		{"images/", imageOrders, compareImages},
	} {
		names := slices.DeleteFunc(slices.Clone(group.names), func(name string) bool { return !selected.MatchString(group.prefix + name) })
		if len(names) == 0 {
			continue
		}
		if err := group.compare(names); err != nil {
			log.Fatal(err)
		}
		fmt.Println()
	}
}

// A column of ratios ends with their geometric mean.
type column struct {
	format  string
	isRatio bool
}

// printRows prints a row of figures for each data set that is installed. NaN marks a missing peer.
func printRows(names []string, columns []column, measure func(name string) ([]float64, error)) error {
	ratios := make([][]float64, len(columns))
	for _, name := range names {
		figures, err := measure(name)
		if errors.Is(err, harness.ErrNoData) {
			log.Print(err)
			figures = slices.Repeat([]float64{math.NaN()}, len(columns))
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Printf("| %s |", name)
		for i, v := range figures {
			if math.IsNaN(v) {
				fmt.Print(" skipped |")
				continue
			}
			if fmt.Printf(" "+columns[i].format+" |", v); columns[i].isRatio {
				ratios[i] = append(ratios[i], v)
			}
		}
		fmt.Println()
	}
	fmt.Print("| Geometric mean |")
	for i, c := range columns {
		if len(ratios[i]) > 0 {
			fmt.Printf(" "+c.format, harness.GeometricMean(ratios[i]))
		}
		fmt.Print(" |")
	}
	fmt.Println()
	return nil
}
