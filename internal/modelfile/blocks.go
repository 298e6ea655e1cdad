// Package modelfile is the container of a saved network: blocks with checksums, and a
// way to replace a file all at once. What the blocks hold is the caller's business.
//
// A file is a signature, a version, and its contents cut into blocks. A block is a
// length, that many bytes, and the CRC-32 of the contents so far. Every block is full but
// the last. So a reader can check each byte before it acts on it.
package modelfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

const (
	signature  = "\x89BPN\r\n\x1a\n" // like PNG's, it does not survive being treated as text
	blockBytes = 1 << 16
	wordBytes  = 4 // of a version, a length or a checksum
)

// Order is the byte order of every number in a file.
var Order = binary.LittleEndian

// A FormatError says what is wrong with a file, as opposed to the reader that gave it.
type FormatError string

func (e FormatError) Error() string { return string(e) }

// A Writer frames the contents of a file. It keeps its first error for Close.
type Writer struct {
	w        io.Writer
	block    []byte // room for the length, then the contents so far
	checksum uint32
	err      error
}

// NewWriter starts a file of the given format version.
func NewWriter(w io.Writer, version uint32) *Writer {
	b := &Writer{w: w, block: make([]byte, wordBytes, 1<<10)}
	b.send(Order.AppendUint32([]byte(signature), version))
	return b
}

// Put adds to the contents.
func (b *Writer) Put(contents []byte) {
	for len(contents) > 0 && b.err == nil {
		n := min(len(contents), wordBytes+blockBytes-len(b.block))
		b.block, contents = append(b.block, contents[:n]...), contents[n:]
		if len(b.block) == wordBytes+blockBytes {
			b.endBlock()
		}
	}
}

// Close writes the last block, which may be empty.
func (b *Writer) Close() error {
	b.endBlock()
	return b.err
}

func (b *Writer) endBlock() {
	contents := b.block[wordBytes:]
	b.checksum = crc32.Update(b.checksum, crc32.IEEETable, contents)
	Order.PutUint32(b.block, uint32(len(contents)))
	b.block = Order.AppendUint32(b.block, b.checksum)
	b.send(b.block)
	b.block = b.block[:wordBytes]
}

func (b *Writer) send(data []byte) {
	if b.err == nil {
		_, b.err = bytes.NewReader(data).WriteTo(b.w) // this also reports a short write
	}
}

// A Reader gives the checked contents of a file. After its first error, which it
// keeps, it gives nothing more.
type Reader struct {
	r        *bufio.Reader
	version  uint32
	unread   []byte // of the present block
	isLast   bool
	offset   int64 // in the file, of what r gives next
	checksum uint32
	err      error
}

// NewReader starts on a file, whose format version must be from 1 to newest.
func NewReader(r io.Reader, newest uint32) *Reader {
	b := &Reader{r: bufio.NewReaderSize(r, blockBytes+wordBytes)}
	switch start := string(b.take(len(signature))); {
	case !strings.HasPrefix(signature, start):
		b.err = FormatError(fmt.Sprintf("it starts with %q, so Save did not write it, or it was since compressed or treated as text; for ONNX use ReadONNX", start))
	case b.err == nil:
		if b.version = b.word(); b.version > newest {
			b.Refuse("it has format version %d, newer than the %d that this library reads; upgrade the library", b.version, newest)
		} else if b.version == 0 {
			b.Refuse("it is damaged: there is no format version 0")
		}
	}
	return b
}

// Version returns the format version of the file.
func (b *Reader) Version() uint32 { return b.version }

// Err returns the first error: a FormatError, or that of the underlying reader.
func (b *Reader) Err() error { return b.err }

// Refuse sets a FormatError, unless there is an error already.
func (b *Reader) Refuse(format string, args ...any) {
	if b.err == nil {
		b.err = FormatError(fmt.Sprintf(format, args...))
	}
}

// Fill fills dst with contents, and reports whether all is well.
func (b *Reader) Fill(dst []byte) bool {
	b.pass(len(dst), func(piece []byte) { dst = dst[copy(dst, piece):] })
	return b.err == nil
}

// pass hands the next count bytes of contents to use, some at a time.
func (b *Reader) pass(count int, use func(piece []byte)) {
	for count > 0 && b.err == nil {
		if len(b.unread) == 0 {
			b.nextBlock()
		}
		n := min(count, len(b.unread))
		use(b.unread[:n])
		b.unread = b.unread[n:]
		count -= n
	}
}

// Bytes reads count bytes. It believes count only as far as the file has borne it out.
func (b *Reader) Bytes(count int) (data []byte) {
	b.pass(count, func(piece []byte) { data = append(data, piece...) })
	return data
}

// Skip passes over count bytes.
func (b *Reader) Skip(count int) { b.pass(count, func([]byte) {}) }

// Close checks that the contents and the file end here.
func (b *Reader) Close() error {
	if b.err == nil && len(b.unread) == 0 && !b.isLast {
		b.nextBlock()
	}
	if len(b.unread) > 0 {
		b.Refuse("it holds more than its header describes")
	}
	if b.err == nil && len(b.peek(1)) > 0 {
		b.Refuse("the network ends after %d bytes, but more follow; keep one network, and nothing else, in a file", b.offset)
	}
	return b.err
}

func (b *Reader) nextBlock() {
	if b.isLast {
		b.Refuse("it holds less than its header describes")
		return
	}
	start, length := b.offset, b.word()
	if length > blockBytes {
		b.Refuse("it is damaged: the block at byte %d claims %d bytes", start, length)
	}
	if b.err != nil {
		return
	}
	block := b.take(int(length) + wordBytes)
	if b.err != nil {
		return
	}
	b.unread, b.isLast = block[:length], length < blockBytes
	if b.checksum = crc32.Update(b.checksum, crc32.IEEETable, b.unread); b.checksum != Order.Uint32(block[length:]) {
		b.Refuse("it is damaged: the checksum fails between bytes %d and %d; copy or save it again", start, b.offset)
	}
}

func (b *Reader) word() uint32 {
	if data := b.take(wordBytes); b.err == nil {
		return Order.Uint32(data)
	}
	return 0
}

// take returns the file's next n bytes, which last until the next call, or sets an
// error and returns fewer.
func (b *Reader) take(n int) []byte {
	data := b.peek(n)
	b.r.Discard(len(data)) // cannot fail: they are in the buffer
	if b.offset += int64(len(data)); len(data) < n {
		b.Refuse("it is cut short after %d bytes; copy or save it again", b.offset)
	}
	return data
}

func (b *Reader) peek(n int) []byte {
	data, err := b.r.Peek(n)
	if err != nil && err != io.EOF {
		b.err = err
	}
	return data
}
