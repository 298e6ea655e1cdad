package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"

	"github.com/backprop/backprop"
)

const batchRows = 1024

// score reads a CSV file and writes a line for each row, or else rejects the row. It holds
// one batch at a time. A header that does not suit the network rejects the file as a whole.
func score(net *backprop.Network, file io.Reader, scores io.Writer, reject func(line int, err error)) error {
	cfg := net.Config()
	b := batch{net: net, out: csv.NewWriter(scores), reject: reject}
	titles := []string{"line"}
	for j := range cfg.Layers[len(cfg.Layers)-1] {
		titles = append(titles, fmt.Sprint("output_", j))
	}
	b.out.Write(titles) // the writer keeps its first error

	records := csv.NewReader(withoutByteOrderMark(file))
	records.ReuseRecord = true
	var columns []int // of the features, once the header is read
	for form := (url.Values{}); ; {
		record, err := records.Read()
		var damage *csv.ParseError
		switch {
		case err == io.EOF:
			return b.flush()
		case errors.As(err, &damage):
			reject(damage.StartLine, err)
		case err != nil:
			return err
		case columns == nil:
			if columns, err = findColumns(record, cfg.Features); err != nil {
				reject(1, err)
			}
		default:
			for i, j := range columns {
				form[cfg.Features[i]] = record[j : j+1]
			}
			line, _ := records.FieldPos(0)
			b.add(line, form)
		}
		if columns == nil {
			return b.flush()
		}
	}
}

// withoutByteOrderMark skips the mark that spreadsheets put before UTF-8.
func withoutByteOrderMark(file io.Reader) io.Reader {
	const mark = "\ufeff"
	r := bufio.NewReader(file)
	if start, _ := r.Peek(len(mark)); string(start) == mark {
		r.Discard(len(mark))
	}
	return r
}

func findColumns(header, features []string) (columns []int, err error) {
	for _, name := range features {
		j := slices.Index(header, name)
		if j < 0 || slices.Contains(header[j+1:], name) {
			return nil, fmt.Errorf("no row was scored: the header must name %q once, with commas between the names", name)
		}
		columns = append(columns, j)
	}
	return columns, nil
}

// A batch collects rows for QueryBatch.
type batch struct {
	net    *backprop.Network
	out    *csv.Writer
	reject func(line int, err error)
	lines  []int
	values []float64
}

func (b *batch) add(line int, form url.Values) {
	row, err := b.net.Row(form) // this reads numbers, dates, categories and gaps
	if err != nil {
		b.reject(line, err)
		return
	}
	if b.lines, b.values = append(b.lines, line), append(b.values, row...); len(b.lines) == batchRows {
		b.answer()
	}
}

// answer scores the rows and empties the batch. One row without an answer fails
// QueryBatch, so it then asks about each row.
func (b *batch) answer() {
	rows := backprop.NewMatrix(len(b.lines), len(b.values)/len(b.lines), b.values)
	answers, batchErr := b.net.QueryBatch(rows)
	for i, line := range b.lines {
		if batchErr == nil {
			b.write(line, answers.Row(i))
		} else if outputs, err := b.net.Query(rows.Row(i)); err == nil {
			b.write(line, outputs)
		} else {
			b.reject(line, err)
		}
	}
	b.lines, b.values = b.lines[:0], b.values[:0]
}

func (b *batch) write(line int, outputs []float64) {
	record := []string{strconv.Itoa(line)}
	for _, y := range outputs {
		record = append(record, strconv.FormatFloat(y, 'g', -1, 64))
	}
	b.out.Write(record)
}

func (b *batch) flush() error {
	if len(b.lines) > 0 {
		b.answer()
	}
	b.out.Flush()
	return b.out.Error()
}
