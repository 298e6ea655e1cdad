package csvtable

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
)

// A table saved in any mix of the ordinary ways reads back exactly.
func TestReadReadsBackRandomTables(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 2))
		pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
		chance := func() bool { return r.IntN(3) == 0 }
		separator, mark, end := pick(",", ";", "\t", " ", "   "), pick(".", ".", ","), pick("\n", "\r\n", "\r")
		rows, cols, header, classes, quoteAll := 2+r.IntN(30), 1+r.IntN(6), !chance(), !chance(), chance()
		index, pad, tail := header && chance(), "", ""
		if separator[0] != ' ' {
			pad, tail = pick("", "", " "), strings.Repeat(separator, r.IntN(2)*r.IntN(3))
		}
		text := pick("", byteOrderMark) + pick("", "", "Survey"+end, "Survey of 2024, part 2"+end+end, "# 3 runs; see: notes"+end)
		write := func(name string, cells []string) {
			if index {
				cells = slices.Insert(cells, 0, name)
			}
			for j, cell := range cells {
				if quoteAll || cell == "" || strings.ContainsAny(cell, separator+`"`) {
					cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
				cells[j] = pad + cell + pad
			}
			text += strings.Join(cells, separator) + tail + end + pick("", "", "", "", end, tail+end)
		}
		var names, labels []string
		if header {
			for j := range cols {
				names = append(names, fmt.Sprint(pick("x", "leaf size ", "größe, mm ", "H2O."), j))
			}
			write("", append(slices.Clone(names), "y"))
		}
		var inputs, targets []float64
		for i := range rows {
			var cells []string
			for j := range cols + 1 {
				v := math.Round(r.NormFloat64()*5000) / 100
				cells = append(cells, strings.Replace(fmt.Sprint(v), ".", mark, 1))
				switch {
				case j < cols:
					inputs = append(inputs, v)
				case classes:
					cells[j] = pick("low", "very high", `type "2"`, "T1", "a, b; c")
					labels = append(labels, cells[j])
				default:
					targets = append(targets, v)
				}
			}
			write(strconv.Itoa(i), cells)
		}
		d, err := Read(strings.NewReader(text), Options{})
		ok := err == nil && slices.Equal(d.Inputs, inputs) && slices.Equal(d.Features, names) && (classes || slices.Equal(d.Targets, targets))
		for i, label := range labels {
			ok = ok && len(d.Classes) > 0 && d.Classes[slices.Index(d.row(d.Targets, i), 1)] == label
		}
		if !ok {
			t.Errorf("seed %d: %.150q gave %q %q, %d rows of %d, %v", seed, text, d.Features, d.Classes, d.Rows, rows, err)
		}
	}
}

