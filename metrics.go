package backprop

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/score"
)

// Metrics scores a network on a data set. Every figure counts rows by their weight.
// One that does not apply is zero or nil, never NaN.
type Metrics struct {
	Rows int     // those of weight above zero
	Loss float64 // the mean loss per row, on scaled targets

	// RMSE is the root of the mean squared error over all outputs, and MAE the mean absolute
	// error, both in raw units. R2 is the share of a target's variance that the network
	// explains, averaged over the outputs. A constant target scores 1 if it is hit exactly,
	// and otherwise 0.
	RMSE, MAE, R2 float64

	// The rest apply where the outputs stand for classes: Sigmoid or Softmax with no
	// TargetScale, Config.Codes, one-hot targets, or two named classes in one column.
	// Classes win as in [Network.Classify].
	//
	// Several Sigmoid outputs are independent flags instead, each on above 0.5, if some row
	// has no target or several targets on, and they do not sum to 1.

	Accuracy float64 // the share of rows whose class wins, or whose flags are all right
	AllBits  float64 // the share of rows with every output on its target's side of 0.5

	// AUC is the area under the ROC curve, and AveragePrecision that under the curve of
	// precision against recall, as scikit-learn defines them. Of two classes, the second is
	// the positive one. For more, or for flags, they are the plain mean over the outputs
	// whose target is on in some rows and off in others. They do not apply if a target lies
	// between 0.25 and 0.75, or above 128 outputs.
	//
	// They are exact for one or two outputs, and for more up to 524,288 rows × outputs.
	// Beyond that they come from a repeatable sample, which keeps all rows of a rare class.
	AUC, AveragePrecision float64

	// RareAveragePrecision is, for two classes, the average precision with the rarer one as the positive one.
	RareAveragePrecision float64

	Classes   []string    // the names of the classes or flags, in the order of the fields below
	Confusion [][]float64 // rows by true class, then by answer; nil for flags, and above 4,096 classes
	Precision []float64   // the share of a class's answers that are right; 0 if it has none
	Recall    []float64   // the share of a class's rows that are found; 0 if it has none
}

// Evaluate scores the network on a data set, whose columns it matches as Fit does. It makes
// one pass, which it shares among goroutines as [Network.QueryBatch] does.
func (n *Network) Evaluate(data Dataset) (Metrics, error) {
	m, err := n.pin()
	if err != nil {
		return Metrics{}, err
	}
	defer m.unpin()
	pool := parallel.New(0)
	defer pool.Stop()
	var card scorecard
	if err := card.add(context.Background(), pool, m, data); err != nil {
		return Metrics{}, err
	}
	return card.metrics(pool)
}

// A scorecard gathers Metrics from one or more models of the same outputs.
type scorecard struct {
	score.Card
	loss         float64  // the weighted mean so far
	names        []string // of the classes
	secondOutput int      // that which stands for the second of two classes, or −1
}

// add scores m on data.
func (s *scorecard) add(ctx context.Context, pool *parallel.Pool, m *model, data Dataset) error {
	cfg, rows, err := m.samplesToScore(data)
	if err != nil {
		return err
	}
	if s.Outputs == nil {
		s.start(cfg, data)
	}
	var b score.Block
	var targets []float64
	loss, err := m.engine.Score(ctx, pool, rows, func(batch []int, answers []float64) {
		b.Answers, b.Targets = answers, rows.Targets.Packed(batch, &targets)
		b.Weights = slices.Grow(b.Weights[:0], len(batch))
		for _, row := range batch {
			b.Weights = append(b.Weights, rows.RowWeight(row))
		}
		s.Add(pool, b)
	})
	if err != nil {
		return m.explainScoring(cfg, err)
	}
	s.loss += (loss - s.loss) * min(rows.Weight/s.Weight, 1)
	return nil
}

// samplesToScore lines data up with m. The configuration has the data's names where m has none.
func (m *model) samplesToScore(data Dataset) (*Config, *engine.Samples, error) {
	cfg := m.cfg.settled()
	cfg.adoptNames(data)
	rows, err := m.samples(&cfg, data)
	return &cfg, rows, err
}

