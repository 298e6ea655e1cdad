package train

import (
	"fmt"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
)

// A Divergence is the error of a fit that blew up.
type Divergence struct {
	Epoch      int
	Validation bool // it was the loss on the validation rows that overflowed
}

func (d Divergence) Error() string { return fmt.Sprintf("diverged by epoch %d", d.Epoch) }

// hasDiverged reports whether a run that took the weights from start to params, and ended
// at the given loss, has blown up. That need not overflow. An unbounded loss may end far
// above where it began; a bounded one shows nothing, but the units saturate or die under
// huge weights. Neither counts unless ignoring the inputs would do as well.
func (t *trainer[T]) hasDiverged(start []T, loss float64) (bool, error) {
	const growth, blowUp, rounding = 20, 100, 1e-6
	size := kernel.LargestMagnitude(t.net.Params())
	if !kernel.IsFinite(loss) || !kernel.IsFinite(size) {
		return true, nil
	}
	grown := size > growth && size > growth*kernel.LargestMagnitude(start)
	if t.Method == optimize.MethodLBFGS || !grown && loss <= blowUp { // L-BFGS only goes downhill
		return false, nil
	}
	constant := t.untrained
	if grown && loss > max(constant*(1-rounding), rounding) {
		return true, nil
	}
	if loss <= blowUp*max(constant, 1) {
		return false, nil
	}
	end := kernel.Clone(nil, t.net.Params())
	defer kernel.Copy(t.net.Params(), end)
	kernel.Copy(t.net.Params(), start)
	before, err := t.scorer.MeanLoss(t.finalTrain, nil)
	return loss > blowUp*before, err
}
