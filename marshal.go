package backprop

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/backprop/backprop/internal/modelfile"
	"github.com/backprop/backprop/internal/prepare"
)

// Normalizer and Matrix have no exported fields, so without these methods a Config or
// a Dataset would not survive encoding/json or encoding/gob.
//
// Those that encode take a value, as neither package can call a pointer's method on a
// value that has no address.

// A normalizerForm is a Normalizer as it is encoded.
type normalizerForm struct {
	Shares  bool        `json:"Shares,omitempty"`
	Offsets []float64   `json:"Offsets,omitempty"`
	Scales  []float64   `json:"Scales,omitempty"`
	Tails   [][]float64 `json:"Tails,omitempty"`
	Clip    []float64   `json:"Clip,omitempty"`
	Knots   [][]float64 `json:"Knots,omitempty"`

	Differences []prepare.Difference `json:"Differences,omitempty"`

	KeepsUnits  bool `json:"KeepsUnits,omitempty"`
	NotNegative bool `json:"NotNegative,omitempty"`
}

func (f normalizerForm) normalizer() (n *Normalizer, err error) {
	n = new(Normalizer)
	if len(f.Offsets)+len(f.Scales) > 0 {
		if n, err = NewNormalizer(f.Offsets, f.Scales); err != nil {
			return nil, err
		}
	}
	n.steps.Shares = f.Shares
	for j, tail := range f.Tails {
		if len(tail) != 3 {
			return nil, errorf(ErrShape, "tail %d has %d values; give the two knees and the width", j, len(tail))
		}
		n.steps.Tails = append(n.steps.Tails, prepare.Tail{Lo: tail[0], Hi: tail[1], Width: tail[2]})
	}
	for _, knots := range f.Knots {
		n.steps.Knots = append(n.steps.Knots, append([]float64(nil), knots...))
	}
	n.steps.Differences = append([]prepare.Difference(nil), f.Differences...)
	switch len(f.Clip) {
	case 0:
	case 2:
		if n, err = n.Clipped(f.Clip[0], f.Clip[1]); err != nil {
			return nil, err
		}
	default:
		return nil, errorf(ErrShape, "Clip has %d values; give lo and hi", len(f.Clip))
	}
	n.steps.KeepsUnits, n.steps.NotNegative = f.KeepsUnits, f.NotNegative
	if err := n.steps.Check(); err != nil {
		return nil, badValue(err)
	}
	return n, nil
}

// MarshalJSON returns an object with the steps that n has, such as
// {"Shares":true,"Offsets":[0,1],"Scales":[2,3],"Clip":[-1,1]}. One that was learned
// also has "Tails", each two knees and a width, and perhaps "Knots" and "Differences". One
// that Train kept has "KeepsUnits", and one whose answers stop at zero has "NotNegative".
func (n Normalizer) MarshalJSON() ([]byte, error) {
	form := normalizerForm{Shares: n.steps.Shares, Offsets: n.steps.Offsets, Scales: n.steps.Scales, Differences: n.steps.Differences}
	form.KeepsUnits, form.NotNegative = n.steps.KeepsUnits, n.steps.NotNegative
	if n.steps.Clips {
		form.Clip = []float64{n.steps.Lo, n.steps.Hi}
	}
	for _, tail := range n.steps.Tails {
		form.Tails = append(form.Tails, []float64{tail.Lo, tail.Hi, tail.Width})
	}
	for _, knots := range n.steps.Knots {
		form.Knots = append(form.Knots, append([]float64{}, knots...)) // not null
	}
	return json.Marshal(form)
}

// UnmarshalJSON reads what [Normalizer.MarshalJSON] returns, or returns [ErrFormat].
// It overwrites n, so use it only on a Normalizer that is not yet shared.
func (n *Normalizer) UnmarshalJSON(data []byte) error {
	return decodeNumbers("Normalizer", data, n, normalizerForm.normalizer)
}

// MarshalBinary returns the same as [Normalizer.MarshalJSON], for encoding/gob.
func (n Normalizer) MarshalBinary() ([]byte, error) { return n.MarshalJSON() }

// UnmarshalBinary does the same as [Normalizer.UnmarshalJSON].
func (n *Normalizer) UnmarshalBinary(data []byte) error { return n.UnmarshalJSON(data) }

// MarshalJSON returns an array of rows, such as [[1,2],[3,4]], or [] if there are no
// values. JSON has no NaN or infinity, so those give [ErrValue].
func (m Matrix) MarshalJSON() ([]byte, error) {
	if len(m.data) == 0 {
		return []byte("[]"), nil
	}
	if err := m.checkFinite("column"); err != nil {
		return nil, err
	}
	rows := make([][]float64, m.rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return json.Marshal(rows)
}

// UnmarshalJSON reads an array of rows of one length, or returns [ErrFormat].
func (m *Matrix) UnmarshalJSON(data []byte) error {
	return decodeNumbers("Matrix", data, m, func(rows [][]float64) (*Matrix, error) {
		if len(rows) == 0 {
			return new(Matrix), nil
		}
		return FromRows(rows)
	})
}

// MarshalBinary returns the numbers of rows and columns as uint64, then the values row
// after row, all little-endian. It lets a Matrix pass through encoding/gob.
func (m Matrix) MarshalBinary() ([]byte, error) {
	data := modelfile.Order.AppendUint64(modelfile.Order.AppendUint64(nil, uint64(m.Rows())), uint64(m.Cols()))
	return binary.Append(data, modelfile.Order, m.data)
}

// UnmarshalBinary reads what [Matrix.MarshalBinary] returns, or returns [ErrFormat].
func (m *Matrix) UnmarshalBinary(data []byte) error {
	if len(data) < 16 || len(data)%8 != 0 {
		return errorf(ErrFormat, "%d bytes cannot be a Matrix", len(data))
	}
	rows, cols, values := modelfile.Order.Uint64(data), modelfile.Order.Uint64(data[8:]), make([]float64, len(data)/8-2)
	if max(rows, cols) > math.MaxInt || float64(rows)*float64(cols) != float64(len(values)) {
		return errorf(ErrFormat, "a %d×%d Matrix cannot have %d values", rows, cols, len(values))
	}
	binary.Decode(data[16:], modelfile.Order, values) // cannot fail: data has the size
	*m = Matrix{int(rows), int(cols), values}
	return nil
}

// decodeNumbers sets dst to what build makes of JSON whose only text is field names. It
// refuses an unknown field and an inner null, which json would skip or read as 0.
func decodeNumbers[Form, V any](what string, data []byte, dst *V, build func(Form) (*V, error)) error {
	refuse := func(cause string) error {
		return errorf(ErrFormat, "the JSON is no %s: %.200s", what, cause)
	}
	switch data = bytes.TrimSpace(data); {
	case string(data) == "null":
		return nil
	case bytes.Contains(data, []byte("null")):
		return refuse("it holds a null; give a value")
	}
	var form Form
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&form); err != nil {
		return refuse(causeOf(err))
	}
	if decoder.InputOffset() < int64(len(data)) {
		return refuse("more follows its end")
	}
	v, err := build(form)
	if err != nil {
		return refuse(causeOf(err))
	}
	*dst = *v
	return nil
}
