package jobs

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/twin"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// twinEngine is what a twin computes with.
type twinEngine struct {
	// first has the inputs as the fit left them.
	first twin.Twin
	// video is nil for a twin of sensors.
	video *video.Model
}

func openTwin(ctx context.Context, in *inputs, record twinRecord) (e twinEngine, err error) {
	experiment, err := record.Experiment.experiment()
	if err != nil {
		return e, err
	}
	d, err := in.domain(ctx, &record.Physics, experiment)
	if err != nil {
		return e, err
	}
	var fits []twin.Fit
	if record.Rig != nil {
		fits = record.fits()
	} else {
		if e.video, err = in.loadModel(ctx, "model", record.Model, d); err != nil {
			return e, err
		}
		if err := e.video.CheckLive(); err != nil {
			return e, fault.Within("model", err)
		}
		for _, c := range slices.Concat([]video.Calibration{e.video.Best}, e.video.Doubts) {
			c.Rig.Setting.Gap = e.video.Step
			fits = append(fits, twin.Fit{Rig: c.Rig, Convert: c.Reading})
		}
	}
	if _, err = memory.Reserve(ctx, "the twin", float64(len(fits))*float64(d.Bytes(true))); err != nil {
		return e, err
	}
	e.first, err = twin.New(ctx, d, fits[0], fits[1:])
	return e, err
}

// fits returns the rig, and then the rig at each deviation. A record of format 1 has none, and each parameter's own interval must do.
func (r twinRecord) fits() []twin.Fit {
	deviations := r.Deviations
	for _, name := range r.Physics.Learn {
		if e, found := r.Parameters[name]; found && r.Experiment == nil {
			deviations = append(deviations, map[string]float64{name: e.Estimate + (e.Upper-e.Estimate)/stats.Band90})
		}
	}
	fits := []twin.Fit{{Rig: *r.Rig}}
	for _, moved := range deviations {
		rig := *r.Rig
		rig.Setting.Params = map[string]float64{}
		maps.Copy(rig.Setting.Params, r.Rig.Setting.Params)
		maps.Copy(rig.Setting.Params, moved)
		fits = append(fits, twin.Fit{Rig: rig})
	}
	return fits
}

// twinPosition is a twin's state after some entry of its log. It is replaced, never changed.
type twinPosition struct {
	entry     int
	takenBack takenBack
	status    TwinStatus
	belief    twin.Belief
	// follower has the inputs from the belief's time on.
	follower twin.Twin
	// latest is the fit's last row, until the first batch.
	latest []float64
	// nextCheckpoint is the number of rows from which one is due.
	nextCheckpoint int
}

func (p twinPosition) snapshot() twinSnapshot {
	snapshot := twinSnapshot{Entry: p.entry, TakenBack: p.takenBack, Status: p.status, Latest: p.latest, NextCheckpoint: p.nextCheckpoint}
	if p.status.Time != nil {
		snapshot.Belief, snapshot.Inputs = new(storeBelief(p.belief)), storeExperiment(p.follower.Domain, p.belief.Time).Inputs
	}
	return snapshot
}

// positionAt undoes snapshot.
func (e twinEngine) positionAt(ctx context.Context, s twinSnapshot) (twinPosition, error) {
	p := twinPosition{entry: s.Entry, takenBack: s.TakenBack, status: s.Status, follower: e.first, latest: s.Latest, nextCheckpoint: s.NextCheckpoint}
	if s.Belief != nil {
		p.belief = s.Belief.belief()
		if err := e.first.Check(p.belief); err != nil {
			return p, err
		}
	}
	if e.video != nil && p.belief.Pace == 0 {
		p.belief.Pace = e.video.Step
	}
	inputs, err := s.Inputs.after(nil)
	if err == nil && len(inputs) > 0 {
		p.follower, err = e.first.WithInputs(ctx, inputs)
	}
	return p, err
}

