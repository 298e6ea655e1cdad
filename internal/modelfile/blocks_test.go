package modelfile

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const firstBlockAt, framedBlock = len(signature) + wordBytes, blockBytes + 2*wordBytes

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func framed(t *testing.T, contents []byte) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, 1)
	for piece := range slices.Chunk(contents, 1000) {
		w.Put(piece)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func unframed(file []byte, size int) ([]byte, error) {
	r, contents := NewReader(bytes.NewReader(file), 1), make([]byte, size)
	r.Fill(contents)
	return contents, r.Close()
}

func wantRefused(t *testing.T, file []byte, size int, phrase string) {
	t.Helper()
	_, err := unframed(file, size)
	if bad, ok := err.(FormatError); !ok || !strings.Contains(string(bad), phrase) {
		t.Fatalf("got %v, want a FormatError with %q", err, phrase)
	}
}

func TestContentsThatEndNearTheEdgeOfABlock(t *testing.T) {
	for size := 2*blockBytes - 1; size <= 2*blockBytes+1; size++ {
		contents := randomBytes(size)
		file := framed(t, contents)
		if got, err := unframed(file, size); err != nil || !bytes.Equal(got, contents) {
			t.Fatalf("%d bytes do not come back: %v", size, err)
		}
		if size == 2*blockBytes && len(file) != firstBlockAt+2*framedBlock+2*wordBytes {
			t.Fatalf("%d bytes are not two full blocks and an empty one", len(file))
		}
		for edge := firstBlockAt + framedBlock; edge <= len(file)+1; edge += framedBlock {
			for at := edge - 6; at < min(edge+9, len(file)); at++ {
				wantRefused(t, file[:at], size, "cut short")
				for bit := range 8 {
					file[at] ^= 1 << bit
					wantRefused(t, file, size, "")
					file[at] ^= 1 << bit
				}
			}
		}
		wantRefused(t, file, size-1, "holds more")
		wantRefused(t, file, size+1, "holds less")
		wantRefused(t, append(file, 0), size, "more follow")
	}
}

func TestSwappedBlocksAreRefused(t *testing.T) {
	const size = 4 * blockBytes
	file := framed(t, randomBytes(size))
	blocks := slices.Collect(slices.Chunk(file[firstBlockAt:], framedBlock))
	blocks[1], blocks[2] = blocks[2], blocks[1]
	wantRefused(t, slices.Concat(file[:firstBlockAt], slices.Concat(blocks...)), size, "checksum")
}

func TestFloatsAndTheVersionComeBack(t *testing.T) {
	for _, count := range []int{0, 1, floatsPerPiece, floatsPerPiece + 1, 40_000} {
		for _, single := range []bool{false, true} {
			values := make([]float64, count)
			for i := range values {
				values[i] = float64(i-9) / 4
			}
			var file bytes.Buffer
			w := NewWriter(&file, 2)
			w.Floats(values, single)
			err := w.Close()
			r := NewReader(&file, 3)
			got := r.Floats(count, single)
			if err := cmp.Or(err, r.Close()); err != nil || !slices.Equal(got, values) || cap(got) != count || r.Version() != 2 {
				t.Fatalf("%d values came back as %d, in room for %d, with version %d: %v", count, len(got), cap(got), r.Version(), err)
			}
		}
	}
}