// explainScoring names the row behind an error of the engine's.
func (m *model) explainScoring(cfg *Config, err error) error {
	bad, ok := err.(engine.RowError)
	if !ok {
		return err
	}
	if err := cfg.explainSamples(bad.Samples); err != errScaledOverflow {
		return err
	}
	var scratch engine.Scratch
	input, answer := make([]float64, cfg.inputs()), make([]float64, cfg.outputs())
	for _, row := range bad.Samples.Rows {
		if !scratch.Query(m.engine, answer, bad.Samples.Inputs.Row(row, input)) {
			return inRow(errOverflow, row)
		}
	}
	return errOverflow
}

func (s *scorecard) start(cfg *Config, data Dataset) {
	s.Outputs = slices.Repeat([]score.Errors{{Unit: 1}}, cfg.outputs())
	for j, scale := range cfg.TargetScale.steps.Scales {
		s.Outputs[j].Unit = scale
	}
	n, outputs := cfg.classCount(), cfg.outputs()
	declared := len(cfg.Codes) > 0 || data.sharesOneColumn() || cfg.isBinary() && len(cfg.Classes) == 2
	if n < 2 || !(declared || cfg.Output.givesProbabilities() && cfg.TargetScale.isIdentity() || isOneHot(data.Targets)) {
		return
	}
	for class := range n {
		s.names = append(s.names, cfg.className(class))
	}
	s.Classes = score.NewClasses(n, outputs, cfg.winner)
	s.Classes.MayBeFlags = cfg.Output == Sigmoid && outputs > 1 && !declared
	switch {
	case n != 2:
		s.secondOutput = -1
	case len(cfg.Codes) > 0:
		s.secondOutput = largest(cfg.Codes[cfg.Classes[1]])
	default:
		s.secondOutput = outputs - 1
	}
}

func (s *scorecard) metrics(pool *parallel.Pool) (Metrics, error) {
	m, outputs := Metrics{Rows: s.Rows, Loss: s.loss, Classes: s.names}, float64(len(s.Outputs))
	for _, o := range s.Outputs {
		m.RMSE = math.Hypot(m.RMSE, o.Unit*math.Sqrt(o.Squared))
		m.MAE += math.Abs(o.Unit) * o.Absolute / outputs
		if o.Variance > 0 {
			m.R2 += 1 - o.Squared/o.Variance
		} else if o.Squared == 0 {
			m.R2++
		}
	}
	m.RMSE, m.R2 = m.RMSE/math.Sqrt(outputs), m.R2/outputs
	if !isFinite(m.Loss) || !isFinite(m.RMSE) || !isFinite(m.R2) {
		return Metrics{}, errTooLargeToScore
	}
	if s.Classes != nil {
		s.fillClasses(pool, &m)
	}
	return m, nil
}

var errTooLargeToScore = errorf(ErrValue, "the errors are too large to score: their squares overflow")

// fillClasses sets the fields of m that apply to classes or flags.
func (s *scorecard) fillClasses(pool *parallel.Pool, m *Metrics) {
	c := s.Classes
	tallies, rankings := c.ByClass, c.Rankings()
	if c.AreFlags {
		tallies = nil
		for _, flag := range c.Outputs {
			tallies = append(tallies, flag.Tally)
		}
	} else if rankings != nil && s.secondOutput >= 0 {
		rankings = rankings[s.secondOutput:][:1]
	}
	var hits, truths float64
	for _, t := range tallies {
		m.Precision = append(m.Precision, ratio(t.Hits, t.Answers))
		m.Recall = append(m.Recall, ratio(t.Hits, t.Truths))
		hits += t.Hits
		truths += t.Truths
	}
	m.AllBits = c.AllBits / s.Weight
	m.Accuracy = m.AllBits
	if !c.AreFlags {
		m.Accuracy, m.Confusion = ratio(hits, truths), c.Confusion
	}
	m.AUC, m.AveragePrecision = s.MeanAreas(pool, rankings)
	if len(rankings) == 1 && len(tallies) == 2 {
		m.RareAveragePrecision = m.AveragePrecision
		if tallies[0].Truths < tallies[1].Truths {
			_, m.RareAveragePrecision, _ = rankings[0].Reversed().Areas()
		}
	}
}

// ratio returns part/whole, or 0 if there is no whole.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