// One bad cell, wherever it is, never costs a row without an error.
func TestReadLosesNoDamagedRow(t *testing.T) {
	const rows = 4
	for _, separator := range []string{",", ";", "\t", " "} {
		for _, bad := range []string{"", "tbd", "?", "NA", "-", "#N/A", "7cm", "<1", "Inf", "(2)", "1 2", "m", "\""} {
			for place := range rows * 3 * 2 {
				table := [][]string{{"1.5", "2", "a"}, {"3", "4.5", "b"}, {"5", "6", "a"}, {"7", "8.5", "b"}}
				table[place/3%rows][place%3] = bad
				text := strings.Repeat(strings.Join([]string{"x", "y", "k\n"}, separator), place/(3*rows))
				for _, cells := range table {
					text += strings.Join(cells, separator) + "\n"
				}
				if d, err := Read(strings.NewReader(text), Options{}); err == nil && (d.Rows != rows || len(d.Inputs) != 2*rows) {
					t.Errorf("%q gave\n%v", text, d.Inputs)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("../../testdata/csv/*.*")
	raw, _ := filepath.Glob("../../testdata/csv/raw/*.csv")
	for _, path := range append(paths, raw...) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, uint8(0))
	}
	for i, text := range slices.Concat(namedFiles, unnamedFiles) {
		f.Add([]byte(text), uint8(i))
	}
	for i, c := range textFiles {
		f.Add([]byte(c.text), uint8(i))
	}
	unnamed := &Model{Inputs: make([]celltext.Input, 2), Outputs: 1}
	single := &Model{Inputs: []celltext.Input{{Name: "x"}}, Named: true, Outputs: 2, Names: []string{"a", "b"}, Classifies: true}
	choices := []Options{
		{}, {Label: "#1"}, {Targets: []string{"#2", "x"}}, {Ignore: []string{"#1"}, DropMissing: true},
		{HasHeader: true}, {NoHeader: true, Separator: ' '}, {Classes: []string{"a", "b", "1"}, Decimal: ','},
		{SkipLines: 1, Separator: ',', Ignore: []string{"#4"}}, {Categorical: []string{"#2"}, DropLines: []int{3}},
		{Model: shopModel()}, {Model: shopModel(), DropMissing: true}, {Model: unnamed}, {Model: single}, {Model: single, Label: "#2"},
	}
	f.Fuzz(func(t *testing.T, text []byte, choice uint8) {
		o := choices[int(choice)%len(choices)]
		d, err := Read(bytes.NewReader(text), o)
		if err != nil {
			if _, ok := err.(*Error); !ok || strings.ContainsAny(err.Error(), "\r\n\x1b") {
				t.Fatalf("a bad error: %q", err)
			}
			return
		}
		if len(d.Inputs) != d.Rows*len(d.Columns) || len(d.Inputs) == 0 || len(d.Targets)%d.Rows != 0 || len(d.Targets) == 0 && o.Model == nil ||
			o.Model != nil && len(d.Columns) != len(o.Model.Inputs) || d.Features != nil && len(d.Features) != len(d.Columns) {
			t.Fatalf("the shapes disagree: %+v", d)
		}
		for i, v := range d.Inputs {
			column := d.Columns[i%len(d.Columns)]
			isListed := slices.ContainsFunc(column.Categories, func(name string) bool { return category.Number(name) == v })
			if math.IsInf(v, 0) || math.IsNaN(v) && (!column.Optional || o.DropMissing && o.Model == nil) || !math.IsNaN(v) && column.Categories != nil && !isListed {
				t.Fatalf("input %d is %v in %+v", i, v, column)
			}
		}
		if slices.ContainsFunc(d.Targets, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			t.Fatalf("the targets are %v", d.Targets)
		}
	})
}

// BenchmarkRead times Read beside a bare loop, which parses the numbers, gives each word
// a code and keeps both, and beside one that only splits the records.
func BenchmarkRead(b *testing.B) {
	for _, cols := range []int{4, 500} {
		for _, kind := range []string{"numbers", "words", "quoted", "mixed", "dates", "names"} {
			r := rand.New(rand.NewPCG(1, 3))
			var text []byte
			for j := range cols {
				text = fmt.Append(text, "x", j, ",")
			}
			text = append(text, "y\n"...)
			isNumber := func(j int) bool {
				return kind == "numbers" || kind == "mixed" && j%2 == 0 || (kind == "dates" || kind == "names") && j > 0
			}
			for len(text) < 10<<20 {
				for j := range cols {
					switch word := []string{"north", "south", "east", "far west", "NA"}[r.IntN(5)]; {
					case isNumber(j):
						text = strconv.AppendFloat(text, 100*r.NormFloat64(), 'f', 4, 64)
					case kind == "quoted":
						text = strconv.AppendQuote(text, word)
					case kind == "dates":
						text = fmt.Appendf(text, "20%d-0%d-%d", 10+r.IntN(20), 1+r.IntN(9), 10+r.IntN(19))
					case kind == "names":
						text = fmt.Append(text, "Person ", r.IntN(100_000))
					default:
						text = append(text, word...)
					}
					text = append(text, ',')
				}
				text = fmt.Appendln(text, "abc"[r.IntN(3):])
			}
			b.Run(fmt.Sprintf("%d/%s/Read", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := Read(bytes.NewReader(text), Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprintf("%d/%s/bare", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					reader := csv.NewReader(bytes.NewReader(text))
					reader.ReuseRecord = true
					reader.Read()
					var values []float64
					codes := map[string]float64{}
					for record, err := reader.Read(); err == nil; record, err = reader.Read() {
						for j, cell := range record {
							var v float64
							var seen bool
							if j < cols && isNumber(j) {
								v, _ = strconv.ParseFloat(cell, 64)
							} else if v, seen = codes[cell]; !seen {
								v = float64(len(codes))
								codes[cell] = v
							}
							values = append(values, v)
						}
					}
					if len(values) == 0 {
						b.Fatal("no values")
					}
				}
			})
			b.Run(fmt.Sprintf("%d/%s/split", cols, kind), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					reader := csv.NewReader(bytes.NewReader(text))
					reader.ReuseRecord = true
					for _, err := reader.Read(); err == nil; _, err = reader.Read() {
					}
				}
			})
		}
	}
}
