package onnx

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"math"
)

// This file holds as much of the Protocol Buffers wire format as ONNX needs. A
// message is a run of fields, each a key (a number and a wire type) and a body.

type wireType uint64

const (
	wireVarint  wireType = 0
	wireFixed64 wireType = 1
	wireBytes   wireType = 2 // a varint length and then that many bytes
	wireFixed32 wireType = 5
)

var errWire = formatErrorf("not an ONNX file, or one that is damaged or cut short")

// A wireHead is the start of a field. Its body is the size bytes after the first skip.
type wireHead struct {
	number     uint64
	kind       wireType
	skip, size uint64
}

// parseWireHead parses the first field of data, whose body may be missing.
func parseWireHead(data []byte) (wireHead, bool) {
	key, n := binary.Uvarint(data)
	if n <= 0 || key>>3 == 0 {
		return wireHead{}, false
	}
	h := wireHead{number: key >> 3, kind: wireType(key & 7), skip: uint64(n)}
	value, n := binary.Uvarint(data[n:])
	switch {
	case h.kind == wireFixed32:
		h.size = 4
	case h.kind == wireFixed64:
		h.size = 8
	case h.kind == wireVarint && n > 0:
		h.size = uint64(n)
	case h.kind == wireBytes && n > 0 && value <= math.MaxInt64:
		h.skip, h.size = h.skip+uint64(n), value
	default:
		return wireHead{}, false
	}
	return h, true
}

// readWire reads a file field by field, so that it can refuse one that is of another
// kind or too long before reading on. Memory grows only as bytes arrive.
func readWire(r io.Reader) (wireMessage, error) {
	var data bytes.Buffer
	buffered := bufio.NewReader(r)
	for range maxItems {
		start, err := buffered.Peek(2 * binary.MaxVarintLen64)
		h, ok := parseWireHead(start)
		switch {
		case err != nil && err != io.EOF:
		case len(start) == 0:
			return wireMessage{data.Bytes(), new(error)}, nil
		case !ok:
			return wireMessage{}, errWire
		case uint64(data.Len())+h.skip+h.size > maxBytes:
			return wireMessage{}, formatErrorf("not an ONNX file, or one beyond the limit of %d bytes", maxBytes)
		default:
			if _, err = io.CopyN(&data, buffered, int64(h.skip+h.size)); err == io.EOF {
				return wireMessage{}, errWire
			}
		}
		if err != nil {
			return wireMessage{}, err
		}
	}
	return wireMessage{}, formatErrorf("not an ONNX file, or one beyond the limit of %d fields", maxItems)
}

// A wireMessage is a view of an encoded message. Its methods give zero values for
// what is missing or damaged, and leave the first fault in *err, which all the
// messages of a file share.
type wireMessage struct {
	data []byte
	err  *error
}

func (m wireMessage) fail(err error) {
	if *m.err == nil {
		*m.err = err
	}
}

// bodies yields the body of each field with this number. The wire type must be kind,
// or else wireBytes, in which a list of numbers may be packed.
func (m wireMessage) bodies(number uint64, kind wireType) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m.data; len(rest) > 0 && *m.err == nil; {
			h, ok := parseWireHead(rest)
			if !ok || h.skip+h.size > uint64(len(rest)) || h.number == number && h.kind != kind && h.kind != wireBytes {
				m.fail(errWire)
				return
			}
			if h.number == number && !yield(rest[h.skip:h.skip+h.size]) {
				return
			}
			rest = rest[h.skip+h.size:]
		}
	}
}

// wireList collects a repeated field, and refuses more than limit entries.
func wireList[V any](m wireMessage, values iter.Seq[V], limit int) (list []V) {
	for v := range values {
		if len(list) == limit {
			m.fail(formatErrorf("a list in the ONNX file is beyond its limit of %d entries", limit))
			return nil
		}
		list = append(list, v)
	}
	return list
}

// wireLast returns the value of a field that is not repeated, which is its last.
func wireLast[V any](values iter.Seq[V]) (last V) {
	for last = range values {
	}
	return last
}

func (m wireMessage) bytes(number uint64) []byte  { return wireLast(m.bodies(number, wireBytes)) }
func (m wireMessage) text(number uint64) string   { return string(m.bytes(number)) }
func (m wireMessage) integer(number uint64) int64 { return wireLast(m.varints(number)) }

// child returns the message in a field. It refuses one that comes in pieces.
func (m wireMessage) child(number uint64) wireMessage {
	if list := m.children(number, 1); len(list) == 1 {
		return list[0]
	}
	return wireMessage{nil, m.err}
}

func (m wireMessage) children(number uint64, limit int) (list []wireMessage) {
	for _, body := range wireList(m, m.bodies(number, wireBytes), limit) {
		list = append(list, wireMessage{body, m.err})
	}
	return list
}

func (m wireMessage) texts(number uint64, limit int) (list []string) {
	for _, body := range wireList(m, m.bodies(number, wireBytes), limit) {
		list = append(list, string(body))
	}
	return list
}

func (m wireMessage) integers(number uint64, limit int) []int64 {
	return wireList(m, m.varints(number), limit)
}

func (m wireMessage) varints(number uint64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for body := range m.bodies(number, wireVarint) {
			for len(body) > 0 {
				v, n := binary.Uvarint(body)
				if n <= 0 {
					m.fail(errWire)
				}
				if n <= 0 || !yield(int64(v)) {
					return
				}
				body = body[n:]
			}
		}
	}
}

// fixed returns the bytes of a list of fixed-size numbers, end to end.
func (m wireMessage) fixed(number uint64, kind wireType) (data []byte) {
	for body := range m.bodies(number, kind) {
		data = append(data, body...)
	}
	return data
}

// A wireBuilder is a message being written. Its methods append a field.
type wireBuilder []byte

func (b wireBuilder) key(number uint64, kind wireType) wireBuilder {
	return binary.AppendUvarint(b, number<<3|uint64(kind))
}

func (b wireBuilder) integer(number uint64, v int64) wireBuilder {
	return binary.AppendUvarint(b.key(number, wireVarint), uint64(v))
}

func (b wireBuilder) float(number uint64, v float32) wireBuilder {
	return binary.LittleEndian.AppendUint32(b.key(number, wireFixed32), math.Float32bits(v))
}

func (b wireBuilder) bytes(number uint64, body []byte) wireBuilder {
	return append(binary.AppendUvarint(b.key(number, wireBytes), uint64(len(body))), body...)
}

func (b wireBuilder) text(number uint64, s string) wireBuilder { return b.bytes(number, []byte(s)) }
