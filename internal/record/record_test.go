package record

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// cents is a type that gives a database its digits.
type cents int

func (c *cents) Value() (driver.Value, error) {
	if *c < 0 {
		return nil, errors.New("negative")
	}
	return fmt.Sprintf("%d.%02d", *c/100, *c%100), nil
}

type loop *loop

//go:fix inline
func pointer[T any](v T) *T { return new(v) }

func readOne(input celltext.Input, record any) (float64, error) {
	row := []float64{0}
	_, err := NewReader([]celltext.Input{input}).Read(row, record)
	return row[0], err
}

func TestEachTypeOfValue(t *testing.T) {
	day, gap := time.Unix(86400, 0), math.NaN()
	numbers, words := celltext.Input{Name: "x"}, celltext.Input{Name: "x", Known: celltext.NewKnown([]string{"north", "WARN"})}
	codes := celltext.Input{Name: "x", Known: celltext.NewKnown([]string{"007", "True", "9007199254740993"})}
	for _, c := range []struct {
		input  celltext.Input
		want   float64
		values []any
	}{
		{numbers, 1.5, []any{1.5, float32(1.5), new(1.5), " 1.5", []byte("1.5"), json.Number("1.5"), cents(150), sql.NullFloat64{Float64: 1.5, Valid: true}, pointer[any](1.5)}},
		{numbers, 1, []any{1, uint8(1), true, "TRUE", time.January, sql.Null[int16]{V: 1, Valid: true}, &sql.NullBool{Bool: true, Valid: true}}},
		{numbers, 86400, []any{day, &day, "1970-01-02", sql.NullTime{Time: day, Valid: true}}},
		{numbers, gap, []any{nil, (*int)(nil), "", "NA", []byte(nil), sql.NullInt64{Int64: 3}}},
		{words, category.Number("north"), []any{"north", "North ", sql.NullString{String: "north", Valid: true}, category.Number("north")}},
		{words, category.Number("WARN"), []any{slog.LevelWarn}},
		{words, gap, []any{nil, "", sql.NullString{}}},
		{codes, category.Number("007"), []any{7, 7.0, "7", "7.0", json.Number("7")}},
		{codes, category.Number("True"), []any{true}},
		{codes, category.Number("9007199254740993"), []any{int64(9007199254740993), json.Number("9007199254740993")}},
	} {
		for _, x := range c.values {
			for _, record := range []any{map[string]any{"x": x}, &struct{ X any }{x}} {
				if got, err := readOne(c.input, record); err != nil || fmt.Sprint(got) != fmt.Sprint(c.want) {
					t.Errorf("%T %v: got %v, %v, want %v", x, x, got, err, c.want)
				}
			}
		}
	}
	var self any
	self = &self
	for input, values := range map[celltext.Input][]any{
		numbers: {"many", "1,200", math.Inf(1), math.NaN(), json.Number("1e999"), []any{1}, map[string]any{}, 1i, cents(-1), loop(nil), self},
		words:   {2, true, day},
	} {
		for _, x := range values {
			if _, err := readOne(input, map[string]any{"x": x}); err == nil || err.(*Error).Mismatch || !strings.Contains(err.Error(), `"x"`) {
				t.Errorf("%T: got %v", x, err)
			}
		}
	}
}

func TestFieldsAreFoundByName(t *testing.T) {
	type inner struct{ X int }
	type Outer struct {
		*Outer
		inner
	}
	type key string
	for _, record := range []any{
		struct{ X, Y int }{1, 2},
		struct {
			X int
			Y int `json:"x,omitempty"`
		}{2, 1},
		struct {
			X int `json:"x" backprop:"-"`
			Y int `json:"y" backprop:"x"`
		}{2, 1},
		struct {
			inner
			X int
		}{inner{2}, 1},
		struct{ *inner }{&inner{1}},
		Outer{inner: inner{1}},
		map[key]int{"X": 1}, map[string]string{"x": "1", "X": "2"}, url.Values{"x": {"1"}}, map[string][]string{"x": {"1"}},
		&map[string]any{"x": 1, "other": []int{}},
	} {
		if got, err := readOne(celltext.Input{Name: "x"}, record); err != nil || got != 1 {
			t.Errorf("%#v: got %v, %v", record, got, err)
		}
	}
	for want, record := range map[string]any{
		"is nil":            (*inner)(nil),
		"is a []float64":    []float64{1},
		"is a map[int]int":  map[int]int{},
		"no exported field": struct{ xy int }{},
		`no field "xy"`:     url.Values{"xz": {"1"}},
		"2 values":          url.Values{"xy": {"1", "2"}},
		"could each be":     map[string]int{"XY": 1, "Xy": 2},
		"two fields": struct {
			A int `backprop:"xy"`
			B int `backprop:"xy"`
		}{},
		"tag option": struct {
			XY int `backprop:",category"`
		}{},
	} {
		if _, err := readOne(celltext.Input{Name: "xy"}, record); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%#v: got %v, want %q", record, err, want)
		}
	}
}

