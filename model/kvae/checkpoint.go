package kvae

import (
	"encoding/gob"
	"fmt"
	"io"
	"time"

	"github.com/fieldtwin/fieldtwin/model/nn"
)

// state is all that a training has done, beside the network. Everything else follows from the spec and the data.
type state struct {
	Step, Frames int
	Plan         schedule
	Tuning       Tuning
	// Calibrated is the step before which the dynamics were last fitted, and FirstParams what the first fit found.
	Calibrated  int
	FirstParams map[string]float64
	// StartLength is short enough for the finest features that the footage shows.
	StartLength float64
	// Scored is the step of the curve's last point, and LossSum adds up the losses since.
	Curve   []LossPoint
	Scored  int
	LossSum float64
	Targets []target
}

type checkpoint struct {
	State   state
	Network nn.State
}

const checkpointSignature = "fieldtwin checkpoint 1\n"

func (t *trainer) checkpoint() {
	if t.hooks.Checkpoint != nil {
		t.hooks.Checkpoint(func(w io.Writer) error {
			return writeSigned(w, checkpointSignature, checkpoint{t.state, t.network.State()})
		})
	}
	t.saved = time.Now()
}

func (t *trainer) restore(r io.Reader) error {
	var c checkpoint
	if err := readSigned(r, checkpointSignature, &c); err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	t.state, t.resumedFrom = c.State, c.State.Step
	return t.network.Restore(c.Network)
}

// writeSigned writes a line that names the format and its version, and then the value.
func writeSigned(w io.Writer, signature string, value any) error {
	if _, err := io.WriteString(w, signature); err != nil {
		return err
	}
	return gob.NewEncoder(w).Encode(value)
}

func readSigned(r io.Reader, signature string, value any) error {
	found := make([]byte, len(signature))
	if _, err := io.ReadFull(r, found); err != nil {
		return err
	}
	if string(found) != signature {
		return fmt.Errorf("it starts with %q, and this version reads only %q", found, signature)
	}
	return gob.NewDecoder(r).Decode(value)
}
