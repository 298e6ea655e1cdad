package modelfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotRegular reports a path that is empty, or names a folder, a pipe or a device.
var ErrNotRegular = errors.New("the path names no regular file")

// Replace puts what write writes at path, all at once or not at all: it fills a
// temporary file in the same folder, syncs it and renames it. An existing file keeps its
// permissions, and symbolic links are followed.
func Replace(path string, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case path == "" || err == nil && !old.Mode().IsRegular():
		return ErrNotRegular
	case err == nil:
		mode = old.Mode().Perm()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	path = followLinks(path)
	folder, _ := filepath.Split(path)
	temp, err := os.OpenFile(folder+".backprop-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) // finds nothing once renamed
	defer temp.Close()
	if old != nil {
		// This restores what the umask took. It fails where a file system has no modes.
		temp.Chmod(mode)
	}
	if err := write(temp); err != nil {
		return err
	}
	if err := cmp.Or(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := rename(temp.Name(), path); err != nil {
		return err
	}
	// The file is in place, so it is no error that some systems cannot sync a folder.
	if dir, err := os.Open(folder + "."); err == nil {
		dir.Sync()
		dir.Close()
	}
	return nil
}

// followLinks returns the path that a chain of symbolic links ends at, which need not
// exist. It cleans nothing, since ".." after a linked folder is not what it seems.
func followLinks(path string) string {
	const mostLinks = 255
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = folder + target
		}
		path = target
	}
	return path
}
