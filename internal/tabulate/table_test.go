package tabulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/backprop/backprop/internal/celltext"
)

// columnOf returns a column of cells that are joined by |. A cell such as a*3 fills three rows, and one
// such as %d kg*3 gives 100 kg, 101 kg and 102 kg.
func columnOf(cells string) *Column {
	c := new(Column)
	for cell := range strings.SplitSeq(cells, "|") {
		cell, count, _ := strings.Cut(cell, "*")
		rows, _ := strconv.Atoi(count)
		for i := range max(rows, 1) {
			c.Add(strings.Replace(cell, "%d", strconv.Itoa(100+i), 1))
		}
	}
	return c
}

// describeInput returns the first input of a plan's table: its categories, or its format and first
// values, or else its problem.
func describeInput(plan Plan) string {
	t, problems := Build(plan)
	if problems != nil {
		return fmt.Sprintf("row %d: %s", problems[0].Row, problems[0].Message)
	}
	f := t.InputFields[0]
	if f.Categories != nil {
		return fmt.Sprint(len(f.Categories), " categories")
	}
	text := f.Format.String() + ":"
	for row := range min(t.Rows, 3) {
		text += " " + strconv.FormatFloat(t.Inputs[row*len(t.InputFields)], 'f', -1, 64)
	}
	return text
}

// checkColumns reads each column alone, and looks for the start of its description.
func checkColumns(t *testing.T, plan Plan, change func(*Column), cases map[string]string) {
	t.Helper()
	others := plan.Inputs
	for cells, want := range cases {
		c := columnOf(cells)
		if change != nil {
			change(c)
		}
		plan.Inputs = []*Column{c}
		for _, other := range others {
			copied := *other
			plan.Inputs = append(plan.Inputs, &copied)
		}
		if got := describeInput(plan); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", cells, got, want)
		}
	}
}

func TestRowsAreDroppedOnlyAsTheOptionsSay(t *testing.T) {
	build := func(plan Plan) string {
		plan.Inputs = []*Column{columnOf("1|Source: census||4|None|6"), columnOf("None||a|b|None|Shed")}
		plan.Targets, plan.Group = []*Column{columnOf("p||q|p|r|NA")}, columnOf("g|h|i|G|j|k")
		table, problems := Build(plan)
		if problems != nil {
			return fmt.Sprint(len(problems), " problems: ", problems[0].Message)
		}
		return fmt.Sprint(table.Rows, table.InputFields[0].HasGaps, table.InputFields[1].Categories, table.Classes, table.Groups)
	}
	for want, plan := range map[string]Plan{
		"2 problems: the target is missing (2 such rows)": {},
		"4 true [None a b] [p q r] [0 1 0 2]":             {DropNoTarget: true},
		"2 false [None b] [p] [0 0]":                      {DropIncomplete: true},
	} {
		if got := build(plan); got != want {
			t.Errorf("%+v gives %s, want %s", plan, got, want)
		}
	}
}

// Numbers and times give the same table whether they come as values, as text, or as some of each.
func TestValuesAndTheirTextGiveTheSameCells(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		isTime, c := seed%2 == 0, new(Column)
		want := make([]float64, 1+r.IntN(20))
		for row := range want {
			want[row] = []float64{math.NaN(), r.NormFloat64() * 1e9, float64(r.IntN(99))}[r.IntN(3)]
			if isTime {
				want[row] = math.Round(want[row]*4) / 4
			}
			if r.IntN(10) == 0 {
				c.Add(TextOf(want[row], isTime))
			} else {
				c.AddNumber(want[row], isTime)
			}
		}
		table, problems := Build(Plan{Inputs: []*Column{c}})
		if problems != nil || fmt.Sprint(table.Inputs) != fmt.Sprint(want) || table.InputFields[0].Format.IsDate != (isTime && countGaps(want) < len(want)) {
			t.Fatalf("seed %d: got %+v, %v, want %v", seed, table, problems, want)
		}
	}
}

func TestTextsOfAnyLengthComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var c Column
	var want, got []string
	for i := range 2000 {
		want = append(want, strings.Repeat(string(rune('a'+i%26)), r.IntN(2<<r.IntN(15))))
		c.Add(want[i])
	}
	tally := c.tally()
	for _, place := range tally.places {
		got = append(got, tally.texts[int(place)].text)
	}
	if different := len(slices.Compact(slices.Sorted(slices.Values(want)))); !slices.Equal(got, want) || len(tally.texts) != different {
		t.Errorf("the texts differ, or there are %d for %d", len(tally.texts), different)
	}
}

func knownAs(format string) func(*Column) {
	f, _ := celltext.ParseFormat(format)
	return func(c *Column) { c.Holds, c.Input = Values, &celltext.Input{Format: f} }
}
