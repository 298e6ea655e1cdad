package backprop

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

// mixedRows returns synthetic rows of an age with gaps, a region with gaps, and a count.
func mixedRows() Dataset {
	gap, north, south := math.NaN(), Category("north"), Category("south")
	return Dataset{
		Inputs: NewMatrix(6, 3, []float64{
			30, north, 1,
			gap, south, 2,
			41, gap, 3,
			30, north, 1,
			gap, south, 2,
			30, south, 1,
		}),
		Targets:  NewMatrix(6, 1, []float64{0, 1, 1, 0, 1, 0}),
		Features: []string{"age", "region", "count"},
		Classes:  []string{"no", "yes"},
		Columns:  []Column{{Optional: true}, {Categories: []string{"north", "south"}, Optional: true}, {}},
	}
}

func TestCategoryNeverChanges(t *testing.T) {
	// The hashes are test vectors of FNV-1a.
	for value, hash := range map[string]uint64{"": 0xcbf29ce484222325, "a": 0xaf63dc4c8601ec8c, "foobar": 0x85944171f73967e8} {
		if got, want := Category(value), float64(1<<52+hash%(1<<52)); got != want {
			t.Errorf("Category(%q) is %f, want %f", value, got, want)
		}
	}
}

func TestDatasetChecksItsColumns(t *testing.T) {
	for _, c := range []struct {
		damage func(*Dataset)
		kind   error
		text   string
	}{
		{func(d *Dataset) { d.Inputs.Set(2, 1, Category("west")) }, nil, ""},
		{func(d *Dataset) { d.Columns = d.Columns[:2] }, ErrShape, "2 entries for 3 inputs"},
		{func(d *Dataset) { d.Inputs.Set(4, 2, math.NaN()) }, ErrValue, `"count") is NaN; it must be finite, unless its Column is Optional (in row 4)`},
		{func(d *Dataset) { d.Inputs.Set(4, 0, math.Inf(1)) }, ErrValue, `"age"`},
		{func(d *Dataset) { d.Inputs.Set(4, 1, 2) }, ErrValue, `Category("north")`},
		{func(d *Dataset) { d.Targets.Set(4, 0, math.NaN()) }, ErrValue, "target"},
		{func(d *Dataset) { d.Columns[1].Categories[1] = "north" }, ErrValue, "same number"},
		{func(d *Dataset) { d.Columns[1].Categories[1] = "\xff" }, ErrValue, "UTF-8"},
		{func(d *Dataset) { d.Columns[1].Categories[1] = strings.Repeat("a", maxNameBytes+1) }, ErrValue, "limit"},
	} {
		d := mixedRows()
		c.damage(&d)
		if _, err := d.Balanced(); !errors.Is(err, c.kind) || !strings.Contains(fmt.Sprint(err), c.text) {
			t.Errorf("got %v, want %v with %q", err, c.kind, c.text)
		}
	}
}

