package harness

import (
	"fmt"
	"os"
	"strconv"
)

// TableNames names the tables that [WriteTable] makes.
var TableNames = []string{"ames", "car_prices", "cells", "chile", "churn", "concrete", "credit", "hpc", "sacramento", "servo", "soybean", "txhousing"}

// WriteTable makes a CSV file with text and gaps from R's packages.
func WriteTable(name, path string) error {
	text, err := output(*rscript, "peers/tables.R", name)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoData, err)
	}
	return os.WriteFile(path, []byte(text+"\n"), 0o666)
}

// A TableScore tells how a library did on a table, on one thread.
type TableScore struct {
	Error                  float64 // the mean log loss, or the RMSE over the target's deviation
	FitSeconds, RowSeconds float64 // of CPU time
}

// ScoreTable has CatBoost or LightGBM cross-validate its defaults on a file of [WriteTable]'s.
// Fold k holds the rows whose index modulo folds is k.
func (p *Peer) ScoreTable(path string, folds int) (s TableScore, err error) {
	command := p.command()
	text, err := output(command[0], append(command[1:], p.Name, path, strconv.Itoa(folds))...)
	if err == nil {
		_, err = fmt.Sscan(text, &s.Error, &s.FitSeconds, &s.RowSeconds)
	}
	return s, err
}