// A level is text in JSON and a number in a database.
type level int

func (l level) MarshalText() ([]byte, error) { return []byte([]string{"low", "high"}[l]), nil }

func (l level) Value() (driver.Value, error) { return int64(l), nil }

// encoding/json is the oracle: structs give the table and the rows that their JSON gives.
func TestStructsAreReadAsTheirJSON(t *testing.T) {
	type User struct{ ID, Age, Size int }
	type Order struct {
		ID    int
		Count int `json:"Size"`
	}
	type sale struct {
		User
		Order
		Dose  float32 `backprop:",categorical"`
		Level level
		Paid  time.Time `json:",omitzero"`
		Y     float64
	}
	sales := []sale{
		{User{1, 30, 2}, Order{7, 5}, 0.1, 1, time.Unix(86400, 0), 1.5},
		{User{1, 41, 3}, Order{7, 6}, 0.7, 0, time.Time{}, 2.5},
	}
	table, err := Table(len(sales), func(i int) any { return sales[i] }, []string{"y"})
	want := fmt.Sprint([]float64{
		30, 5, category.Number("0.1"), category.Number("high"), 86400,
		41, 6, category.Number("0.7"), category.Number("low"), math.NaN(),
	})
	if got := describe(table); err != nil || got != "Age Size Dose Level Paid?: "+want+" Y: [1.5 2.5]" {
		t.Fatalf("got %s, %v", got, err)
	}
	reader, row := NewReader(inputsOf(table)), make([]float64, 5)
	for i, sale := range sales {
		var object map[string]any
		text, _ := json.Marshal(sale)
		if err := json.Unmarshal(text, &object); err != nil {
			t.Fatal(err)
		}
		for _, record := range []any{sale, object} {
			if _, err := reader.Read(row, record); err != nil || fmt.Sprint(row) != fmt.Sprint(table.Inputs[5*i:][:5]) {
				t.Errorf("%v gives %v, %v", record, row, err)
			}
		}
	}
}

func TestOnlyAMapMayLeaveAFieldOut(t *testing.T) {
	income := celltext.Input{Name: "annual_income", Optional: true}
	for _, record := range []any{struct{ AnnualIncome int }{1}, map[string]int{"annualIncome": 1}} {
		if got, err := readOne(income, record); err != nil || got != 1 {
			t.Errorf("%#v: got %v, %v", record, got, err)
		}
	}
	if got, err := readOne(income, map[string]int{"salary": 1}); err != nil || !math.IsNaN(got) {
		t.Errorf("a map gave %v, %v", got, err)
	}
	reader := NewReader([]celltext.Input{income, {Name: "b"}})
	if _, err := reader.Read(make([]float64, 2), struct{ Salary, B int }{}); err == nil || !err.(*Error).Mismatch {
		t.Errorf("a struct gave %v", err)
	}
}

func inputsOf(table tabulate.Table) (inputs []celltext.Input) {
	for _, f := range table.InputFields {
		inputs = append(inputs, celltext.Input{Name: f.Name, Known: celltext.NewKnown(f.Categories), Format: f.Format, Optional: f.HasGaps})
	}
	return inputs
}

func tableOfJSON(text string, targets ...string) (tabulate.Table, error) {
	var records []any
	if err := json.Unmarshal([]byte(text), &records); err != nil || len(records) == 0 {
		return tabulate.Table{}, errValue("no list")
	}
	return Table(len(records), func(i int) any { return records[i] }, targets)
}

// describe marks an input that has gaps with a question mark.
func describe(t tabulate.Table) string {
	var inputs []string
	for _, f := range t.InputFields {
		inputs = append(inputs, f.Name+map[bool]string{true: "?"}[f.HasGaps])
	}
	targets := t.Classes
	for i := 0; t.Classes == nil && i < len(t.TargetFields); i++ {
		targets = append(targets, t.TargetFields[i].Name)
	}
	return fmt.Sprintf("%s: %v %s: %v", strings.Join(inputs, " "), t.Inputs, strings.Join(targets, " "), t.Targets)
}

