package backprop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/backprop/backprop/internal/modelfile"
)

// Save writes the network as it is at one moment: its [Config], scaling and names
// included, and its weights in their own precision. The format is versioned and
// checksummed, and the same network always gives the same bytes; docs/format.md
// describes it. To write to a path, prefer [Network.SaveFile].
//
// It writes nothing and returns [ErrValue] if the feature, class and category names take more
// than 64 MiB in all.
func (n *Network) Save(w io.Writer) error {
	m, err := n.pin()
	if err != nil {
		return err
	}
	saved := m.saved()
	m.unpin() // w may be slow
	if err := checkSavable(saved.cfg); err != nil {
		return err
	}
	if err := saved.write(w); err != nil {
		return fmt.Errorf("backprop: writing the network: %w", err)
	}
	return nil
}

// Load reads a network that [Network.Save] wrote, on any machine. On the same kind of
// CPU it answers in the same bits, and trains on as the saved one would have.
//
// Load reads r to its end. It returns [ErrFormat] for anything but one whole,
// undamaged network, or else the error of r. It takes memory in proportion to the
// bytes it has read and checked, whatever sizes they claim.
func Load(r io.Reader) (*Network, error) {
	m, err := decodeModel(r, false)
	if err != nil {
		return nil, err
	}
	return &Network{model: m}, nil
}

// SaveFile saves the network to a path, as [Network.Save] does. It writes a temporary
// file in the same folder, syncs it and renames it. So on Unix the path holds the old
// file or the whole new one, even if the process or the machine stops. An error leaves
// nothing behind; a killed process may leave a file named .backprop-*.tmp.
//
// An existing file keeps its permissions, and a new one gets 0666 less the umask. A
// symbolic link is followed. Anything but a regular file gives [ErrValue].
//
// Windows cannot replace a file that is open. There SaveFile and [LoadFile] retry for two
// seconds while the file is in use; that has not been run on Windows.
func (n *Network) SaveFile(path string) error {
	var saveErr error
	err := modelfile.Replace(path, func(w io.Writer) error {
		saveErr = n.Save(w)
		return saveErr
	})
	if err == modelfile.ErrNotRegular {
		err = errorf(ErrValue, "%v; give a file's name, or use Save for a pipe or a device", err)
	} else if err != saveErr {
		err = fmt.Errorf("backprop: saving: %w", err)
	}
	return inSavedFile(err, path)
}

// LoadFile is [Load] for the file at a path.
func LoadFile(path string) (*Network, error) {
	file, err := modelfile.Open(path)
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

// MarshalBinary returns the bytes that [Network.Save] writes. It lets a *Network pass
// through encoding/gob.
func (n *Network) MarshalBinary() ([]byte, error) {
	var saved bytes.Buffer
	if err := n.Save(&saved); err != nil {
		return nil, err
	}
	return saved.Bytes(), nil
}

// UnmarshalBinary makes n the network that [Load] finds in data. The network may be
// zero, or in use by other goroutines. It returns [ErrBusy] while Fit runs.
func (n *Network) UnmarshalBinary(data []byte) error {
	m, err := decodeModel(bytes.NewReader(data), false)
	if err != nil {
		return err
	}
	return n.replace(m)
}

// MarshalJSON returns the bytes that [Network.Save] writes, as a string in base64. In
// a struct, hold a *Network: encoding/json may not call this method on a Network.
func (n *Network) MarshalJSON() ([]byte, error) {
	saved, err := n.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

// UnmarshalJSON is like [Network.UnmarshalBinary], for what [Network.MarshalJSON]
// returns. A JSON null changes nothing.
func (n *Network) UnmarshalJSON(data []byte) error {
	var saved []byte
	if err := json.Unmarshal(data, &saved); err != nil {
		return errorf(ErrFormat, "a network in JSON is the base64 string that MarshalJSON writes: %v", err)
	}
	if saved == nil {
		return nil
	}
	return n.UnmarshalBinary(saved)
}

// readError makes an ErrFormat of an error of the type that blames the file, and wraps
// any other, which is the reader's own.
func readError[BadFile error](what string, err error) error {
	if _, bad := err.(BadFile); bad {
		return errorf(ErrFormat, "%v", err)
	} else if err != nil {
		return fmt.Errorf("backprop: reading %s: %w", what, err)
	}
	return nil
}
