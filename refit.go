package backprop

import (
	"context"

	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/recipe"
	"github.com/backprop/backprop/internal/rehearse"
)

// This file decides what a default fit keeps of earlier training: how many rows that is worth, and
// whether the weights stay. Package rehearse makes the rows that stand in for it.

// givenRows is how many rows weights count as, if they were not learned here.
const givenRows = 1000

// testShare is how much of the time left a test of the earlier training may take.
const testShare = 0.25

// defaultLesson returns the lesson of a fit that names no optimiser.
func (c fitCall) defaultLesson(ctx context.Context, pool *parallel.Pool, from *model, data Dataset) (*lesson, error) {
	first, err := c.newLesson(ctx, from, data, outset{})
	if err != nil || !from.touched {
		return first, err
	}
	past, worth, err := c.recall(ctx, pool, from, first, data)
	rows := len(first.own.Rows)
	if err != nil || worth == 0 || worth.ArePlenty(rows) && past.IsInOtherUnits(first.own) {
		return first, err
	}
	lessonWith := func(keepsWeights bool) (*lesson, error) {
		start, err := c.rehearse(ctx, pool, past, worth, first, keepsWeights)
		if err != nil || start.rehearsal == nil {
			return first, err
		}
		return c.newLesson(ctx, from, data, start)
	}

	// Keeping the weights is quick. Whether it is enough, only plenty of rows can show.
	canKeep := from.cfg.Output != Exp || !first.profile.HasNegativeTarget()
	l, err := lessonWith(from.hasGivenWeights() || worth.AreFew(rows) && canKeep)
	if err != nil || !l.keepsWeights || from.hasGivenWeights() || !worth.ArePlenty(rows) {
		return l, err
	}
	needsNew, err := recipe.NeedsNewWeights(ctx, pool, c.within(testShare).recipeTask(l), l.engine)
	if err != nil || !needsNew {
		return l, err
	}
	return lessonWith(false)
}

// rehearse draws the rows to learn beside those of a first fit. If plenty of those contradict the
// network, it keeps only the drawn rows that lie elsewhere, which may be none.
func (c fitCall) rehearse(ctx context.Context, pool *parallel.Pool, past rehearse.Past, worth rehearse.Worth,
	first *lesson, keepsWeights bool) (outset, error) {
	drawn, err := past.Draw(ctx, pool, first.own, worth, keepsWeights, first.cfg.Seed)
	if err != nil || drawn == nil || !worth.ArePlenty(len(drawn.Familiar)) {
		return outset{keepsWeights, drawn}, err
	}
	task := c.within(testShare).recipeTask(first)
	task.Rows, task.Validation = task.Rows.Use(task.Spec, drawn.Familiar), nil
	isOverruled, err := recipe.Overrules(ctx, pool, task, past.Net)
	if isOverruled {
		drawn = drawn.Uncovered()
		keepsWeights = keepsWeights && drawn != nil && drawn.AreFew(len(first.own.Rows))
	}
	return outset{keepsWeights, drawn}, err
}

// recall returns what a model has learned, and how many rows that is worth beside those of a first
// fit to some data.
func (c fitCall) recall(ctx context.Context, pool *parallel.Pool, from *model, first *lesson,
	data Dataset) (past rehearse.Past, worth rehearse.Worth, err error) {
	if task := first.task(); task.IsTruthTable() { // these rows are all that there can be
		return past, 0, nil
	}
	if !from.hasGivenWeights() {
		past = rehearse.Past{Net: from.engine, Profile: from.profile}
		worth, err = past.Worth(ctx, first.own)
		return past, worth, err
	}

	// Nothing tells what rows such weights have seen, so they are taken to be like the new ones.
	isTrained, err := recipe.SeemsTrained(ctx, pool, c.recipeTask(first), from.engine)
	if err != nil || !isTrained {
		return past, 0, err
	}
	kept, err := c.newLesson(ctx, from, data, outset{keepsWeights: true})
	if err != nil {
		return past, 0, err
	}
	rows := max(givenRows, kept.profile.Worth()-float64(len(kept.own.Rows)))
	return rehearse.Past{Net: kept.engine, Profile: kept.profile}, rehearse.Worth(rows), nil
}