var tableCases = map[string]string{
	`[{"b":1,"a":true,"y":2},{"b":null,"y":3}]`:                      "a? b?: [1 1 NaN NaN] y: [2 3]",
	`[{"x":1,"y":"b"},{"x":"2.5","y":" a"},{"x":"NA","y":"b"}]`:      "x?: [1 2.5 NaN] a b: [0 1 1 0 0 1]",
	`[{"x":"1970-01-02","Y":true,"id":4},{"x":"","Y":false,"id":9}]`: "x?: [86400 NaN] false true: [0 1 1 0]",
	`[{"x":1,"y":"10"},{"x":2,"y":"9"}]`:                             "x: [1 2] 9 10: [0 1 1 0]",
	`[{"x":1,"y":"10.5"},{"x":2,"y":"9"}]`:                           "x: [1 2] y: [10.5 9]",
	`[{"x":"13/01/1970","z":"5 kg","y":"$4,000.00"}]`:                "x z: [1.0368e+06 5] y: [4000]",
	`[{"x":1,"z":1,"y":1},{"x":"oops","z":"tall","y":2}]`:            `"oops" is not a number|categorical|(in record 1)|"tall"`,
	`[{"x":"1,200","y":1}]`:                                          "1.2 or 1200",
	`[{"x":"01/02/2024","y":1}]`:                                     "day-first or month-first|time.Time",
	`[{"x":[1],"y":1}]`:                                              `"x" is a []interface`,
	`[{"x":1,"y":1},{"x":1}]`:                                        `"y": the target is missing|record 1`,
	`[{"x":1,"y":"a"},{"x":1,"y":null}]`:                             `"y": the target is missing|record 1`,
	`[{"x":1,"y":"low"},{"x":1,"y":"Low"}]`:                          "only in case",
	`[{"x":1}]`:                                                      `target "y" is no field`,
	`[{"y":1}]`:                                                      "no field is left",
	`[{"x":1,"y":1},null]`:                                           "nil|record 1",
}

func TestTable(t *testing.T) {
	for text, want := range tableCases {
		table, err := tableOfJSON(text, "y")
		got := describe(table)
		if err != nil {
			got = err.Error()
		}
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(got, part) {
				t.Errorf("%s\n got %s\nwant %s", text, got, want)
			}
		}
	}
	if _, err := tableOfJSON(`[{"x":1,"y":"a","z":1}]`, "y", "z"); err == nil || !strings.Contains(err.Error(), "only target") {
		t.Errorf("classes beside a number gave %v", err)
	}
	if table, err := tableOfJSON(`[{"x":1,"y":true,"z":5}]`, "z", "y"); err != nil || describe(table) != "x: [1] z y: [5 1]" {
		t.Errorf("a flag beside a number gave %+v, %v", table, err)
	}
}

// Whatever records make a table, each cell suits its column, and reading the records
// again for those columns gives the same numbers or refuses them.
func FuzzRecords(f *testing.F) {
	for text := range tableCases {
		f.Add(text)
	}
	f.Add(`[{"x":"north","y":1},{"x":"North ","y":2},{"x":"north","y":1},{"x":7,"y":1},{"x":"south","y":1}]`)
	f.Fuzz(func(t *testing.T, text string) {
		table, err := tableOfJSON(text, "y")
		if err != nil {
			if _, ok := err.(*Error); !ok {
				t.Fatalf("a bad error: %v", err)
			}
			return
		}
		inputs := inputsOf(table)
		var records []map[string]any
		if err := json.Unmarshal([]byte(text), &records); err != nil {
			t.Fatal(err)
		}
		reader, row := NewReader(inputs), make([]float64, len(inputs))
		for i, record := range records {
			_, err := reader.Read(row, record)
			for j, v := range table.Inputs[i*len(row):][:len(row)] {
				if math.IsInf(v, 0) || math.IsNaN(v) && !inputs[j].Optional || inputs[j].Known != nil && !math.IsNaN(v) && !category.IsCategory(v) {
					t.Fatalf("record %d has %v in %+v", i, v, table.InputFields[j])
				}
				x, present := record[inputs[j].Name]
				if number, _ := x.(float64); present && err == nil && v != row[j] && !(math.IsNaN(v) && math.IsNaN(row[j])) && !category.IsCategory(number) {
					t.Fatalf("record %d has %v in the table and %v in a row", i, v, row[j])
				}
			}
		}
	})
}
