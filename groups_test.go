package backprop

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// subjectRows has ten like rows for each of some subjects, whose class is a coin's toss.
func subjectRows(r *rand.Rand, subjects int) Dataset {
	people := normalRows(r, subjects, 6, 1, func(_, y []float64) { y[0] = float64(r.IntN(2)) })
	var groups []int
	d := normalRows(r, 10*subjects, 6, 1, func(x, y []float64) {
		k := len(groups) % subjects
		groups, y[0] = append(groups, k), people.Targets.At(k, 0)
		for j := range x {
			x[j] = people.Inputs.At(k, j) + 0.1*x[j]
		}
	})
	d.Groups = groups
	return d
}

func TestNoFitTrustsWhatItLearnedOfAGroup(t *testing.T) {
	skipLongFits(t)
	r := seeded(140)
	grouped, test := subjectRows(r, 40), subjectRows(r, 200)
	plain := grouped
	plain.Groups = nil
	for name, c := range map[string]struct {
		data Dataset
		opts FitOptions
	}{"groups": {grouped, FitOptions{}}, "validation rows": {plain, FitOptions{Validation: subjectRows(r, 40)}}} {
		fitted := smallNetwork(Sigmoid, 6, 32, 1)
		must(fitted.Fit(t.Context(), c.data, c.opts))
		c.opts.Epochs = 20
		learned, _ := mustLearn(t, Config{}, c.data, c.opts)
		for _, net := range []*Network{fitted, learned} {
			if loss := must(net.Evaluate(test)).Loss; loss > 0.8 {
				t.Errorf("with %s, %v has a loss of %v on new subjects", name, net.Config().Layers, loss)
			}
		}
	}
}

func TestScoresAreThoseOfANewGroup(t *testing.T) {
	data, cfg, opts := subjectRows(seeded(141), 40), Config{Layers: []int{6, 16, 1}}, FitOptions{Optimizer: LBFGS{}, Epochs: 40}
	search := must(SearchHidden(t.Context(), cfg, data, SearchOptions{Sizes: []int{16}, Fit: opts}))
	for _, m := range []Metrics{must(data.CrossValidate(t.Context(), cfg, opts, 4)), search.Trials[0].Validation} {
		if m.AUC > 0.75 || m.Rows != 400 {
			t.Errorf("the score is\n%v", m)
		}
	}
	wantError(t, errorOf(data.CrossValidate(t.Context(), cfg, opts, 41)), ErrValue, "41 folds of 40 groups")
	data.Groups = data.Groups[1:]
	wantError(t, errorOf(data.CrossValidate(t.Context(), cfg, opts, 4)), ErrShape, "399 Groups")
}

func TestSplitKeepsGroupsAndCopiesTogether(t *testing.T) {
	r := seeded(142)
	grouped, once := subjectRows(r, 30), bendRows(r, 100, 1)
	copied := once.subset(slices.Repeat(once.rowsInUse(), 3))
	for seed := range uint64(10) {
		train, test, err := grouped.Split(0.2, seed)
		if noError(t, err); len(test.Groups) != 60 || slices.ContainsFunc(test.Groups, func(g int) bool { return slices.Contains(train.Groups, g) }) {
			t.Errorf("seed %d tests the groups %v", seed, test.Groups)
		}
		train, test, err = copied.Split(0.2, seed)
		if noError(t, err); test.Inputs.rows != 60 || slices.ContainsFunc(test.Targets.data, func(y float64) bool { return slices.Contains(train.Targets.data, y) }) {
			t.Errorf("seed %d has a row on both sides, or tests %d", seed, test.Inputs.rows)
		}
	}
	clear(grouped.Groups)
	_, _, err := grouped.Split(0.2, 1)
	wantError(t, err, ErrShape, "two groups")
}

func TestEveryReaderGivesGroups(t *testing.T) {
	type visit struct {
		Who  *int `backprop:",group"`
		X, Y float64
	}
	seven, nine := 7, 9
	records := must(FromRecords([]visit{{&nine, 1, 2}, {&seven, 2, 1}, {nil, 3, 5}, {&nine, 4, 4}}, "Y"))
	const text = "X,Who,Y\n1,ann,2\n2,7,1\n3,,5\n4, Ann ,4\n"
	file := must(ReadCSV(strings.NewReader(text), CSVOptions{Group: "who"}))
	net := must(New(Config{Layers: []int{1, 1}, Output: Linear, Features: file.Features, Classes: file.Classes}))
	var decoded Dataset
	noError(t, json.Unmarshal(must(json.Marshal(file)), &decoded))
	for _, d := range []Dataset{records, file, decoded, must(net.ReadCSV(strings.NewReader(text), CSVOptions{Group: "#2"}))} {
		if !slices.Equal(d.Groups, []int{0, 1, 2, 0}) || !slices.Equal(d.Features, []string{"X"}) {
			t.Errorf("the groups are %v, and the features %v", d.Groups, d.Features)
		}
	}
	wantError(t, errorOf(ReadCSV(strings.NewReader(text), CSVOptions{Group: "shop"})), ErrValue, "Group", "shop")
	type twice struct {
		A, B int `backprop:",group"`
		X, Y float64
	}
	wantError(t, errorOf(FromRecords([]twice{{}}, "Y")), ErrValue, "only one field")
}
