package jobs

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/twin"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// twinEngine is what a twin computes with.
type twinEngine struct {
	twin.Twin
	// video is nil for a twin of sensors.
	video *video.Model
}

func openTwin(ctx context.Context, in *inputs, record twinRecord) (twinEngine, error) {
	experiment, err := record.Experiment.experiment()
	if err != nil {
		return twinEngine{}, err
	}
	d, err := in.experimentDomain(ctx, &record.Physics, experiment)
	if err == nil {
		_, err = memory.Reserve(ctx, "the twin", float64(d.Bytes(true)))
	}
	if err != nil {
		return twinEngine{}, err
	}
	if record.Rig != nil {
		instrument, err := record.Rig.Instrument(ctx, d)
		if err != nil {
			return twinEngine{}, err
		}
		return twinEngine{Twin: twin.New(instrument)}, nil
	}
	trained, err := in.loadModel(ctx, "model", record.Model, d)
	if err != nil {
		return twinEngine{}, err
	}
	if err := trained.CheckLive(); err != nil {
		return twinEngine{}, fault.Within("model", err)
	}
	instrument, err := trained.Best.Rig.Instrument(ctx, d)
	if err != nil {
		return twinEngine{}, err
	}
	return twinEngine{twin.New(instrument), trained}, nil
}

// twinPosition is a twin's state after some batch. It is replaced, never changed.
type twinPosition struct {
	status TwinStatus
	belief twin.Belief
	latest []float64
}

// after filters a batch's rows, and returns the position without its status.
func (e twinEngine) after(ctx context.Context, from twinPosition, batch twinBatch) (twinPosition, []twin.Surprise, error) {
	if from.status.Time == nil {
		from.belief = twin.Belief{Time: batch.Times[0], State: e.System.Prior(nil, nil)}
	}
	readings := dense.From(len(batch.Times), e.Sensors, batch.Readings)
	given := readings
	if e.video != nil {
		given = readings.Clone()
		for i, v := range given.Data {
			given.Data[i], _ = e.video.Best.Reading(v, 1)
		}
	}
	belief, surprises, err := e.Observe(ctx, from.belief, batch.Times, given)
	for i := 0; i < len(surprises) && e.video != nil; i++ {
		s, c := &surprises[i], e.video.Best
		s.Expected, s.SD = (s.Expected-c.Offset)/c.Scale, s.SD/math.Abs(c.Scale)
	}
	return twinPosition{belief: belief, latest: slices.Clone(readings.Row(readings.Rows - 1))}, surprises, err
}

// restore moves a twin to its snapshot, unless it is already further.
func (t *Twins) restore(ctx context.Context, live *liveTwin) error {
	snapshot, err := store.ReadJSON[twinSnapshot](ctx, t.service.store, snapshotKey(live.id))
	if err != nil || live.ready && snapshot.Status.Batches <= live.status.Batches {
		return err
	}
	position := twinPosition{status: snapshot.Status, latest: snapshot.Latest}
	if snapshot.Belief != nil {
		if position.belief, err = snapshot.Belief.belief(live.System); err != nil {
			return err
		}
	}
	live.twinPosition, live.saved = position, position.status.Rows
	return nil
}

// snapshotRows is how many rows may pass between snapshots, and so about the most that a process must replay.
const snapshotRows = 64

// catchUp applies the batches that other processes have stored.
func (t *Twins) catchUp(ctx context.Context, live *liveTwin) error {
	for replayed, looked := 0, false; ; {
		batch, err := t.readBatch(ctx, live.id, live.status.Batches+1)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if replayed += len(batch.Times); replayed > snapshotRows && !looked {
			if looked, err = true, t.restore(ctx, live); err != nil {
				return err
			}
			continue
		}
		next, _, err := live.after(ctx, live.twinPosition, batch)
		if err != nil {
			return err
		}
		next.status = batch.Status
		live.twinPosition = next
	}
}

// saveIfDue only logs a failure, as the batches are safe without it.
func (t *Twins) saveIfDue(ctx context.Context, live *liveTwin) {
	if live.status.Rows-live.saved < snapshotRows {
		return
	}
	snapshot := twinSnapshot{live.status, new(storeBelief(live.belief)), live.latest}
	if err := store.ReplaceJSON(ctx, t.service.store, snapshotKey(live.id), snapshot); err != nil {
		t.service.log.Warn("could not save a twin's snapshot", "twin", live.id, "error", err)
		return
	}
	live.saved = live.status.Rows
}
