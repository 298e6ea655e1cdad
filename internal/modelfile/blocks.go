package backprop

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// A saved file is a signature, a version, and its contents cut into blocks. A block is
// a length, that many bytes, and the CRC-32 of the contents so far. Every block is full
// but the last. So a reader can check each byte before it acts on it.
const (
	fileSignature = "\x89BPN\r\n\x1a\n" // like PNG's, it does not survive being treated as text
	fileVersion   = 1
	blockBytes    = 1 << 16
	wordBytes     = 4 // of a version, a length or a checksum
)

var fileOrder = binary.LittleEndian

// A blockWriter frames the contents of a file. It keeps its first error for close.
type blockWriter struct {
	w        io.Writer
	block    []byte // room for the length, then the contents so far
	checksum uint32
	err      error
}

func newBlockWriter(w io.Writer) *blockWriter {
	b := &blockWriter{w: w, block: make([]byte, wordBytes, 1<<10)}
	b.send(fileOrder.AppendUint32([]byte(fileSignature), fileVersion))
	return b
}

func (b *blockWriter) write(contents []byte) {
	for len(contents) > 0 && b.err == nil {
		n := min(len(contents), wordBytes+blockBytes-len(b.block))
		b.block, contents = append(b.block, contents[:n]...), contents[n:]
		if len(b.block) == wordBytes+blockBytes {
			b.endBlock()
		}
	}
}

// close writes the last block, which may be empty.
func (b *blockWriter) close() error {
	if b.endBlock(); b.err != nil {
		return fmt.Errorf("backprop: writing the network: %w", b.err)
	}
	return nil
}

func (b *blockWriter) endBlock() {
	contents := b.block[wordBytes:]
	b.checksum = crc32.Update(b.checksum, crc32.IEEETable, contents)
	fileOrder.PutUint32(b.block, uint32(len(contents)))
	b.block = fileOrder.AppendUint32(b.block, b.checksum)
	b.send(b.block)
	b.block = b.block[:wordBytes]
}

func (b *blockWriter) send(data []byte) {
	if b.err == nil {
		b.err = writeWhole(b.w, data)
	}
}

// writeWhole writes data, and returns an error unless w took all of it.
func writeWhole(w io.Writer, data []byte) error {
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		return io.ErrShortWrite
	}
	return err
}

// A blockReader gives the checked contents of a file. After its first error, which it
// keeps, it gives nothing more.
type blockReader struct {
	r        *bufio.Reader
	unread   []byte // of the present block
	isLast   bool
	offset   int64 // in the file, of what r gives next
	checksum uint32
	err      error
}

func newBlockReader(r io.Reader) *blockReader {
	b := &blockReader{r: bufio.NewReaderSize(r, blockBytes+wordBytes)}
	switch start := string(b.take(len(fileSignature))); {
	case !strings.HasPrefix(fileSignature, start):
		b.err = errorf(ErrFormat, "it starts with %q, so Save did not write it, or it was since compressed or treated as text; for ONNX use ReadONNX", start)
	case b.err == nil:
		if version := b.word(); version > fileVersion {
			b.refuse("it has format version %d, newer than the %d that this library reads; upgrade the library", version, fileVersion)
		} else if version == 0 {
			b.refuse("it is damaged: there is no format version 0")
		}
	}
	return b
}

// refuse sets an ErrFormat, unless there is an error already.
func (b *blockReader) refuse(format string, args ...any) {
	if b.err == nil {
		b.err = errorf(ErrFormat, format, args...)
	}
}

// read fills dst with contents, and reports whether all is well.
func (b *blockReader) read(dst []byte) bool {
	for len(dst) > 0 && b.err == nil {
		if len(b.unread) == 0 {
			b.nextBlock()
		}
		n := copy(dst, b.unread)
		dst, b.unread = dst[n:], b.unread[n:]
	}
	return b.err == nil
}

// close checks that the contents and the file end here.
func (b *blockReader) close() error {
	if b.err == nil && len(b.unread) == 0 && !b.isLast {
		b.nextBlock()
	}
	if len(b.unread) > 0 {
		b.refuse("it holds more than its header describes")
	}
	if b.err == nil && len(b.peek(1)) > 0 {
		b.refuse("the network ends after %d bytes, but more follow; keep one network, and nothing else, in a file", b.offset)
	}
	return b.err
}

func (b *blockReader) nextBlock() {
	if b.isLast {
		b.refuse("it holds less than its header describes")
		return
	}
	start, length := b.offset, b.word()
	if length > blockBytes {
		b.refuse("it is damaged: the block at byte %d claims %d bytes", start, length)
	}
	if b.err != nil {
		return
	}
	block := b.take(int(length) + wordBytes)
	if b.err != nil {
		return
	}
	b.unread, b.isLast = block[:length], length < blockBytes
	if b.checksum = crc32.Update(b.checksum, crc32.IEEETable, b.unread); b.checksum != fileOrder.Uint32(block[length:]) {
		b.refuse("it is damaged: the checksum fails between bytes %d and %d; copy or save it again", start, b.offset)
	}
}

func (b *blockReader) word() uint32 {
	if data := b.take(wordBytes); b.err == nil {
		return fileOrder.Uint32(data)
	}
	return 0
}

// take returns the file's next n bytes, which last until the next call, or sets an
// error and returns fewer.
func (b *blockReader) take(n int) []byte {
	data := b.peek(n)
	b.r.Discard(len(data)) // cannot fail: they are in the buffer
	if b.offset += int64(len(data)); len(data) < n {
		b.refuse("it is cut short after %d bytes; copy or save it again", b.offset)
	}
	return data
}

func (b *blockReader) peek(n int) []byte {
	data, err := b.r.Peek(n)
	if err != nil && err != io.EOF {
		b.err = fmt.Errorf("backprop: reading the network: %w", err)
	}
	return data
}
