package tabulate

import (
	"fmt"
	"strings"
)

// A Problem says why a column cannot be read. The caller adds the place and the advice.
type Problem struct {
	Column  *Column
	Row     int // the first that shows it, from 0
	Cause   Cause
	Message string
}

// A Cause is the kind of a [Problem].
type Cause uint8

// The causes.
const (
	StrayWord     Cause = iota // among numbers or dates
	StrayForm                  // a number or a date that is written unlike the rest, or in another unit
	DoubtfulMark               // as in 1,200
	DoubtfulOrder              // as in 01/02/2024
	BadName                    // a category or class is too long, or not UTF-8
	NoTarget                   // a row lacks it
	NoRowLeft                  // once those with gaps are left out
	ClassClash                 // two labels are nearly the same
	UnknownClass               // a label is not among Plan.Classes
	NotClasses                 // there are too many labels
)

// refuse records a problem at one of the rows that are left, unless its column already has one.
func (b *builder) refuse(c *Column, row int, cause Cause, format string, args ...any) {
	b.record(Problem{c, b.firstCount(row), cause, fmt.Sprintf(format, args...)})
}

func (b *builder) record(p Problem) {
	if !p.Column.isRefused {
		p.Column.isRefused = true
		b.problems = append(b.problems, p)
	}
}

// firstCount returns the number that a row had before any was dropped.
func (b *builder) firstCount(row int) int {
	if b.rows == nil {
		return row
	}
	return b.rows[row]
}

// inSoManyRows tells a slip, which is worth correcting, from a habit of the column.
func inSoManyRows(rows int) string {
	if rows <= 1 {
		return ""
	}
	return fmt.Sprintf(" (%d such rows)", rows)
}

// A Complaint is a [Problem] as its caller words it.
type Complaint struct{ Name, Text string }

// Join returns one message that gives the first few complaints in full, and names the columns of the rest.
func Join(complaints []Complaint) string {
	const mostInFull = 8
	if len(complaints) == 1 {
		return complaints[0].Text
	}
	var message strings.Builder
	fmt.Fprintf(&message, "%d columns cannot be read", len(complaints))
	for i, c := range complaints {
		switch {
		case i < mostInFull:
			fmt.Fprintf(&message, ". (%d) %s", i+1, c.Text)
		case i == mostInFull:
			fmt.Fprintf(&message, ". The others are %.60q", c.Name)
		default:
			fmt.Fprintf(&message, ", %.60q", c.Name)
		}
	}
	return message.String()
}