// driven returns the follower with some inputs going on as given from the belief's time, in the place of what was to come of them.
func (p twinPosition) driven(ctx context.Context, given Series) (twin.Twin, error) {
	if len(given) == 0 {
		return p.follower, nil
	}
	inputs, unknown := slices.Clone(p.follower.Domain.Experiment.Inputs), maps.Clone(given)
	for i, input := range inputs {
		if _, replaced := given[input.Name]; replaced {
			delete(unknown, input.Name)
			if inputs[i].Times, inputs[i].Values = nil, nil; p.status.Time != nil {
				inputs[i].Times, inputs[i].Values = []float64{p.belief.Time}, []float64{input.At(p.belief.Time)}
			}
		}
	}
	if len(unknown) > 0 {
		return twin.Twin{}, fault.Invalid("inputs", "the twin has no input %.80q", slices.Sorted(maps.Keys(unknown))[0])
	}
	inputs, err := given.after(inputs)
	if err != nil {
		return twin.Twin{}, err
	}
	return p.follower.WithInputs(ctx, inputs)
}

// unseen returns the inputs from the twin's time on.
func (p twinPosition) unseen(inputs Series) Series {
	later := Series{}
	for name, pairs := range inputs {
		for _, pair := range pairs {
			if time := p.snap(pair[0]); p.status.Time == nil || time >= p.belief.Time {
				later[name] = append(later[name], [2]float64{time, pair[1]})
			}
		}
	}
	return later
}

// changedBy reports whether some inputs end otherwise than the twin has them.
func (p twinPosition) changedBy(inputs Series) bool {
	later := p.unseen(inputs)
	return slices.ContainsFunc(p.follower.Domain.Experiment.Inputs, func(input statfem.Input) bool {
		pairs := later[input.Name]
		return len(pairs) > 0 && pairs[len(pairs)-1][1] != input.At(pairs[len(pairs)-1][0])
	})
}

// sameTime allows for the rounding of stamps that were counted from different origins.
func (p twinPosition) sameTime(a, b float64) bool {
	return math.Abs(a-b) <= 1e-6*p.belief.Pace+1e-15*math.Abs(b)
}

// snap returns the twin's own time for one that is the same.
func (p twinPosition) snap(time float64) float64 {
	if p.status.Time != nil && p.sameTime(time, p.belief.Time) {
		return p.belief.Time
	}
	return time
}

// after filters a batch's rows, and returns the position with the batch's status.
func (p twinPosition) after(ctx context.Context, batch twinEntry) (next twinPosition, report twin.Report, err error) {
	next = twinPosition{entry: p.entry + 1, takenBack: p.takenBack, status: batch.Status, nextCheckpoint: p.nextCheckpoint}
	if p.needsCheckpoint() && !batch.firstFormat() {
		next.nextCheckpoint = p.status.Rows + checkpointRows
	}
	if next.follower, err = p.driven(ctx, batch.Inputs); err == nil {
		next.belief, report, err = next.follower.Observe(ctx, p.belief, batch.rows())
	}
	return next, report, err
}

// restore moves a twin to its snapshot, unless it is already further.
func (t *Twins) restore(ctx context.Context, live *liveTwin) error {
	snapshot, err := t.readSnapshot(ctx, snapshotKey(live.id))
	if err != nil || live.ready && snapshot.Entry <= live.entry {
		return err
	}
	position, err := live.positionAt(ctx, snapshot)
	if err == nil {
		live.twinPosition, live.saved = position, position.status.Rows
	}
	return err
}

// snapshotRows is how many rows may pass between snapshots, and so about the most that a process must replay.
const snapshotRows = 64

// catchUp applies the entries that other processes have stored.
func (t *Twins) catchUp(ctx context.Context, live *liveTwin) error {
	for replayed, looked := 0, false; ; {
		entry, err := t.readEntry(ctx, live.id, live.entry+1)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if replayed += len(entry.Times); replayed > snapshotRows && !looked {
			if looked, err = true, t.restore(ctx, live); err != nil {
				return err
			}
			continue
		}
		var next twinPosition
		if entry.Rewind != nil {
			next, err = live.positionAt(ctx, *entry.Rewind)
		} else {
			next, _, err = live.after(ctx, entry)
		}
		if err != nil {
			return err
		}
		live.twinPosition = next
	}
}

// saveIfDue only logs a failure, as the log is safe without it.
func (t *Twins) saveIfDue(ctx context.Context, live *liveTwin) {
	if since := live.status.Rows - live.saved; since >= 0 && since < snapshotRows {
		return
	}
	if err := store.ReplaceJSON(ctx, t.service.store, snapshotKey(live.id), live.snapshot()); err != nil {
		t.service.log.Warn("could not save a twin's snapshot", "twin", live.id, "error", err)
		return
	}
	live.saved = live.status.Rows
}
