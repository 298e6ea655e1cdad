package backprop

import (
	"context"
	"math"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/ranking"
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

const (
	mostConfused     = 1 << 12 // classes
	mostRanked       = 1 << 7  // outputs; with more, each one's sample would be too small
	mostRankedScores = 1 << 19
)

// Evaluate scores the network on a data set, whose columns it matches as Fit does. It makes
// one pass, which it shares among goroutines as [Network.QueryBatch] does.
func (n *Network) Evaluate(data Dataset) (Metrics, error) {
	m, err := n.pin()
	if err != nil {
		return Metrics{}, err
	}
	defer m.unpin()
	var score scorecard
	if err := score.add(context.Background(), 0, m, data); err != nil {
		return Metrics{}, err
	}
	return score.metrics()
}

// A scorecard gathers Metrics from one or more models of the same outputs.
type scorecard struct {
	workers int
	rows    int
	weight  float64
	loss    float64 // the weighted mean so far
	outputs []outputScore

	// These are nil unless the outputs stand for classes. Whether they are flags instead
	// shows only in the rows, so both are counted.
	classes        []string
	byClass, byBit []tally
	confusion      [][]float64
	rankings       []ranking.Ranking // by output; nil once they do not apply
	allBits        float64           // a weight
	mayBeFlags     bool
	areFlags       bool
	secondOutput   int // that which stands for the second of two classes, or −1
}

// An outputScore holds weighted means, updated as in West (1979) so that they neither
// overflow nor cancel. The errors are in units of the output's scale, which keeps the
// squares of huge or tiny targets in range.
type outputScore struct{ unit, mean, variance, squaredError, absoluteError float64 }

// A tally holds the weight of the rows where a class or flag is the truth, the answer, and both.
type tally struct{ truths, answers, hits float64 }

// add scores m on data, with so many workers as in FitOptions.
func (s *scorecard) add(ctx context.Context, workers int, m *model, data Dataset) error {
	cfg, rows, err := m.samplesToScore(data)
	if err != nil {
		return err
	}
	if s.workers = workers; s.outputs == nil {
		s.start(cfg, data)
	}
	for j := range s.rankings {
		s.rankings[j].Expect(len(rows.Rows))
	}
	pool := parallel.New(workers)
	defer pool.Stop()
	buffer := make([]float64, cfg.outputs())
	loss, err := m.engine.Score(ctx, pool, rows, func(batch []int, answers []float64) {
		for i, row := range batch {
			outputs, targets, weight := answers[i*len(buffer):][:len(buffer)], rows.Targets.Row(row, buffer), rows.RowWeight(row)
			if s.addErrors(outputs, targets, weight); s.classes != nil {
				s.addBits(outputs, targets, weight)
				s.addClass(cfg, outputs, targets, weight)
			}
		}
	})
	if err != nil {
		return m.explainScoring(cfg, err)
	}
	s.loss += (loss - s.loss) * min(rows.Weight/s.weight, 1)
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
	s.outputs = make([]outputScore, cfg.outputs())
	for j := range s.outputs {
		s.outputs[j].unit = 1
	}
	for j, scale := range cfg.TargetScale.steps.Scales {
		s.outputs[j].unit = scale
	}
	n, outputs := cfg.classCount(), cfg.outputs()
	declared := len(cfg.Codes) > 0 || data.sharesOneColumn() || cfg.isBinary() && len(cfg.Classes) == 2
	if n < 2 || !(declared || cfg.Output.givesProbabilities() && cfg.TargetScale.isIdentity() || isOneHot(data.Targets)) {
		return
	}
	for class := range n {
		s.classes = append(s.classes, cfg.className(class))
		if n <= mostConfused {
			s.confusion = append(s.confusion, make([]float64, n))
		}
	}
	s.byClass, s.byBit = make([]tally, n), make([]tally, outputs)
	s.mayBeFlags = cfg.Output == Sigmoid && outputs > 1 && !declared
	switch s.secondOutput = -1; {
	case n == 2 && len(cfg.Codes) > 0:
		s.secondOutput = largest(cfg.Codes[cfg.Classes[1]])
	case n == 2:
		s.secondOutput = outputs - 1
	}
	most := mostRankedScores / outputs
	if outputs <= 2 {
		most = math.MaxInt
	}
	for j := 0; j < outputs && outputs <= mostRanked; j++ {
		s.rankings = append(s.rankings, ranking.New(most))
	}
}

func (s *scorecard) addErrors(outputs, targets []float64, weight float64) {
	s.rows++
	s.weight += weight
	share := weight / s.weight
	for j, t := range targets {
		o := &s.outputs[j]
		step, miss := (t-o.mean)/o.unit, (outputs[j]-t)/o.unit
		o.mean += share * (t - o.mean)
		o.variance += share * (step*(1-share)*step - o.variance)
		o.squaredError += share * (miss*miss - o.squaredError)
		o.absoluteError += share * (math.Abs(miss) - o.absoluteError)
	}
}

// addBits scores each output by itself.
func (s *scorecard) addBits(outputs, targets []float64, weight float64) {
	weights := [2]float64{0, weight} // indexed by bits, on which a branch would be a coin toss
	on, wrong := 0, 0
	for j, t := range targets {
		truth, answer, bit := binaryClass(t), binaryClass(outputs[j]), &s.byBit[j]
		bit.truths += weights[truth]
		bit.answers += weights[answer]
		bit.hits += weights[truth&answer]
		on, wrong = on+truth, wrong|(truth^answer)
		if math.Abs(t-0.5) < 0.25 {
			s.rankings = nil
		}
	}
	s.allBits += weights[1-wrong]
	for j := range s.rankings {
		s.rankings[j].Add(outputs[j], weight, targets[j] > 0.5)
	}
	const slack = 1e-3 // for shares that were rounded
	if s.mayBeFlags && on != 1 && math.Abs(kernel.Sum(targets)-1) > slack {
		s.areFlags = true
	}
}

func (s *scorecard) addClass(cfg *Config, outputs, targets []float64, weight float64) {
	if s.areFlags {
		return
	}
	truth, answer := cfg.winner(targets), cfg.winner(outputs)
	s.byClass[truth].truths += weight
	s.byClass[answer].answers += weight
	if truth == answer {
		s.byClass[truth].hits += weight
	}
	if s.confusion != nil {
		s.confusion[truth][answer] += weight
	}
}

func (s *scorecard) metrics() (Metrics, error) {
	m, outputs := Metrics{Rows: s.rows, Loss: s.loss, AllBits: s.allBits / s.weight, Classes: s.classes}, float64(len(s.outputs))
	for _, o := range s.outputs {
		m.RMSE = math.Hypot(m.RMSE, o.unit*math.Sqrt(o.squaredError))
		m.MAE += math.Abs(o.unit) * o.absoluteError / outputs
		if o.variance > 0 {
			m.R2 += 1 - o.squaredError/o.variance
		} else if o.squaredError == 0 {
			m.R2++
		}
	}
	m.RMSE, m.R2 = m.RMSE/math.Sqrt(outputs), m.R2/outputs
	if !isFinite(m.Loss) || !isFinite(m.RMSE) || !isFinite(m.R2) {
		return Metrics{}, errTooLargeToScore
	}

	tallies, rankings := s.byClass, s.rankings
	if s.areFlags {
		tallies = s.byBit
	} else if rankings != nil && s.secondOutput >= 0 {
		rankings = rankings[s.secondOutput:][:1]
	}
	var all tally
	for _, t := range tallies {
		m.Precision, m.Recall = append(m.Precision, ratio(t.hits, t.answers)), append(m.Recall, ratio(t.hits, t.truths))
		all.hits, all.truths = all.hits+t.hits, all.truths+t.truths
	}
	if m.Accuracy = m.AllBits; !s.areFlags {
		m.Accuracy, m.Confusion = ratio(all.hits, all.truths), s.confusion
	}
	m.AUC, m.AveragePrecision = s.meanAreas(rankings)
	if len(rankings) == 1 && len(tallies) == 2 {
		m.RareAveragePrecision = m.AveragePrecision
		if tallies[0].truths < tallies[1].truths {
			_, m.RareAveragePrecision, _ = rankings[0].Reversed().Areas()
		}
	}
	return m, nil
}

var errTooLargeToScore = errorf(ErrValue, "the errors are too large to score: their squares overflow")

// meanAreas averages over the rankings that have rows of both kinds.
func (s *scorecard) meanAreas(rankings []ranking.Ranking) (auc, averagePrecision float64) {
	const workPerScore = 64 // in multiply-adds of a vector
	pool := parallel.New(s.workers)
	defer pool.Stop()
	aucs, precisions, counts := make([]float64, len(rankings)), make([]float64, len(rankings)), make([]float64, len(rankings))
	pool.Run(pool.WorkersFor(int64(s.rows)*int64(len(rankings))*workPerScore, parallel.WorkPerHelper), len(rankings), func(_, j int) {
		var ok bool
		if aucs[j], precisions[j], ok = rankings[j].Areas(); ok {
			counts[j] = 1
		}
	})
	return ratio(kernel.Sum(aucs), kernel.Sum(counts)), ratio(kernel.Sum(precisions), kernel.Sum(counts))
}

// ratio returns part/whole, or 0 if there is no whole.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
