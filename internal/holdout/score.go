package holdout

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
)

// A HoldOut is some folds, and the targets of the rows that they score: one fold after another,
// and in each the held-out rows before any rehearsal rows.
type HoldOut struct {
	*Baseline
	Folds        []Fold
	HeldRows     int
	IsValidation bool // the one fold scores the validation rows

	doubt     float64       // the standard errors by which a fit must beat the constant answer
	scale     prepare.Scale // of the targets
	targets   []float64     // scaled
	entropies []float64     // the targets', which no answer's loss can go below
	shares    []float64     // of the weight
	groups    []int         // numbered from 0, or rehearsed
}

// rehearsed is the group of a rehearsal row.
const rehearsed = -1

// Holding returns a HoldOut that scores some rows, each on its own.
func (t *Task) Holding(b *Baseline, rows *engine.Samples) *HoldOut {
	alone := Task{Spec: t.Spec}
	return alone.newHoldOut(b, Fold{Test: rows})
}

func (t *Task) newHoldOut(b *Baseline, folds ...Fold) *HoldOut {
	h := &HoldOut{Baseline: b, Folds: folds, scale: t.Spec.TargetScale.Fast(), doubt: 1}
	if t.WasNoBetter {
		h.doubt = OverrulingErrors
	}
	numbers := map[int]int{}
	for _, f := range folds {
		h.HeldRows += len(f.Test.Rows)
		h.addRows(f.Test, 1)
		for _, row := range f.Test.Rows {
			group := t.groupOf(row)
			if _, seen := numbers[group]; !seen {
				numbers[group] = len(numbers)
			}
			h.groups = append(h.groups, numbers[group])
		}
		if f.Uncovered != nil {
			h.addRows(f.Uncovered, f.uncoveredWeight/f.Uncovered.Weight)
			h.groups = append(h.groups, slices.Repeat([]int{rehearsed}, len(f.Uncovered.Rows))...)
		}
	}
	h.normalize()
	return h
}

// normalize makes the shares add up to 1.
func (h *HoldOut) normalize() {
	total := kernel.Sum(h.shares)
	for i := range h.shares {
		h.shares[i] /= total
	}
}

func (h *HoldOut) addRows(s *engine.Samples, weight float64) {
	target := make([]float64, len(h.Sums))
	for _, row := range s.Rows {
		_ = h.scale.Apply(target, s.Targets.Row(row, target)) // the last fit names a bad target
		h.targets = append(h.targets, target...)
		h.entropies = append(h.entropies, h.entropy(target))
		h.shares = append(h.shares, weight*s.RowWeight(row))
	}
}

// Under returns h with the same rows, judged by another baseline.
func (h *HoldOut) Under(b *Baseline) *HoldOut {
	other := *h
	other.Baseline, other.entropies = b, make([]float64, len(h.entropies))
	for i := range other.entropies {
		other.entropies[i] = b.entropy(h.target(i))
	}
	return &other
}

func (h *HoldOut) target(i int) []float64 { return h.targets[i*len(h.Sums):][:len(h.Sums)] }

// EachHeldOut calls visit with the place, the targets and the share of each row but the rehearsal rows.
func (h *HoldOut) EachHeldOut(visit func(i int, targets []float64, share float64)) {
	for i, group := range h.groups {
		if group != rehearsed {
			visit(i, h.target(i), h.shares[i])
		}
	}
}

// Answers has, by row and output, how far a network's answers lie from the constant answer.
type Answers []float64

// toAnswer turns a row's numeric outputs, or the sums behind its probabilities, into its Answers.
func (h *HoldOut) toAnswer(row []float64) {
	const leastAmount = 1e-30 // keeps the logarithm finite
	for k, constant := range h.Sums {
		if h.Output == kernel.Exp {
			row[k] = math.Log(max(row[k], leastAmount))
		}
		row[k] -= constant
	}
}

// Ask returns a network's answers for the rows that a fold scores. view, unless nil, turns a table
// into the network's inputs. A network that has no finite answer for some row has nothing to say,
// and so gives the constant answer. Its error is that of ctx.
func (h *HoldOut) Ask(ctx context.Context, pool *parallel.Pool, fold int, net engine.Network,
	view func(prepare.Table) prepare.Table) (Answers, error) {
	if !h.IsNumeric() {
		spec := net.Spec()
		spec.Functions = append(slices.Clone(spec.Functions[:len(spec.Functions)-1]), kernel.Identity)
		spec.Loss, spec.LogAnswers, spec.TargetScale = engine.SquaredError, false, prepare.Scale{}
		net = net.CloneAs(spec)
	}
	f := h.Folds[fold]
	rows := *f.Test
	if f.Uncovered != nil {
		rows.Rows = slices.Concat(rows.Rows, f.Uncovered.Rows)
	}
	if view != nil {
		rows.Inputs = view(rows.Inputs)
	}
	answers, err := net.Answers(ctx, pool, &rows)
	for answer := range slices.Chunk(answers, len(h.Sums)) {
		if h.IsNumeric() && err == nil {
			err = h.scale.Apply(answer, answer)
		}
		h.toAnswer(answer)
	}
	if err != nil {
		clear(answers)
	}
	return answers, ctx.Err()
}

