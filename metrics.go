package backprop

import (
	"context"
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/span"
)

// Metrics scores a network on a data set. Every figure counts rows by their weight.
// One that does not apply is zero or nil, never NaN.
type Metrics struct {
	Rows int     // those of weight above zero
	Loss float64 // the mean loss per row, on scaled targets

	// RMSE is the root of the mean squared error over all outputs, in raw units.
	// R2 is the share of a target's variance that the network explains, averaged over
	// the outputs. A constant target scores 1 if it is hit exactly, and otherwise 0.
	RMSE, R2 float64

	// The rest apply where the outputs stand for classes: Sigmoid or Softmax with no
	// TargetScale, Config.Codes, one-hot targets, or two named classes in one column.
	// Classes win as in [Network.Classify].

	Accuracy float64 // the share of rows whose class wins
	AllBits  float64 // the share of rows with every output on its target's side of 0.5

	Classes   []string    // the names of the classes, in the order of the fields below
	Confusion [][]float64 // rows by true class, then by answer; nil above 4,096 classes
	Precision []float64   // the share of a class's answers that are right; 0 if it has none
	Recall    []float64   // the share of a class's rows that are found; 0 if it has none
}

// Evaluate scores the network on a data set, whose columns it matches as Fit does.
func (n *Network) Evaluate(data Dataset) (Metrics, error) {
	m, err := n.pin()
	if err != nil {
		return Metrics{}, err
	}
	defer m.unpin()
	var score scorecard
	if err := score.add(m, data); err != nil {
		return Metrics{}, err
	}
	return score.metrics()
}

// A scorecard gathers Metrics from one or more models of the same outputs.
type scorecard struct {
	rows            int
	weight          float64
	loss, allBits   float64 // weighted means so far
	outputs         []outputScore
	classes         []string
	truths, answers []float64 // weight by class
	hits            []float64
	confusion       [][]float64
}

// An outputScore holds weighted means, updated as in West (1979) so that they neither
// overflow nor cancel. The squares are in units of the output's scale, which keeps
// those of huge or tiny targets in range.
type outputScore struct{ unit, mean, variance, squaredError float64 }

// add scores m on data.
func (s *scorecard) add(m *model, data Dataset) error {
	cfg := m.cfg.settled()
	cfg.adoptNames(data)
	rows, err := cfg.samples(data)
	if err != nil {
		return err
	}
	pool := parallel.New(0)
	loss, err := m.engine.MeanLoss(context.Background(), pool, rows)
	pool.Stop()
	if err != nil {
		return cfg.explainSamples(rows) // the engine may lack the data's names
	}
	if s.outputs == nil {
		s.start(&cfg, data)
	}
	s.loss += (loss - s.loss) * (rows.Weight / (s.weight + rows.Weight))

	const valuesPerBatch = 1 << 18
	buffer := make([]float64, cfg.outputs())
	for part := range span.First(len(rows.Rows)).Pieces(max(kernel.TileRows, valuesPerBatch/cfg.outputs())) {
		batch := rows.Rows[part.From:part.To]
		outputs, err := m.queryRows(rows.Inputs, batch, len(batch))
		if err != nil {
			return err
		}
		cfg.Output.likeTargets(outputs.data)
		for i, row := range batch {
			s.addRow(&cfg, outputs.Row(i), rows.Targets.Row(row, buffer), data.weight(row))
		}
	}
	return nil
}

func (s *scorecard) start(cfg *Config, data Dataset) {
	const mostConfused = 1 << 12
	s.outputs = make([]outputScore, cfg.outputs())
	for j := range s.outputs {
		s.outputs[j].unit = 1
	}
	for j, scale := range cfg.TargetScale.steps.Scales {
		s.outputs[j].unit = scale
	}
	n := cfg.classCount()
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
	s.truths, s.answers, s.hits = make([]float64, n), make([]float64, n), make([]float64, n)
}

func (s *scorecard) addRow(cfg *Config, outputs, targets []float64, weight float64) {
	s.rows++
	s.weight += weight
	share, allBits := weight/s.weight, 1.0
	for j, t := range targets {
		o, y := &s.outputs[j], outputs[j]
		step, miss := (t-o.mean)/o.unit, (y-t)/o.unit
		o.mean += share * (t - o.mean)
		o.variance += share * (step*(1-share)*step - o.variance)
		o.squaredError += share * (miss*miss - o.squaredError)
		if binaryClass(y) != binaryClass(t) {
			allBits = 0
		}
	}
	if s.classes == nil {
		return
	}
	s.allBits += allBits * weight
	truth, answer := cfg.winner(targets), cfg.winner(outputs)
	s.truths[truth] += weight
	s.answers[answer] += weight
	if truth == answer {
		s.hits[truth] += weight
	}
	if s.confusion != nil {
		s.confusion[truth][answer] += weight
	}
}

func (s *scorecard) metrics() (Metrics, error) {
	m := Metrics{Rows: s.rows, Loss: s.loss, AllBits: s.allBits / s.weight, Classes: s.classes, Confusion: s.confusion}
	for _, o := range s.outputs {
		m.RMSE = math.Hypot(m.RMSE, o.unit*math.Sqrt(o.squaredError))
		if o.variance > 0 {
			m.R2 += 1 - o.squaredError/o.variance
		} else if o.squaredError == 0 {
			m.R2++
		}
	}
	m.RMSE, m.R2 = m.RMSE/math.Sqrt(float64(len(s.outputs))), m.R2/float64(len(s.outputs))
	if !isFinite(m.Loss) || !isFinite(m.RMSE) || !isFinite(m.R2) {
		return Metrics{}, errorf(ErrValue, "the errors are too large to score: their squares overflow")
	}
	ratio := func(part, whole float64) float64 {
		if whole == 0 {
			return 0
		}
		return part / whole
	}
	m.Accuracy = ratio(kernel.Sum(s.hits), kernel.Sum(s.truths))
	for class, hits := range s.hits {
		m.Precision = append(m.Precision, ratio(hits, s.answers[class]))
		m.Recall = append(m.Recall, ratio(hits, s.truths[class]))
	}
	return m, nil
}
