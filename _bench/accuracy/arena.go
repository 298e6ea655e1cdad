package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop"
)

var (
	arenaFolder = flag.String("arena", "", "a `folder` of TabArena's tables; see README.md")
	arenaFold   = flag.String("fold", "0", "the fold of those tables to score")
	effort      = flag.Float64("effort", 0, "FitOptions.Effort for those tables")
)

// An arena is a folder of tables, and the errors that others have published for them.
type arena struct {
	names   []string
	leaders []string // the first is the one that all are compared with
	tasks   map[string]string
	errors  map[string][]float64 // by table, then leader
}

// readArena returns one with no tables if there is no folder.
func readArena() (a arena, err error) {
	if *arenaFolder == "" {
		return a, nil
	}
	text, err := os.ReadFile(filepath.Join(*arenaFolder, "published.tsv"))
	if err != nil {
		return a, err
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = '\t'
	lines, err := reader.ReadAll()
	if err != nil {
		return a, fmt.Errorf("published.tsv: %w", err)
	}
	a.tasks, a.errors = map[string]string{}, map[string][]float64{}
	for _, cells := range lines[min(1, len(lines)):] {
		var figures []float64
		for _, cell := range cells[min(2, len(cells)):] {
			figure, err := strconv.ParseFloat(cell, 64)
			if err != nil { // notes follow the figures
				break
			}
			figures = append(figures, figure)
		}
		if len(figures) == 0 || a.leaders != nil && len(figures) != len(a.leaders) {
			return a, fmt.Errorf("published.tsv: %s needs a task, and then an error for each leader", cells[0])
		}
		a.leaders = lines[0][2:][:len(figures)]
		a.names = append(a.names, cells[0])
		a.tasks[cells[0]] = cells[1]
		a.errors[cells[0]] = figures
	}
	return a, nil
}

// compare prints Learn beside the leaders.
func (a arena) compare(names []string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	others := a.leaders[1:]
	fmt.Printf("Error on fold %s, over that of %s. Times are CPU time on one thread.\n\n", *arenaFold, a.leaders[0])
	fmt.Printf("| %s |\n", strings.Join(slices.Concat([]string{"Table", "Learn", "Learn, s"}, others), " | "))
	fmt.Printf("|---|%s\n", strings.Repeat("--:|", 2+len(others)))
	ratio := column{"%.3f", true}
	columns := slices.Concat([]column{ratio, {"%.1f", true}}, slices.Repeat([]column{ratio}, len(others)))
	return printRows(names, columns, func(name string) ([]float64, error) {
		ours, seconds, err := a.score(name)
		published := a.errors[name]
		figures := []float64{ours / published[0], seconds}
		for _, figure := range published[1:] {
			figures = append(figures, figure/published[0])
		}
		return figures, err
	})
}

// score returns Learn's error on a table, and the time that it took.
func (a arena) score(name string) (figure, seconds float64, err error) {
	training, test, err := splitArenaTable(filepath.Join(*arenaFolder, name+".csv.gz"))
	if err != nil {
		return 0, 0, err
	}
	start := cpuSeconds()
	net, _, err := backprop.Learn(context.Background(), backprop.Config{}, training, backprop.FitOptions{Effort: *effort})
	if err != nil {
		return 0, 0, err
	}
	seconds = cpuSeconds() - start
	m, err := net.Evaluate(test)
	if err != nil {
		return 0, 0, err
	}
	figure, isKnown := map[string]float64{"binary": 1 - m.AUC, "multiclass": m.Loss, "regression": m.RMSE}[a.tasks[name]]
	if !isKnown {
		return 0, 0, fmt.Errorf("the task is %q; it must be binary, multiclass or regression", a.tasks[name])
	}
	return figure, seconds, nil
}

// splitArenaTable reads a table, and parts the rows of the chosen fold from the rest.
func splitArenaTable(path string) (training, test backprop.Dataset, err error) {
	text, err := readGzip(path)
	if err != nil {
		return training, test, err
	}
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return training, test, err
	}
	data, err := backprop.ReadCSV(bytes.NewReader(text), backprop.CSVOptions{Ignore: []string{"fold"}})
	if err != nil {
		return training, test, err
	}
	place, isTested := slices.Index(lines[0], "fold"), map[bool][]int{}
	for i, cells := range lines[1:] {
		isIn := cells[place] == *arenaFold
		isTested[isIn] = append(isTested[isIn], i)
	}
	training, err = data.Subset(isTested[false])
	if err != nil {
		return training, test, err
	}
	test, err = data.Subset(isTested[true])
	return training, test, err
}

func readGzip(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
