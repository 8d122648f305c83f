package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// twinEngine is what a twin computes with.
type twinEngine struct {
	statfem.Twin
	// video is nil for a twin of sensors.
	video *kvae.Live
}

func openTwin(ctx context.Context, in *inputs, record twinRecord) (twinEngine, error) {
	d, err := in.domain(ctx, &record.Physics)
	if err != nil {
		return twinEngine{}, err
	}
	if record.Rig != nil {
		twin, err := record.Rig.Twin(ctx, d)
		return twinEngine{Twin: twin}, err
	}
	trained, _, err := in.loadModel(ctx, "model", record.Model)
	if err != nil {
		return twinEngine{}, err
	}
	live, err := trained.Live(ctx, d)
	if err != nil {
		return twinEngine{}, fault.Within("model", err)
	}
	return twinEngine{statfem.Twin{System: live.System, Sensors: live.Sensors}, live}, nil
}

// twinPosition is a twin's state after some batch. It is replaced, never changed.
type twinPosition struct {
	status TwinStatus
	belief statfem.Belief
	latest []float64
}

// after filters a batch's rows, and returns the position without its status.
func (e twinEngine) after(ctx context.Context, from twinPosition, batch twinBatch) (twinPosition, []statfem.Surprise, error) {
	if from.status.Time == nil {
		from.belief = statfem.Belief{Time: batch.Times[0], State: e.video.Prior}
	}
	readings := dense.From(len(batch.Times), len(e.Sensors.Noise), batch.Readings)
	belief, surprises, err := e.Observe(ctx, from.belief, batch.Times, readings)
	return twinPosition{belief: belief, latest: slices.Clone(readings.Row(readings.Rows - 1))}, surprises, err
}

// liveTwin is a twin in memory. Its fields belong to whoever has put the token in turn.
type liveTwin struct {
	id   string
	turn chan struct{}
	twinEngine
	twinPosition
	ready bool
	// saved is the number of rows in the last snapshot that this process knows of.
	saved int
	// bytes is its estimated memory, and belongs to openTwins.
	bytes int64
}

// use calls work with a twin that has caught up with the store, and that no other request in this process is using.
func (t *Twins) use(ctx context.Context, record twinRecord, work func(*liveTwin) error) error {
	live := t.open.get(record.ID)
	select {
	case live.turn <- struct{}{}:
		defer func() { <-live.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !live.ready {
		engine, err := openTwin(ctx, t.service.inputs(), record)
		if live.twinEngine = engine; err == nil {
			err = t.restore(ctx, live)
		}
		if err != nil {
			t.open.forget(record.ID)
			return err
		}
		live.ready = true
		t.open.makeRoom(live, min(t.service.options.MaxMemory/2, openTwinBytes))
	}
	if err := t.catchUp(ctx, live); err != nil {
		return err
	}
	return work(live)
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

// openTwinBytes bounds the estimated memory of the twins that a process keeps ready.
const openTwinBytes = 8 << 30

// openTwins keeps the twins that were used last.
type openTwins struct {
	lock   sync.Mutex
	recent []*liveTwin // the latest last
}

func (o *openTwins) get(id string) *liveTwin {
	o.lock.Lock()
	defer o.lock.Unlock()
	live := &liveTwin{id: id, turn: make(chan struct{}, 1)}
	if i := slices.IndexFunc(o.recent, func(l *liveTwin) bool { return l.id == id }); i >= 0 {
		live = o.recent[i]
		o.recent = slices.Delete(o.recent, i, i+1)
	}
	o.recent = append(o.recent, live)
	return live
}

func (o *openTwins) forget(id string) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.recent = slices.DeleteFunc(o.recent, func(l *liveTwin) bool { return l.id == id })
}

// makeRoom drops the twins unused for longest until the rest fit the budget. The latest always stays.
func (o *openTwins) makeRoom(added *liveTwin, budget int64) {
	o.lock.Lock()
	defer o.lock.Unlock()
	added.bytes = added.System.Domain.Bytes(true)
	for i, live := range slices.Backward(o.recent) {
		if budget -= live.bytes; budget < 0 && i < len(o.recent)-1 {
			o.recent = slices.Delete(o.recent, 0, i+1)
			return
		}
	}
}
