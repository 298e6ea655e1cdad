package backprop

import (
	"bytes"
	"encoding/json"
	"io"
)

// Save writes the network as it is at one moment: its [Config], scaling and names
// included, and its weights in their own precision. The format is versioned and
// checksummed, and the same network always gives the same bytes; docs/format.md
// describes it. To write to a path, prefer [Network.SaveFile].
//
// It writes nothing and returns [ErrValue] if the feature and class names take more
// than 64 MiB in all.
func (n *Network) Save(w io.Writer) error {
	cfg, weights, err := n.snapshot()
	if err != nil {
		return err
	}
	if err := checkSavable(cfg); err != nil {
		return err
	}
	blocks := newBlockWriter(w)
	encodeNetwork(blocks, cfg, weights)
	return blocks.close()
}

// Load reads a network that [Network.Save] wrote, on any machine. On the same kind of
// CPU it answers in the same bits, and trains on as the saved one would have.
//
// Load reads r to its end. It returns [ErrFormat] for anything but one whole,
// undamaged network, or else the error of r. It takes memory in proportion to the
// bytes it has read and checked, whatever sizes they claim.
func Load(r io.Reader) (*Network, error) {
	m, err := decodeModel(r)
	if err != nil {
		return nil, err
	}
	return &Network{model: m}, nil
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
	m, err := decodeModel(bytes.NewReader(data))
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
