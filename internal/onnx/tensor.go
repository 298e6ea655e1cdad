package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A tensor is a constant. Its type says which of the slices holds it.
type tensor struct {
	elem     elemType
	dims     []int64
	reals    []float64
	integers []int64
	texts    []string
	measured bool // made from the shape of the rows, so it may hold the batch size
}

func (t tensor) size() int { return len(t.reals) + len(t.integers) + len(t.texts) }

// names returns a list of labels as text.
func (t tensor) names() []string {
	names := t.texts
	for _, v := range t.integers {
		names = append(names, strconv.FormatInt(v, 10))
	}
	return names
}

// product returns the product of dims, or −1 if it overflows or one is negative.
func product(dims []int64) int64 {
	size := int64(1)
	for _, d := range dims {
		if d < 0 || d > 0 && size > math.MaxInt64/d {
			return -1
		}
		size *= d
	}
	return size
}

// decodeTensor decodes a TensorProto. It allocates by the bytes that are there,
// never by the dimensions that they claim.
func decodeTensor(m wireMessage) (tensor, error) {
	t := tensor{elem: elemType(m.integer(tensorType)), dims: m.integers(tensorDims, maxOperands)}
	if m.integer(tensorLocation) != 0 {
		return t, errors.New("its numbers are in another file; export again with external_data=False, or merge the two with onnx.save(onnx.load(path), path)")
	}
	raw := m.bytes(tensorRaw)
	width := map[elemType]int{elemBool: 1, elemFloat: 4, elemInt32: 4, elemDouble: 8, elemInt64: 8}[t.elem]
	switch {
	case t.elem == elemString:
		t.texts = m.texts(tensorStrings, maxWidth)
	case width == 0:
		return t, fmt.Errorf("it is of %v; export in float or double, without quantising", t.elem)
	case t.elem == elemFloat && raw == nil:
		raw = m.fixed(tensorFloats, wireFixed32)
	case t.elem == elemDouble && raw == nil:
		raw = m.fixed(tensorDoubles, wireFixed64)
	case t.elem == elemInt64 && raw == nil:
		t.integers = m.integers(tensorInt64s, maxWidth)
	case raw == nil:
		t.integers = m.integers(tensorInt32s, maxWidth)
	}
	switch {
	case width == 0:
	case len(raw)%width != 0:
		return t, fmt.Errorf("its %d bytes are no whole number of values", len(raw))
	case len(raw)/width > maxWeights || !t.elem.isReal() && len(raw)/width > maxWidth:
		return t, fmt.Errorf("it holds %d values; the limit is %d weights or %d integers", len(raw)/width, maxWeights, maxWidth)
	case t.elem.isReal():
		t.reals = decodeReals(raw, t.elem)
	default:
		for ; len(raw) > 0; raw = raw[width:] {
			var word [8]byte
			copy(word[8-width:], raw) // into the high bytes, so that the shift extends the sign
			t.integers = append(t.integers, int64(binary.LittleEndian.Uint64(word[:]))>>(64-8*width))
		}
	}
	if product(t.dims) != int64(t.size()) {
		return t, fmt.Errorf("it claims the shape %v, but holds %d values", t.dims, t.size())
	}
	return t, nil
}

func decodeReals(raw []byte, elem elemType) []float64 {
	if elem == elemFloat {
		values := make([]float64, len(raw)/4)
		for i := range values {
			values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
		return values
	}
	values := make([]float64, len(raw)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
	}
	return values
}

// encodeTensor returns a TensorProto of float, double or int64.
func encodeTensor(name string, elem elemType, dims []int64, values []float64) (b wireBuilder) {
	raw := make([]byte, 0, 8*len(values))
	for _, v := range values {
		switch elem {
		case elemFloat:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(v)))
		case elemDouble:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
		default:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(v)))
		}
	}
	for _, d := range dims {
		b = b.integer(tensorDims, d)
	}
	return b.integer(tensorType, int64(elem)).text(tensorName, name).bytes(tensorRaw, raw)
}