func TestGapsAndCategoriesSurviveJSONAndGob(t *testing.T) {
	d := mixedRows()
	var fromJSON, fromGob Dataset
	var buffer bytes.Buffer
	text := must(json.Marshal(d))
	if err := errors.Join(json.Unmarshal(text, &fromJSON), gob.NewEncoder(&buffer).Encode(d), gob.NewDecoder(&buffer).Decode(&fromGob)); err != nil {
		t.Fatal(err)
	}
	for _, got := range []Dataset{fromJSON, fromGob} {
		if fmt.Sprint(got, got.Inputs.data) != fmt.Sprint(d, d.Inputs.data) {
			t.Errorf("got %v", got)
		}
	}
	for _, bad := range []string{strings.ReplaceAll(string(text), "true", "false"), `{"Inputs":[[1],[2,3]]}`, `{"Targets":[[null]]}`, `{"Inputs":[[]]}`} {
		if err := json.Unmarshal([]byte(bad), &fromJSON); !errors.Is(err, ErrFormat) || fromJSON.checkWithValues() != nil {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	d.Columns = nil
	if _, err := json.Marshal(d); !errors.Is(err, ErrValue) {
		t.Errorf("NaN in a plain column gave %v", err)
	}
}

func FuzzDatasetJSON(f *testing.F) {
	f.Add(must(json.Marshal(mixedRows())))
	f.Add([]byte(`{"Inputs":[],"Targets":[[1]],"RowWeights":[2]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var d, again Dataset
		if err := d.UnmarshalJSON(text); err != nil {
			if !errors.Is(err, ErrFormat) {
				t.Fatalf("a bad error: %v", err)
			}
			return
		}
		if err := json.Unmarshal(must(json.Marshal(d)), &again); err != nil || fmt.Sprint(again) != fmt.Sprint(d) {
			t.Fatalf("%v came back as %v, %v", d, again, err)
		}
	})
}

func TestCompactComparesCategoriesAndGapsExactly(t *testing.T) {
	d := mixedRows()
	d.Targets = NewMatrix(6, 1, nil)
	for tolerance, rows := range map[float64][]int{0: {0, 1, 2, 5}, 1: {0, 1, 2, 5}} {
		got := must(d.Compact(tolerance))
		if want := d.subset(rows); fmt.Sprint(got, got.Inputs.data) != fmt.Sprint(want, want.Inputs.data) {
			t.Errorf("tolerance %v: got\n%v", tolerance, got.Inputs)
		}
	}
	// A gap must not widen the range of its column.
	d = Dataset{Inputs: NewMatrix(4, 1, []float64{1000, math.NaN(), 1001, 1000.05}), Targets: NewMatrix(4, 1, nil), Columns: []Column{{Optional: true}}}
	if got := must(d.Compact(0.1)); fmt.Sprint(got.Inputs.data) != "[1000 NaN 1001]" {
		t.Errorf("got\n%v", got.Inputs)
	}
}

func TestCorrelationsOfCategoriesAndGaps(t *testing.T) {
	got := must(mixedRows().Correlations())
	// Age and count share four rows, region and count five, and age and region three of one age.
	want := []float64{1, 0, 1, 0, 1, 2.0 / 3, 1, 2.0 / 3, 1}
	for i, v := range got.data {
		if !(math.Abs(v-want[i]) < 1e-12) {
			t.Fatalf("got\n%v", got)
		}
	}
}

func TestSubset(t *testing.T) {
	d := mixedRows()
	d.RowWeights = []float64{1, 2, 3, 4, 5, 6}
	got := must(d.Subset([]int{2, 1, 2}))
	if fmt.Sprint(got.Inputs.Transpose().Row(0), got.Targets.data, got.RowWeights) != "[41 NaN 41] [1 1 1] [3 2 3]" {
		t.Errorf("got %v", got)
	}
	for _, rows := range [][]int{nil, {-1}, {0, 6}} {
		if _, err := d.Subset(rows); !errors.Is(err, ErrShape) {
			t.Errorf("rows %v: got %v", rows, err)
		}
	}
}

func TestCopiesCarryColumnsAndShareNothing(t *testing.T) {
	d := mixedRows()
	train, test, err := d.Split(0.5, 1)
	if err != nil {
		t.Fatal(err)
	}
	for i, part := range []Dataset{train, test, must(d.Balanced()), must(d.Subset([]int{0}))} {
		if fmt.Sprint(part.Columns) != fmt.Sprint(d.Columns) {
			t.Errorf("copy %d has the columns %v", i, part.Columns)
		}
		part.Columns[0].Optional, part.Columns[1].Categories[0], part.Features[0], part.Classes[0] = false, "", "", ""
		part.Inputs.data[0], part.Targets.data[0] = -1, -1
		if fmt.Sprint(d) != fmt.Sprint(mixedRows()) {
			t.Fatalf("changing copy %d changed the original", i)
		}
	}
}

func TestADifferenceNeedsTwoColumnsOfNumbers(t *testing.T) {
	withDifference := func(difference string) (*Normalizer, error) {
		scale := new(Normalizer)
		return scale, scale.UnmarshalJSON([]byte(`{"Offsets":[0,0],"Scales":[1,1],"Differences":[` + difference + `]}`))
	}
	for _, bad := range []string{`{"A":0,"B":2,"Knots":[0,1]}`, `{"A":1,"B":1,"Knots":[0,1]}`, `{"A":0,"B":1,"Knots":[1,0]}`, `{"A":0,"B":1}`} {
		_, err := withDifference(bad)
		wantError(t, err, ErrFormat, "difference")
	}
	scale := must(withDifference(`{"A":0,"B":1,"Ratio":1,"Knots":[0,1]}`))
	_, err := New(Config{Layers: []int{2, 1}, InputScale: scale, Columns: []Column{{}, {Hashed: 3}}})
	wantError(t, err, ErrValue, "input 1 holds categories")
}
