package backprop

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// SaveFile saves the network to a path, as [Network.Save] does. It writes a temporary
// file in the same folder, syncs it and renames it. So on Unix the path holds the old
// file or the whole new one, even if the process or the machine stops. An error leaves
// nothing behind; a killed process may leave a file named .backprop-*.tmp.
//
// An existing file keeps its permissions, and a new one gets 0666 less the umask. A
// symbolic link is followed. Anything but a regular file gives [ErrValue].
func (n *Network) SaveFile(path string) error {
	return inSavedFile(replaceFile(path, n.Save), path)
}

// LoadFile is [Load] for the file at a path.
func LoadFile(path string) (*Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("backprop: %w", err)
	}
	defer file.Close()
	n, err := Load(file)
	return n, inSavedFile(err, path)
}

func inSavedFile(err error, path string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (in file %q)", err, path)
}

// replaceFile puts what write writes at path, all at once or not at all.
func replaceFile(path string, write func(io.Writer) error) error {
	failed := func(err error) error { return fmt.Errorf("backprop: saving: %w", err) }
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case path == "" || err == nil && !old.Mode().IsRegular():
		return errorf(ErrValue, "the path names no regular file; give a file's name, or use Save for a pipe or a device")
	case err == nil:
		mode = old.Mode().Perm()
	case !errors.Is(err, fs.ErrNotExist):
		return failed(err)
	}
	path = followLinks(path)
	folder, _ := filepath.Split(path)
	temp, err := os.OpenFile(folder+".backprop-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return failed(err)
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
		return failed(err)
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return failed(err)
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
