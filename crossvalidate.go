package backprop

import (
	"context"
	"fmt"
)

// CrossValidate estimates how a network will score on new rows. It deals the rows into
// so many folds, stratified as by [Dataset.Split] and seeded by cfg.Seed. For each fold
// it makes a network from cfg, fits it to the other folds and scores it on this one. The
// result pools all rows. Any scaling that cfg leaves open is learned inside each fold.
func (d Dataset) CrossValidate(ctx context.Context, cfg Config, opts FitOptions, folds int) (Metrics, error) {
	start, err := New(cfg)
	if err != nil {
		return Metrics{}, err
	}
	if err := d.check(); err != nil {
		return Metrics{}, err
	}
	if rows := len(d.rowsInUse()); folds < 2 || folds > rows {
		return Metrics{}, errorf(ErrValue, "cannot make %d folds of %d rows; there must be at least 2, and a row for each", folds, rows)
	}
	var score scorecard
	for i, fold := range d.folds(folds, cfg.Seed) {
		train, test := d.holdOut(fold)
		fitted, _, err := start.model.fit(ctx, train, opts)
		if err == nil {
			err = score.add(fitted, test)
		}
		if err != nil {
			return Metrics{}, fmt.Errorf("%w (in fold %d)", err, i)
		}
	}
	return score.metrics()
}

// holdOut returns d without and with only the given rows. It hides rows by giving them
// no weight, so nothing is copied and errors name the caller's rows.
func (d Dataset) holdOut(rows []int) (rest, held Dataset) {
	rest, held = d, d
	rest.RowWeights, held.RowWeights = make([]float64, d.Inputs.rows), make([]float64, d.Inputs.rows)
	for row := range rest.RowWeights {
		rest.RowWeights[row] = d.weight(row)
	}
	for _, row := range rows {
		rest.RowWeights[row], held.RowWeights[row] = 0, d.weight(row)
	}
	return rest, held
}
