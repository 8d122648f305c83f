package jobs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/twin"
)

const (
	mostListed      = 1000 // surprises or restarts, in the answer to one batch
	mostNotes       = 20
	recentSurprises = 10
	// frameSensor is the name under which a frame's surprise is reported.
	frameSensor = "frame"
)

// Surprise is a reading more than four standard deviations from its forecast, or one that was not believed.
// That of a frame gives the worst of the values that the camera read of it.
type Surprise struct {
	Time    float64 `json:"time"`
	Date    string  `json:"date,omitempty"`
	Sensor  string  `json:"sensor"`
	Reading float64 `json:"reading"`
	// Expected and SD describe the forecast from all earlier rows, the sensor's noise included.
	Expected float64 `json:"expected"`
	SD       float64 `json:"sd"`
	// SetAside says that it moved nothing. Of a frame, the rest may have been believed.
	SetAside bool `json:"set_aside"`
}

func (s Surprise) size() float64 { return math.Abs(s.Reading-s.Expected) / s.SD }

// Observed is the answer to a batch of observations.
type Observed struct {
	// Applied is false when the twin had all these rows. If they were one batch, the rest is the first answer again.
	Applied bool `json:"applied"`
	// Batch is its number, from 1. Rows counts those that were new, and Repeated those that the twin had.
	Batch    int `json:"batch"`
	Rows     int `json:"rows"`
	Repeated int `json:"repeated"`
	// Time is that of its last row, and Date the same as a stamp if the twin has an origin.
	Time float64 `json:"time"`
	Date string  `json:"date,omitempty"`
	// Surprises lists up to a thousand.
	Surprises []Surprise `json:"surprises"`
	// Restarts are the times at which the twin gave up its state for a new one.
	Restarts []float64 `json:"restarts,omitempty"`
	// Notes says why, what was assumed in reading a file, and what the camera did not believe.
	Notes []string `json:"notes,omitempty"`
}

func (r twinRecord) answer(batch twinEntry, applied bool) Observed {
	return Observed{
		Applied: applied, Batch: batch.Status.LastBatch, Rows: len(batch.Times), Repeated: batch.Repeated, Time: *batch.Status.Time,
		Date: r.date(*batch.Status.Time), Surprises: append([]Surprise{}, batch.Surprises...), Restarts: batch.Restarts, Notes: batch.Notes,
	}
}

// write runs a change to a twin's log from its current position. Another process may take the next number first, and it is then run again.
func (t *Twins) write(ctx context.Context, record twinRecord, change func(live *liveTwin, from twinPosition) error) error {
	live, giveBack := t.open.borrow(record.ID)
	err := live.writer.Acquire(ctx, 1)
	if err == nil {
		for err = store.ErrExists; errors.Is(err, store.ErrExists); {
			var from twinPosition
			if from, err = t.current(ctx, record, live); err == nil {
				err = change(live, from)
			}
		}
		live.writer.Release(1)
	}
	giveBack()
	// A twin deleted meanwhile must not be left with files.
	ctx = context.WithoutCancel(ctx)
	if _, missing := t.records.Get(ctx, record.ID); errors.Is(missing, store.ErrNotFound) {
		t.open.forget(record.ID)
		return errors.Join(missing, t.service.store.DeleteFolder(ctx, filesFolder(record.ID)))
	}
	return err
}

// commit stores the entry that leads to a position, and moves the twin there.
func (t *Twins) commit(ctx context.Context, live *liveTwin, entry twinEntry, next twinPosition) error {
	// A read that saw the stored entry before the new position would filter it all over again.
	if err := live.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer live.turn.Release(1)
	if err := store.CreateJSON(ctx, t.service.store, entryKey(live.id, next.entry), entry); err != nil {
		return err
	}
	live.twinPosition = next
	t.saveIfDue(ctx, live)
	return nil
}

// append stores a batch and moves the twin past it, but for the rows that the twin already has.
func (t *Twins) append(ctx context.Context, record twinRecord, rows twinRows) (answer Observed, err error) {
	if err := rows.check(record.Picture != nil); err != nil {
		return answer, err
	}
	err = t.write(ctx, record, func(live *liveTwin, from twinPosition) error {
		return t.batches.compute(ctx, rows.field, "send fewer rows at a time", func(ctx context.Context) (err error) {
			if live.video != nil && rows.checksums == nil {
				if err := rows.develop(ctx, live.video); err != nil {
					return err
				}
			}
			answer, err = t.tryAppend(ctx, record, live, from, rows)
			return err
		})
	})
	return answer, err
}

