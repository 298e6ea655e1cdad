package main

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/backprop/backprop"
)

var totalRows = flag.Int("rows", 10_000, "how many rows TestPipelineAgreesWithQueryBatch scores")

func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	m.Run()
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// synthetic returns a table of flats, with text and gaps, and a note that no network uses.
func synthetic(seed uint64, rows int, towns ...string) string {
	r := rand.New(rand.NewPCG(seed, 1))
	var text strings.Builder
	text.WriteString("note,town,area,age,price\n")
	for range rows {
		town, area, age := r.IntN(len(towns)), 20+100*r.Float64(), strconv.Itoa(r.IntN(90))
		if r.IntN(10) == 0 {
			age = ""
		}
		fmt.Fprintf(&text, "x,%q,%.2f,%s,%.0f\n", towns[town], area, age, area*float64(2000+500*town))
	}
	return text.String()
}

func fitted(t *testing.T) *backprop.Network {
	table := strings.NewReplacer("note,", "", "x,", "").Replace(synthetic(0, 300, "Oslo", "Bath, Somerset", "Köln"))
	net := must(backprop.New(backprop.Config{Layers: []int{3, 16, 1}, Output: backprop.Linear}))
	data := must(backprop.ReadCSV(strings.NewReader(table), backprop.CSVOptions{}))
	must(net.Fit(t.Context(), data, backprop.FitOptions{Optimizer: backprop.Adam{}, Epochs: 20}))
	return net
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestPipelineAgreesWithQueryBatch(t *testing.T) {
	const shards = 8
	net, in, out, rows := fitted(t), t.TempDir(), t.TempDir(), *totalRows/shards
	tables := map[string]string{}
	var wantRejected []string
	for i := range uint64(shards) {
		name := fmt.Sprint(i, ".csv")
		tables[name] = synthetic(1+i, rows, "Oslo", "Bath, Somerset", "Köln", "a new town")
		write(t, filepath.Join(in, name), tables[name]+"x,Oslo,large,3,0\nx,Oslo\n")
		wantRejected = append(wantRejected, fmt.Sprint(name, ":", rows+2), fmt.Sprint(name, ":", rows+3))
	}
	if err := run(t.Context(), "prism", net, filepath.Join(in, "*.csv"), out); err != nil {
		t.Fatal(err)
	}
	for name, table := range tables {
		want := must(net.QueryBatch(must(net.ReadCSV(strings.NewReader(table), backprop.CSVOptions{})).Inputs))
		got := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(filepath.Join(out, name+".scores")))))).ReadAll())[1:]
		if len(got) != rows {
			t.Fatalf("%s has %d scores for %d rows", name, len(got), rows)
		}
		for i, record := range got {
			if y := want.Row(i)[0]; record[0] != strconv.Itoa(i+2) || !(math.Abs(must(strconv.ParseFloat(record[1], 64))-y) <= 1e-6) {
				t.Fatalf("%s: row %d is %q, want %v", name, i, record, y)
			}
		}
	}
	var rejected []string
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(out, "rejected.jsonl"))))) {
		var r rejection
		if err := json.Unmarshal([]byte(line), &r); err != nil || r.Error == "" {
			t.Fatalf("the rejection %q: %v", line, err)
		}
		rejected = append(rejected, fmt.Sprint(r.Shard, ":", r.Line))
	}
	slices.Sort(wantRejected)
	if slices.Sort(rejected); !slices.Equal(rejected, wantRejected) {
		t.Errorf("rejected %q, want %q", rejected, wantRejected)
	}
}

func TestCleanRunEmptiesTheRejections(t *testing.T) {
	net, folder := fitted(t), t.TempDir()
	write(t, filepath.Join(folder, "a.csv"), synthetic(1, 3, "Oslo"))
	write(t, filepath.Join(folder, "rejected.jsonl"), "old")
	if err := run(t.Context(), "prism", net, filepath.Join(folder, "*.csv"), folder); err != nil {
		t.Fatal(err)
	}
	if text := must(os.ReadFile(filepath.Join(folder, "rejected.jsonl"))); len(text) > 0 {
		t.Errorf("the rejections are %q", text)
	}
	for _, pattern := range []string{"*.tsv", "*/a.csv"} {
		if run(t.Context(), "prism", net, filepath.Join(folder, pattern), folder) == nil {
			t.Errorf("%s gives no error", pattern)
		}
	}
}

func TestScoreRejectsOnlyWhatItMust(t *testing.T) {
	net := must(backprop.New(backprop.Config{Layers: []int{2, 1}, Features: []string{"a", "b"}, Shares: true}))
	for table, want := range map[string]struct {
		scored   int
		rejected []int
	}{
		"":                            {0, nil},
		"\ufeff\"b\",a\r\n1,2\r\n":    {1, nil},
		"a,b\n1,2\n0,0\n3,4\n":        {2, []int{3}}, // a total of zero has no shares
		"a,b\n1,x\n1\n1,2\"\n\n3,4\n": {1, []int{2, 3, 4}},
		"a;b\n1;2\n3;4\n":             {0, []int{1}},
		"a,b,a\n1,2,3\n":              {0, []int{1}},
	} {
		var scores strings.Builder
		var rejected []int
		err := score(net, strings.NewReader(table), &scores, func(line int, _ error) { rejected = append(rejected, line) })
		if err != nil || strings.Count(scores.String(), "\n") != 1+want.scored || !slices.Equal(rejected, want.rejected) {
			t.Errorf("%q gives %q, rejects %v and returns %v", table, &scores, rejected, err)
		}
	}
}
