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
	mostListedSurprises = 1000 // in the answer to one batch
	recentSurprises     = 10
	// frameSensor is the name under which a frame's surprise is reported.
	frameSensor = "frame"
)

// Surprise is a reading more than four standard deviations from its forecast.
// That of a frame gives the worst of the values that the encoder made of it.
type Surprise struct {
	Time    float64 `json:"time"`
	Sensor  string  `json:"sensor"`
	Reading float64 `json:"reading"`
	// Expected and SD describe the forecast from all earlier rows, the sensor's noise included.
	Expected float64 `json:"expected"`
	SD       float64 `json:"sd"`
}

func (s Surprise) size() float64 { return math.Abs(s.Reading-s.Expected) / s.SD }

// Observed is the answer to a batch of observations.
type Observed struct {
	// Applied is false when the twin already had this batch. The rest is then the first answer again.
	Applied bool `json:"applied"`
	// Batch is its number, from 1, and Time that of its last row.
	Batch int     `json:"batch"`
	Rows  int     `json:"rows"`
	Time  float64 `json:"time"`
	// Surprises lists up to a thousand. They were applied like the other readings.
	Surprises []Surprise `json:"surprises"`
}

func (b twinBatch) answer(applied bool) Observed {
	return Observed{applied, b.Status.Batches, len(b.Times), *b.Status.Time, append([]Surprise{}, b.Surprises...)}
}

// append stores a batch and moves the twin past it, unless the twin already has it.
func (t *Twins) append(ctx context.Context, record twinRecord, rows twinRows) (answer Observed, err error) {
	if err := rows.check(); err != nil {
		return answer, err
	}
	live, giveBack := t.open.borrow(record.ID)
	answer, err = t.appendTo(ctx, record, live, rows)
	giveBack()
	// A twin deleted meanwhile must not be left with files.
	ctx = context.WithoutCancel(ctx)
	if _, missing := t.records.Get(ctx, record.ID); errors.Is(missing, store.ErrNotFound) {
		t.open.forget(record.ID)
		return Observed{}, errors.Join(missing, t.service.store.DeleteFolder(ctx, filesFolder(record.ID)))
	}
	return answer, err
}

func (t *Twins) appendTo(ctx context.Context, record twinRecord, live *liveTwin, rows twinRows) (answer Observed, err error) {
	if err := live.writer.Acquire(ctx, 1); err != nil {
		return answer, err
	}
	defer live.writer.Release(1)
	batch := twinBatch{Digest: rows.digest(), Times: rows.times, Readings: rows.readings}
	for {
		from, err := t.current(ctx, record, live)
		if err != nil {
			return answer, err
		}
		err = t.batches.compute(ctx, rows.field, "send fewer rows at a time, or shorter gaps", func(ctx context.Context) (err error) {
			if batch.Readings == nil {
				encoded, err := live.video.Read(ctx, rows.video(*record.Picture), 0)
				if err != nil {
					return err
				}
				batch.Readings = encoded.Values.Data
			}
			answer, err = t.tryAppend(ctx, record, live, from, batch)
			return err
		})
		// Another process may take the next number first. The batch is then judged again, after that one.
		if !errors.Is(err, store.ErrExists) {
			return answer, err
		}
	}
}

func (t *Twins) tryAppend(ctx context.Context, record twinRecord, live *liveTwin, from twinPosition, batch twinBatch) (Observed, error) {
	first, last := batch.Times[0], batch.Times[len(batch.Times)-1]
	if now := from.status.Time; now != nil && first <= *now {
		earlier, err := t.findBatch(ctx, live.id, from.status.Batches, last, batch.Digest)
		switch {
		case err == nil:
			return earlier.answer(false), nil
		case !errors.Is(err, errNewBatch):
			return Observed{}, err
		case first < *now:
			return Observed{}, Conflict(fmt.Sprintf("the batch starts at time %v, which is in the past: the twin has reached %v. Send only later rows", first, *now))
		case live.video != nil || sharesReading(batch.Readings, from.latest):
			return Observed{}, Conflict(fmt.Sprintf("the batch starts with what the twin already took in at time %v. Send only later rows", first))
		}
	}
	next, surprises, err := live.after(ctx, from, batch)
	if err != nil {
		return Observed{}, blameRequest(ctx, "", err)
	}
	named := record.name(batch, surprises)
	recent := slices.Concat(from.status.RecentSurprises, named)
	next.status = TwinStatus{
		Time: &last, Batches: from.status.Batches + 1, Rows: from.status.Rows + len(batch.Times),
		Surprises: from.status.Surprises + len(named), RecentSurprises: slices.Clone(recent[max(0, len(recent)-recentSurprises):]),
	}
	batch.Status, batch.Surprises = next.status, named[:min(len(named), mostListedSurprises)]
	// A read that saw the stored batch before the new position would filter it all over again.
	if err := live.turn.Acquire(ctx, 1); err != nil {
		return Observed{}, err
	}
	defer live.turn.Release(1)
	if err := store.CreateJSON(ctx, t.service.store, batchKey(live.id, next.status.Batches), batch); err != nil {
		return Observed{}, err
	}
	live.twinPosition = next
	t.saveIfDue(ctx, live)
	return batch.answer(true), nil
}

// sharesReading reports whether the first of some rows repeats a reading of the latest row. Other readings at the same time are new.
func sharesReading(rows, latest []float64) bool {
	for i, v := range latest {
		if rows[i] == v {
			return true
		}
	}
	return false
}

// blameRequest turns a failure of the filter into a refusal: it worked until this request.
func blameRequest(ctx context.Context, field string, err error) error {
	if _, refused := errors.AsType[*fault.Error](err); refused || ctx.Err() != nil {
		return fault.Within(field, err)
	}
	return fault.Invalid(field, "the twin cannot follow this, and is unchanged: %v", err)
}

// name gives surprises their times and sensors. A frame has one at most.
func (r twinRecord) name(batch twinBatch, surprises []twin.Surprise) (named []Surprise) {
	columns := len(batch.Readings) / len(batch.Times)
	for i, s := range surprises {
		surprise := Surprise{batch.Times[s.Row], frameSensor, batch.Readings[s.Row*columns+s.Sensor], s.Expected, s.SD}
		if r.Rig != nil {
			surprise.Sensor = r.Sensors[s.Sensor].Name
		}
		if r.Rig != nil || i == 0 || surprises[i-1].Row != s.Row {
			named = append(named, surprise)
		} else if worst := &named[len(named)-1]; surprise.size() > worst.size() {
			*worst = surprise
		}
	}
	return named
}
