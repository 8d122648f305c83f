package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// checkpointRows is how many rows may pass between the states that are kept for good, and so the most that taking a batch back must replay.
const checkpointRows = 1024

// checkpointIfDue keeps the position before a batch, if it is the first or far from the last that was kept.
// That after any one batch never changes, so processes may both write it.
func (t *Twins) checkpointIfDue(ctx context.Context, id string, from twinPosition) error {
	if !from.needsCheckpoint() {
		return nil
	}
	return store.ReplaceJSON(ctx, t.service.store, checkpointKey(id, from.status.LastBatch), from.snapshot())
}

func (p twinPosition) needsCheckpoint() bool { return p.status.Rows >= p.nextCheckpoint }

// TakeBack returns a twin to where it was before a batch. If that was taken back already, nothing changes.
func (t *Twins) TakeBack(ctx context.Context, id string, batch int) (shown Twin, err error) {
	record, err := t.records.Get(ctx, id)
	if err != nil {
		return shown, err
	}
	err = t.write(ctx, record, func(live *liveTwin, from twinPosition) error {
		if batch < 1 || batch > from.entry {
			return fault.Invalid("from", "the twin has no batch %d; its last is %d", batch, from.status.LastBatch)
		}
		if shown = record.twin(from.status); from.takenBack.standing(batch) != batch {
			return nil
		}
		return t.batches.compute(ctx, "from", "try again when the server is less busy", func(ctx context.Context) error {
			next, err := t.replayTo(ctx, live, from.takenBack, from.takenBack.standing(batch-1))
			if err != nil {
				return err
			}
			earlier := slices.DeleteFunc(slices.Clone(from.takenBack), func(run [2]int) bool { return run[0] > batch })
			earlier = append(earlier, [2]int{batch, from.entry + 1})
			next.entry, next.takenBack = from.entry+1, earlier
			shown = record.twin(next.status)
			return t.commit(ctx, live, twinEntry{Rewind: new(next.snapshot()), Status: next.status}, next)
		})
	})
	return shown, err
}

// replayTo returns the position after a batch that stands, from the nearest state before it that is kept.
func (t *Twins) replayTo(ctx context.Context, live *liveTwin, gone takenBack, batch int) (p twinPosition, err error) {
	snapshot, err := t.readSnapshot(ctx, snapshotKey(live.id))
	if err != nil {
		return p, err
	}
	var between []int
	for number := batch; number != snapshot.Status.LastBatch; number = gone.standing(number - 1) {
		checkpoint, err := t.readSnapshot(ctx, checkpointKey(live.id, number))
		if err == nil {
			snapshot = checkpoint
			break
		}
		if !errors.Is(err, store.ErrNotFound) {
			return p, err
		} else if number == 0 {
			return p, Conflict(fmt.Sprintf("an earlier version of fieldtwin stored batch %d, and kept no state from before it; make a new twin", batch+1))
		}
		between = append(between, number)
	}
	if p, err = live.positionAt(ctx, snapshot); err != nil {
		return p, err
	}
	for _, number := range slices.Backward(between) {
		entry, err := t.readEntry(ctx, live.id, number)
		if err == nil {
			p, _, err = p.after(ctx, entry)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}
