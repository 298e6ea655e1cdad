package recipe

import (
	"context"
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/train"
)

// SeemsTrained reports whether weights that came from elsewhere are worth more than random ones:
// they answer a task's rows better than a constant does, or they have the pattern that training
// leaves. Its error is that of ctx.
func SeemsTrained(ctx context.Context, pool *parallel.Pool, t Task, net engine.Network) (bool, error) {
	const mostRows, errors = 2000, 2
	if hasTrainedPattern(net) {
		return true, nil
	}
	// The mean of few rows has seen their answers, so one row that says nothing joins them.
	baseline := t.Baseline()
	for k := range baseline.Sums {
		baseline.Sums[k] *= 1 - 1/float64(1+len(t.Rows.Rows))
	}
	h := t.Holding(baseline, t.Rows.Use(t.Spec, random.Spread(t.Rows.Rows, mostRows)))
	answers, err := h.AskAll(ctx, pool, net)
	return h.Beats(h.ScoreAlone(answers), h.ScoreConstant(), errors), err
}

// hasTrainedPattern reports whether weights are clearly not random. Gradient descent grows a hidden
// unit's weights in and out together (Du, Hu and Lee, 2018), so their sizes come to correlate.
func hasTrainedPattern(net engine.Network) bool {
	const leastErrors = 4
	layers := train.Layers(net.Spec(), net.Weights())
	evidence, count := 0.0, 0.0
	for i, l := range layers[:len(layers)-1] {
		var n, x, y, xx, yy, xy float64
		for u := range l.Units {
			if in, out := train.Strengths(layers, i, u); out > 0 {
				in, out = math.Sqrt(in), math.Sqrt(out)
				n, x, y, xx, yy, xy = n+1, x+in, y+out, xx+in*in, yy+out*out, xy+in*out
			}
		}
		// Fisher's transform of the correlation has the variance 1/(n − 3).
		r := (n*xy - x*y) / math.Sqrt((n*xx-x*x)*(n*yy-y*y))
		if n > 3 && kernel.IsFinite(r) {
			evidence += (n - 3) * math.Atanh(min(max(r, -0.99), 0.99))
			count += n - 3
		}
	}
	return evidence > leastErrors*math.Sqrt(count)
}
