package backprop

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type policy struct {
	ID     int
	Age    *float64  `json:"age"`
	Region string    `json:"region"`
	Zip    int       `json:"zip" backprop:",categorical"`
	Smoker bool      `json:"smoker"`
	Joined time.Time `json:"joined"`
	Note   []string  `json:"-"`
	Risk   string    `json:"risk"`
}

// drawPolicies returns synthetic records, and the same as a CSV file.
func drawPolicies(r *rand.Rand, count int) (records []policy, file string) {
	file = "ID,age,region,zip,smoker,joined,risk\n"
	for i := range count {
		p := policy{ID: i, Region: []string{"north", "south", "far east", ""}[r.IntN(4)], Zip: 1000 + r.IntN(3), Smoker: r.IntN(2) == 0,
			Joined: time.Date(2020, 1, r.IntN(900), r.IntN(24), 0, 0, 0, time.FixedZone("", 3600)), Risk: "low"}
		age := ""
		if r.IntN(5) > 0 {
			years := float64(20+r.IntN(50)) + 0.5
			p.Age, age = &years, fmt.Sprint(years)
		}
		if p.Smoker || p.Region == "north" {
			p.Risk = "high"
		}
		if i%25 == 24 {
			p.Region = strings.ToUpper(p.Region) + " "
		}
		records = append(records, p)
		file += fmt.Sprintf("%d,%s,%s,%d,%v,%s,%s\n", i, age, p.Region, p.Zip, p.Smoker, p.Joined.Format(time.RFC3339), p.Risk)
	}
	return records, file
}

func TestRecordsAndFilesGiveTheSameData(t *testing.T) {
	records, file := drawPolicies(rand.New(rand.NewPCG(1, 1)), 200)
	got, want := must(FromRecords(records, "risk")), must(ReadCSV(strings.NewReader(file), CSVOptions{Categorical: []string{"zip"}}))
	if fmt.Sprint(got, got.Inputs.data, got.Targets.data) != fmt.Sprint(want, want.Inputs.data, want.Targets.data) || got.checkWithValues() != nil {
		t.Errorf("got %v, want %v", got, want)
	}
	const columns = "[age region zip smoker joined] " +
		"[{[] true false 0} {[far east north south] true false 0} {[1000 1001 1002] false false 0} {[] false false 0} {[] false true 0}]"
	if fmt.Sprint(got.Features, got.Columns) != columns {
		t.Errorf("got %v %v", got.Features, got.Columns)
	}
}

func TestEveryFormOfARecordGivesTheSameRow(t *testing.T) {
	records, file := drawPolicies(rand.New(rand.NewPCG(1, 2)), 200)
	d := must(FromRecords(records, "risk"))
	net := must(New(Config{Layers: []int{5, 8, 2}, Output: Softmax, Features: d.Features, Classes: d.Classes, Columns: d.Columns}))
	lines, fromFile := strings.Split(file, "\n"), must(net.ReadCSV(strings.NewReader(file), CSVOptions{}))
	if !slices.Equal(fromFile.Targets.data, d.Targets.data) {
		t.Error("the file's targets differ")
	}
	for i, record := range records {
		var object, exact map[string]any
		text := must(json.Marshal(record))
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		if err := errors.Join(json.Unmarshal(text, &object), decoder.Decode(&exact)); err != nil {
			t.Fatal(err)
		}
		texts, form := map[string]string{}, url.Values{}
		for j, cell := range strings.Split(lines[i+1], ",") {
			name := strings.Split(lines[0], ",")[j]
			texts[name], form[name] = cell, []string{cell}
		}
		want := fmt.Sprint(d.Inputs.Row(i))
		for _, record := range []any{record, &record, object, exact, texts, form} {
			if got, err := net.Row(record); err != nil || fmt.Sprint(got) != want {
				t.Fatalf("%T %v: got %v, %v, want %v", record, record, got, err, want)
			}
		}
		if got := fmt.Sprint(fromFile.Inputs.Row(i)); got != want {
			t.Fatalf("line %q: got %v, want %v", lines[i+1], got, want)
		}
	}
}

