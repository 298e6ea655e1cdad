package backprop

import (
	"math"
)

// isRuined reports whether a run that took the weights from start to params, and ended
// at the given loss, has blown up. That need not overflow. An unbounded loss may end far
// above where it began; a bounded one shows nothing, but the units saturate or die under
// huge weights. Neither counts unless ignoring the inputs would do as well.
func (t *trainer[T]) isRuined(c course, start []T, loss float64) (bool, error) {
	const swelling, blowUp, rounding = 20, 100, 1e-6
	size := largestMagnitude(t.params)
	if !isFinite(loss) || !isFinite(size) {
		return true, nil
	}
	swollen := size > swelling && size > swelling*largestMagnitude(start)
	if c.method == methodLBFGS || !swollen && loss <= blowUp { // L-BFGS only goes downhill
		return false, nil
	}
	idle := c.train.idleLoss(&t.cfg)
	if swollen && loss > max(idle*(1-rounding), rounding) {
		return true, nil
	}
	if loss <= blowUp*max(idle, 1) {
		return false, nil
	}
	end := cloneGently(nil, t.params)
	defer copyGently(t.params, end)
	copyGently(t.params, start)
	before, err := t.scorer.meanLoss(c.train, nil)
	return loss > blowUp*before, err
}

// idleLoss returns the loss of a network that ignores its inputs. It answers the mean
// target, or zero if its output has no bound: just to reach the mean of such targets
// may take huge weights. It returns +Inf if the targets are too large to tell.
func (s *samples) idleLoss(cfg *Config) (loss float64) {
	columns, err := describeTable(s.targets, cfg.outputs(), s.data.RowWeights, cfg.TargetScale)
	if err != nil {
		return math.Inf(1)
	}
	means := make([]float64, len(columns))
	for j, c := range columns {
		means[j] = c.mean
		loss += c.deviation * c.deviation / 2
	}
	if cfg.Loss == CrossEntropy {
		return s.lessEntropy(entropy(means, cfg.Output))
	}
	if _, most := cfg.Output.reach(); math.IsInf(most, 1) {
		loss += dot(means, means) / 2
	}
	return loss
}

func (c course) diverged(epoch int) error {
	return errorf(ErrDiverged, "%v blew up by epoch %d; lower the rate, or let Fit learn the scaling", c.settings, epoch)
}
