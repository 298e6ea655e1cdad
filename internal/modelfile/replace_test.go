package modelfile

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceIsAllOrNothing(t *testing.T) {
	folder, full := t.TempDir(), errors.New("disk full")
	path := filepath.Join(folder, "model")
	for _, step := range []struct {
		text string
		err  error
		want string
	}{{"half", full, ""}, {"old", nil, "old"}, {"half", full, "old"}, {"new", nil, "new"}} {
		err := Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return cmp.Or(err, step.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(folder)
		if err != step.err || string(got) != step.want || len(files) != min(1, len(step.want)) {
			t.Fatalf("writing %q gave %v, and left %q and the files %v", step.text, err, got, files)
		}
	}
	for _, path := range []string{"", folder} {
		if err := Replace(path, nil); err != ErrNotRegular {
			t.Errorf("the path %q gives %v", path, err)
		}
	}
}
