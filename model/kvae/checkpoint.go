package kvae

import (
	"encoding/gob"
	"fmt"
	"io"
	"time"

	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// state is all that a training has done, beside the network. Everything else follows from the spec and the data.
type state struct {
	Step, Frames int
	Plan         schedule
	Tuning       tune.Tuning
	// Linear takes the place of the equation under the other dynamics.
	Linear *LinearSystem
	// Calibrated is the step before which the dynamics were last fitted.
	Calibrated int
	// Finest is a correlation length short enough for the finest features that the footage shows.
	Finest float64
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

const checkpointSignature = "fieldtwin checkpoint 2\n"

func (t *trainer) checkpoint() {
	if t.hooks.Checkpoint != nil {
		t.hooks.Checkpoint(func(w io.Writer) error {
			if _, err := io.WriteString(w, checkpointSignature); err != nil {
				return err
			}
			return gob.NewEncoder(w).Encode(checkpoint{t.state, t.network.State()})
		})
	}
	t.saved = time.Now()
}

// restore passes over a checkpoint in another format, so that a training which an upgrade interrupted starts again.
func (t *trainer) restore(r io.Reader) error {
	var c checkpoint
	found := make([]byte, len(checkpointSignature))
	_, err := io.ReadFull(r, found)
	if err == nil && string(found) != checkpointSignature {
		return nil
	} else if err == nil {
		err = gob.NewDecoder(r).Decode(&c)
	}
	if err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	t.state, t.resumedFrom = c.State, c.State.Step
	return t.network.Restore(c.Network)
}