// AskAll returns the answers of one network for all the folds.
func (h *HoldOut) AskAll(ctx context.Context, pool *parallel.Pool, net engine.Network) (all Answers, err error) {
	for fold := 0; fold < len(h.Folds) && err == nil; fold++ {
		var answers Answers
		answers, err = h.Ask(ctx, pool, fold, net, nil)
		all = append(all, answers...)
	}
	return all, err
}

// eachRow calls visit with the loss and the outputs of a blend for each row.
func (h *HoldOut) eachRow(candidates []Answers, b Blend, visit func(i int, loss float64, outputs []float64)) {
	sums := make([]float64, len(h.Sums))
	for i := range h.shares {
		copy(sums, b.Offsets)
		for c, w := range b.Weights {
			for k, v := range candidates[c][i*len(sums):][:len(sums)] {
				sums[k] += w * v
			}
		}
		loss := h.loss(sums, h.target(i))
		visit(i, max(loss-h.entropies[i], 0), sums)
	}
}

// Outputs returns those of a blend, by row and output.
func (h *HoldOut) Outputs(candidates []Answers, b Blend) (all []float64) {
	h.eachRow(candidates, b, func(_ int, _ float64, outputs []float64) { all = append(all, outputs...) })
	return all
}

// A Score holds losses, each times its share of the weight.
type Score []float64

// Score judges a blend of some candidates, row by row.
func (h *HoldOut) Score(candidates []Answers, b Blend) Score {
	score := make(Score, len(h.shares))
	h.eachRow(candidates, b, func(i int, loss float64, _ []float64) { score[i] = h.shares[i] * loss })
	return score
}

// ScoreAlone judges one candidate as it is.
func (h *HoldOut) ScoreAlone(answers Answers) Score { return h.Score([]Answers{answers}, h.Even(1)) }

// ScoreOutputs judges numeric outputs, however they were found.
func (h *HoldOut) ScoreOutputs(outputs []float64) Score {
	answers := slices.Clone(outputs)
	for row := range slices.Chunk(answers, len(h.Sums)) {
		h.toAnswer(row)
	}
	return h.ScoreAlone(answers)
}

// ScoreConstant judges the constant answer.
func (h *HoldOut) ScoreConstant() Score { return h.Score(nil, Blend{Offsets: h.Sums}) }

// Capped returns s with its few largest losses lowered to the next, so that no single row decides
// a comparison.
func (h *HoldOut) Capped(s Score) Score {
	const rowsPerCap = 300
	if !h.IsNumeric() || len(s) < leastNumberRows {
		return s
	}
	losses := make([]float64, len(s))
	for i := range s {
		losses[i] = s[i] / h.shares[i]
	}
	slices.Sort(losses)
	most := losses[len(s)-2-len(s)/rowsPerCap]
	capped := make(Score, len(s))
	for i := range s {
		capped[i] = min(s[i], most*h.shares[i])
	}
	return capped
}

// HeldOut turns a score by row into one of the held-out rows alone, and by group. Rows of one group
// err alike, so only groups show how far a mean can be trusted.
func (h *HoldOut) HeldOut(s Score) Score {
	byGroup, total := make(Score, slices.Max(h.groups)+1), 0.0
	for i, group := range h.groups {
		if group != rehearsed {
			byGroup[group] += s[i]
			total += h.shares[i]
		}
	}
	for group := range byGroup {
		byGroup[group] /= total
	}
	return byGroup
}

// Beats reports whether the held-out rows find one score lower than another, by more than so many
// standard errors.
func (h *HoldOut) Beats(s, other Score, errors float64) bool {
	const rounding = 1e-9
	s, other = h.HeldOut(h.Capped(s)), h.HeldOut(h.Capped(other))
	gain := other.Mean() - s.Mean()
	if !kernel.IsFinite(gain) {
		return gain > 0
	}
	variance := 0.0
	for i, share := range h.HeldOut(h.shares) {
		deviation := other[i] - s[i] - gain*share
		variance += deviation * deviation
	}
	return gain > errors*math.Sqrt(variance)+rounding
}

// Mean returns the weighted mean loss, or +Inf if some loss is no number.
func (s Score) Mean() float64 {
	if total := kernel.Sum(s); !math.IsNaN(total) {
		return total
	}
	return math.Inf(1)
}

// OverrulingErrors is by how many standard errors held-out rows must go against what is known of a
// network.
const OverrulingErrors = 3

// A Verdict is what held-out rows say of a fit. The zero value is that of no rows.
type Verdict struct {
	Loss       float64
	IsNoBetter bool // than the constant answer
}

// Judge returns the verdict on a score.
func (h *HoldOut) Judge(s Score) Verdict {
	return Verdict{Loss: h.HeldOut(s).Mean(), IsNoBetter: !h.Beats(s, h.ScoreConstant(), h.doubt)}
}