func (t *Twins) tryAppend(ctx context.Context, record twinRecord, live *liveTwin, from twinPosition, sent twinRows) (Observed, error) {
	batch := twinEntry{Digest: sent.digest(), Notes: slices.Clone(sent.notes)}
	earlier, repeated, err := t.findRepeats(ctx, live.id, from, sent, batch.Digest)
	switch {
	case err != nil:
		return Observed{}, err
	case earlier != nil:
		return record.answer(*earlier, false), nil
	case repeated == len(sent.rows) && (live.video != nil || !from.changedBy(sent.inputs)):
		return record.answer(twinEntry{Status: from.status, Repeated: repeated}, false), nil
	}
	rows := slices.Clone(sent.rows[repeated:])
	if live.video != nil {
		if err := sent.readFrames(ctx, live.video, rows, &batch); err != nil {
			return Observed{}, err
		}
	}
	if len(rows) == 0 { // only an input is new, as when it is switched at the twin's own time
		rows = []twin.Row{{Time: from.belief.Time}}
	}
	for i := range rows {
		rows[i].Time = from.snap(rows[i].Time)
	}
	batch.setRows(rows)
	batch.Repeated, batch.Inputs = repeated, from.unseen(sent.inputs)
	next, report, err := from.after(ctx, batch)
	if err != nil {
		return Observed{}, blameRequest(ctx, "", err)
	}
	named := live.name(record, batch.Times, report.Surprises)
	recent := slices.Concat(from.status.RecentSurprises, named)
	next.status = TwinStatus{
		Time: new(next.belief.Time), LastBatch: next.entry, Batches: from.status.Batches + 1, Rows: from.status.Rows + len(rows),
		Surprises: from.status.Surprises + len(named), RecentSurprises: slices.Clone(recent[max(0, len(recent)-recentSurprises):]),
	}
	batch.Status, batch.Surprises = next.status, named[:min(len(named), mostListed)]
	batch.noteRestarts(report.Restarts, next.entry)
	if err := t.checkpointIfDue(ctx, live.id, from); err != nil {
		return Observed{}, err
	}
	return record.answer(batch, true), t.commit(ctx, live, batch, next)
}

func (e *twinEntry) noteRestarts(restarts []twin.Restart, number int) {
	causes := map[twin.Cause]string{
		twin.Gap:    fmt.Sprintf("the equation says nothing across the gap before it. If that time is a mistake, take back batch %d", number),
		twin.Change: "the readings confirmed a change that the equation did not foretell",
		twin.Event:  "the camera saw the field jump",
	}
	for _, restart := range restarts[:min(len(restarts), mostListed)] {
		e.Restarts = append(e.Restarts, e.Times[restart.Row])
		e.note("the twin started again from its prior at time %v, as %s", e.Times[restart.Row], causes[restart.Cause])
	}
}

func (e *twinEntry) note(format string, args ...any) {
	if len(e.Notes) < mostNotes {
		e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
	}
}

// blameRequest turns a failure of the filter into a refusal: it worked until this request.
func blameRequest(ctx context.Context, field string, err error) error {
	if _, refused := errors.AsType[*fault.Error](err); refused || ctx.Err() != nil {
		return fault.Within(field, err)
	}
	return fault.Invalid(field, "the twin cannot follow this, and is unchanged: %v", err)
}

// name gives surprises their times and sensors. A frame has one at most, in the camera's units.
func (e twinEngine) name(record twinRecord, times []float64, surprises []twin.Surprise) (named []Surprise) {
	for i, s := range surprises {
		surprise := Surprise{times[s.Row], record.date(times[s.Row]), frameSensor, s.Value, s.Expected, s.SD, s.SetAside}
		if e.video == nil {
			surprise.Sensor = record.Sensors[s.Sensor].Name
			named = append(named, surprise)
			continue
		}
		c := e.video.Best
		surprise.Expected, surprise.SD = (s.Expected-c.Offset)/c.Scale, s.SD/math.Abs(c.Scale)
		if i == 0 || surprises[i-1].Row != s.Row {
			named = append(named, surprise)
		}
		worst := &named[len(named)-1]
		if surprise.SetAside = surprise.SetAside || worst.SetAside; surprise.size() > worst.size() {
			*worst = surprise
		}
		worst.SetAside = surprise.SetAside
	}
	return named
}