func TestLoadedNetworkFillsGapsThatTrainingLacked(t *testing.T) {
	records, _ := drawPolicies(rand.New(rand.NewPCG(1, 3)), 200)
	fitted, loaded := must(New(Config{Layers: []int{5, 8, 2}, Output: Softmax})), new(Network)
	must(fitted.Fit(t.Context(), must(FromRecords(records, "risk")), FitOptions{Optimizer: LBFGS{L2: 1}, Epochs: 40}))
	if err := loaded.UnmarshalBinary(must(fitted.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	object := map[string]any{"region": "NORTH", "zip": nil, "smoker": false, "joined": nil}
	want := must(fitted.Row(object))
	if joined := time.Unix(int64(want[4]), 0); joined.UTC().Year() != 2021 {
		t.Errorf("the typical date is %v", joined)
	}
	file := must(loaded.ReadCSV(strings.NewReader("joined,smoker,zip,region,age\nNA,false,,north,\n"), CSVOptions{}))
	for _, row := range [][]float64{must(loaded.Row(object)), file.Inputs.Row(0)} {
		if p := must(loaded.Classify(row)); fmt.Sprint(row) != fmt.Sprint(want) || p != must(fitted.Classify(want)) || p.Name != "high" {
			t.Errorf("got %v and %+v, want %v", row, p, want)
		}
	}
}

func TestRecordErrorsHaveAKind(t *testing.T) {
	d := mixedRows()
	net := must(New(Config{Layers: []int{3, 1}, Features: d.Features, Columns: d.Columns}))
	row := func(net *Network, record any) error { _, err := net.Row(record); return err }
	from := func(records []map[string]any, targets ...string) error {
		_, err := FromRecords(records, targets...)
		return err
	}
	one := []map[string]any{{"x": 1, "y": 2}}
	for kind, errs := range map[error][]error{
		nil:      {row(net, map[string]int{"count": 1}), from(one, "y")},
		ErrShape: {row(net, map[string]int{"cuont": 1}), row(must(New(Config{Layers: []int{1, 1}})), one[0]), from(nil, "y"), from(one), from(one, "z"), from(one, "y", "y")},
		ErrValue: {
			row(net, nil), row(new(Network), one[0]), row(net, map[string]any{"count": 1, "age": "old"}), row(net, map[string]any{"count": nil}),
			from([]map[string]any{{"\xff": 1, "y": 2}}, "y"), from([]map[string]any{{"x": "\xff", "y": 2}}, "y"),
		},
	} {
		for i, err := range errs {
			if !errors.Is(err, kind) {
				t.Errorf("case %d: got %v, want %v", i, err, kind)
			}
		}
	}
}

func TestRowFollowsAChangeOfModel(t *testing.T) {
	saved := func(features ...string) []byte {
		return must(must(New(Config{Layers: []int{2, 1}, Features: features})).MarshalBinary())
	}
	models, net := [][]byte{saved("a", "b"), saved("b", "a")}, new(Network)
	record := struct{ A, B float64 }{1, 2}
	var readers sync.WaitGroup
	defer readers.Wait()
	for i := range 50 {
		if err := net.UnmarshalBinary(models[i%2]); err != nil {
			t.Fatal(err)
		}
		readers.Go(func() {
			if row, err := net.Row(record); err != nil || row[0]+row[1] != 3 {
				t.Errorf("got %v, %v", row, err)
			}
		})
		if row := must(net.Row(record)); row[i%2] != 1 {
			t.Fatalf("model %d gave %v", i, row)
		}
	}
}

// BenchmarkRow times Row on a struct of 20 fields beside a query of as many inputs.
func BenchmarkRow(b *testing.B) {
	type numbers struct{ A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T float64 }
	type mixed struct {
		A, B, C, D, E, F, G, H float64
		I, J, K                int
		L, M, N, O             string
		P                      int `backprop:",categorical"`
		Q                      bool
		R                      *float64
		S                      sql.NullInt64
		T                      time.Time
	}
	for _, record := range []any{&numbers{}, &mixed{L: "north", M: "yes", N: "sedan", O: "petrol", P: 1234, R: new(float64), S: sql.NullInt64{Valid: true}}} {
		d := must(FromRecords([]any{record}, "A"))
		d.Features = append(d.Features, "A")
		if d.Columns != nil {
			d.Columns = append(d.Columns, Column{})
		}
		net := must(New(Config{Layers: []int{20, 100, 1}, Features: d.Features, Columns: d.Columns}))
		b.Run(reflect.TypeOf(record).Elem().Name(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(net.Row(record))
			}
		})
	}
	b.Run("QueryInto", func(b *testing.B) {
		net, input, output := must(New(Config{Layers: []int{20, 100, 1}})), slices.Repeat([]float64{0.5}, 20), make([]float64, 1)
		for b.Loop() {
			if err := net.QueryInto(output, input); err != nil {
				b.Fatal(err)
			}
		}
	})
}
