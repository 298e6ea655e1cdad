package csvtable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
	"github.com/backprop/backprop/internal/tabulate"
)

// A role says what becomes of a column's cells.
type role uint8

const (
	freeColumn role = iota // no option gives it another role, so it is an input unless it proves to be the target
	targetColumn
	labelColumn
	groupColumn
	ignoredColumn
)

// A sheet holds a file's columns, their roles and their cells.
type sheet struct {
	layout
	Options
	byName    celltext.Names
	opensName [256]bool // by a first byte in lower case

	roles   []role
	targets []int // the columns of numbers or the one of classes, in order
	inputs  []int // for a Model with names, the column of each of its inputs

	cells []tabulate.Column
	lines []int // by row
}

// newSheet gives the columns those roles that the header and the options show.
func newSheet(l layout, o Options) (*sheet, error) {
	s := &sheet{layout: l, Options: o, byName: celltext.NewNames(l.names)}
	s.roles, s.cells = make([]role, l.columns), make([]tabulate.Column, l.columns)
	for _, name := range l.names {
		if name != "" {
			s.opensName[name[0]|0x20] = true
		}
	}
	for j := 0; l.names != nil && j < l.columns && isUnnamed(cellAt(l.names, j)); j++ {
		s.roles[j] = ignoredColumn // a row index
	}
	if err := s.applyOptions(); err != nil {
		return nil, err
	}
	if o.Model != nil && o.Model.IsNamed && l.names != nil {
		return s, s.findInputs()
	}
	return s, nil
}

// isUnnamed reports whether a header's cell is empty, or is what pandas and readr make of an empty one.
func isUnnamed(cell string) bool {
	return cell == "" || strings.HasPrefix(cell, "Unnamed: ") || cell == "...1"
}

func (s *sheet) applyOptions() error {
	isGiven := map[int]bool{}
	for _, option := range []struct {
		name    string
		columns []string
		role    role
		holds   tabulate.Content
	}{
		{"Label", listOf(s.Label), labelColumn, tabulate.Names},
		{"Group", listOf(s.Group), groupColumn, tabulate.Names},
		{"Targets", s.Targets, targetColumn, tabulate.Values},
		{"Categorical", s.Categorical, freeColumn, tabulate.Names},
		{"Numeric", s.Numeric, freeColumn, tabulate.ValuesOrGaps},
		{"Ignore", s.Ignore, ignoredColumn, tabulate.Anything},
	} {
		for _, name := range option.columns {
			found, err := s.find(option.name, name)
			if err != nil {
				return err
			}
			if len(found) > 1 && option.role != ignoredColumn {
				return errorf(BadOption, `CSVOptions.%s gives %.40q, which names several columns; give "#%d" or "#%d"`, option.name, name, found[0]+1, found[1]+1)
			}
			for _, j := range found {
				switch {
				case option.name == "Numeric" && s.roles[j] == targetColumn:
				case isGiven[j] && (s.roles[j] != ignoredColumn || option.role != ignoredColumn):
					return errorf(BadOption, "CSVOptions gives column %s twice, the second time in %s", s.describe(j), option.name)
				case option.role == labelColumn || option.role == targetColumn:
					s.targets = append(s.targets, j)
					fallthrough
				default:
					s.roles[j] = option.role
				}
				isGiven[j] = true
				s.cells[j].Holds, s.cells[j].IsKept = option.holds, true
			}
		}
	}
	return nil
}

// listOf returns a list of one name, or nil for none.
func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// find returns the columns that a name or a "#place" in an option stands for.
func (s *sheet) find(option, name string) ([]int, error) {
	found := s.byName.Find(strings.TrimSpace(name))
	digits, isMarked := strings.CutPrefix(name, "#")
	if place, err := strconv.Atoi(digits); isMarked && err == nil && !slices.Contains(s.names, name) {
		found = nil
		if place >= 1 && place <= s.columns {
			found = []int{place - 1}
		}
	}
	if found != nil {
		return found, nil
	}
	known := "the file has no header, unless CSVOptions.Header says so; use"
	if s.names != nil {
		known = fmt.Sprintf("use a name from the header, which starts %s, or", s.someNames())
	}
	return nil, errorf(BadOption, `CSVOptions.%s gives %.40q, which is no column; %s "#1" to "#%d"`, option, name, known, s.columns)
}

// someNames lists the start of the header for a message.
func (s *sheet) someNames() string {
	const most = 30
	return fmt.Sprintf("%.40q", s.names[:min(len(s.names), most)])
}

// freeColumns returns those that have no role yet, but for any that has neither a name nor a cell.
func (s *sheet) freeColumns() (free []int) {
	for j, role := range s.roles {
		if role == freeColumn && !(isUnnamed(cellAt(s.names, j)) && s.cells[j].IsBlank()) {
			free = append(free, j)
		}
	}
	return free
}

// checkNames refuses names that could not be matched to a network's.
func (s *sheet) checkNames(columns []int) error {
	places := map[string]int{}
	for _, j := range columns {
		name := s.name(j)
		if len(name) > celltext.MaxNameBytes {
			return errorf(BadFile, "line %d, column #%d: the name has %d bytes; the limit is %d", s.headerLine, j+1, len(name), celltext.MaxNameBytes)
		}
		if earlier, seen := places[name]; seen {
			return errorf(BadFile, `line %d names columns #%d and #%d both %.40q; rename one, or put "#%[3]d" in CSVOptions.Ignore`, s.headerLine, earlier+1, j+1, name)
		}
		places[name] = j
	}
	return nil
}

// name returns the name of column j or, if it has none, its place.
func (s *sheet) name(j int) string {
	if name := cellAt(s.names, j); name != "" {
		return name
	}
	return "#" + strconv.Itoa(j+1)
}

// describe names column j in a message.
func (s *sheet) describe(j int) string { return fmt.Sprintf("%.60q", s.name(j)) }
