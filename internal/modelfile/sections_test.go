package modelfile

import (
	"bytes"
	"strings"
	"testing"
)

// readSections returns the data of the sections named "known" in the file that write makes.
func readSections(write func(*Writer)) (known string, err error) {
	var file bytes.Buffer
	w := NewWriter(&file, 1)
	write(w)
	w.Close()
	r := NewReader(&file, 1)
	r.Sections(map[string]func([]byte){"known": func(data []byte) { known += string(data) }})
	return known, r.Close()
}

func TestASectionWithNoDecoderIsSkipped(t *testing.T) {
	known, err := readSections(func(w *Writer) {
		w.Sections([]Section{{"other", make([]byte, 2*blockBytes)}, {"known", []byte("abc")}, {"empty", nil}})
	})
	if known != "abc" || err != nil {
		t.Errorf("got %q and %v", known, err)
	}
}

func TestASectionPastTheLimitIsRefused(t *testing.T) {
	_, err := readSections(func(w *Writer) {
		w.Fixed(uint8(1))
		w.Names([]string{"known"})
		w.Fixed(uint32(maxSectionBytes + 1))
	})
	if err == nil || !strings.Contains(err.Error(), "sections pass the limit") {
		t.Errorf("got %v", err)
	}
}
