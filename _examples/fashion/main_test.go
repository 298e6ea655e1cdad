package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeGzip(t *testing.T, path string, header, values []byte) {
	t.Helper()
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	_, err := packer.Write(append(header, values...))
	if err := errors.Join(err, packer.Close(), os.WriteFile(path, file.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// syntheticFolder holds two pictures in each part: a bright top and a bright bottom.
func syntheticFolder(t *testing.T) string {
	folder, pictures := t.TempDir(), make([]byte, 2*pixels)
	for i := range pixels / 2 {
		pictures[i], pictures[2*pixels-1-i] = 255, 255
	}
	for _, part := range []string{"train", "t10k"} {
		writeGzip(t, filepath.Join(folder, part+"-images-idx3-ubyte.gz"), []byte{0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 28, 0, 0, 0, 28}, pictures)
		writeGzip(t, filepath.Join(folder, part+"-labels-idx1-ubyte.gz"), []byte{0, 0, 8, 1, 0, 0, 0, 2}, []byte{0, 9})
	}
	return folder
}

func TestLearnsAndDraws(t *testing.T) {
	var out strings.Builder
	plot := filepath.Join(t.TempDir(), "loss.svg")
	if err := run(&out, syntheticFolder(t), plot, true); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "Test accuracy: 1.0000") {
		t.Errorf("it did not learn two pictures:\n%s", &out)
	}
	if picture, err := os.ReadFile(plot); err != nil || !bytes.Contains(picture, []byte("<svg")) {
		t.Errorf("no plot was drawn: %v", err)
	}
}

func TestMissingDataSaysWhereToGetIt(t *testing.T) {
	if err := run(io.Discard, t.TempDir(), "", true); err == nil || !strings.Contains(err.Error(), "dataset-fashion-mnist") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedLabelsAreRefused(t *testing.T) {
	for want, labels := range map[string][]byte{
		"not a whole IDX file": {0, 0, 8, 1, 0, 0, 0, 2, 0},
		"but 1 labels":         {0, 0, 8, 1, 0, 0, 0, 1, 0},
		"the label 10":         {0, 0, 8, 1, 0, 0, 0, 2, 0, 10},
	} {
		folder := syntheticFolder(t)
		writeGzip(t, filepath.Join(folder, "train-labels-idx1-ubyte.gz"), nil, labels)
		if _, err := readSet(folder, "train"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
