package jobs

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/model/twin"
)

// checkedBatches is how many stored batches the rows that a batch repeats are compared with, from the last of them back.
const checkedBatches = 16

// findRepeats returns the earlier batch that one equals, or else how many of its first rows the twin has already.
// Other rows from the past are a conflict, as after a clock was reset. Other readings at the twin's own time are new.
func (t *Twins) findRepeats(ctx context.Context, id string, p twinPosition, sent twinRows, digest string) (*twinEntry, int, error) {
	now := p.belief.Time
	past := sort.Search(len(sent.rows), func(i int) bool { return p.snap(sent.rows[i].Time) > now })
	if p.status.Time == nil || past == 0 {
		return nil, 0, nil
	}
	batches, err := t.batchesUpTo(ctx, id, p, sent.rows[0].Time, sent.rows[past-1].Time)
	if err != nil {
		return nil, 0, err
	}
	var known twinRows
	if p.status.Batches == 0 {
		known.rows = []twin.Row{{Time: now, Readings: readingsAmong(p.latest)}}
	}
	for _, batch := range batches {
		if batch.Digest == digest {
			return &batch, 0, nil
		}
		if sent.checksums == nil || len(batch.Frames) > 0 {
			known.rows, known.checksums = append(known.rows, batch.rows()...), append(known.checksums, batch.Frames...)
		}
	}
	repeated := 0
	for i, row := range sent.rows[:past] {
		same, shares := p.compare(known, sent, i)
		// The rows before those that were read back are taken on trust, if a later one bears them out.
		unchecked := len(known.rows) > 0 && i+1 < past && row.Time < known.rows[0].Time && !p.sameTime(row.Time, known.rows[0].Time)
		switch {
		case same:
			repeated = i + 1
		case p.snap(row.Time) < now && !unchecked:
			return nil, 0, inThePast(row.Time, p)
		case p.snap(row.Time) == now && (shares || sent.checksums != nil):
			return nil, 0, Conflict(fmt.Sprintf("the row at time %v changes what the twin already took in then. Send only later rows", now))
		}
	}
	if repeated < past && p.snap(sent.rows[repeated].Time) < now {
		return nil, 0, inThePast(sent.rows[repeated].Time, p)
	}
	return nil, repeated, nil
}

func inThePast(time float64, p twinPosition) error {
	remedy := "Send only later rows"
	if p.status.Batches > 0 {
		remedy += fmt.Sprintf(", or if that time is a mistake take back batch %d", p.status.LastBatch)
	}
	return Conflict(fmt.Sprintf("the row at time %v is in the past, where the twin has other rows: it has reached %v. %s", time, p.belief.Time, remedy))
}

// compare reports whether a row that was sent is one of those known, or else has a reading in common with one at its time.
func (p twinPosition) compare(known, sent twinRows, i int) (same, shares bool) {
	row := sent.rows[i]
	k := sort.Search(len(known.rows), func(k int) bool { return known.rows[k].Time > row.Time || p.sameTime(known.rows[k].Time, row.Time) })
	var then []twin.Reading
	first := k
	for ; k < len(known.rows) && p.sameTime(known.rows[k].Time, row.Time); k++ {
		if sent.checksums != nil {
			return known.checksums[k] == sent.checksums[i], false
		}
		then = append(then, known.rows[k].Readings...)
	}
	had := make(map[twin.Reading]bool, len(then))
	for _, reading := range then {
		had[reading] = true
	}
	common := 0
	for _, reading := range row.Readings {
		if had[reading] {
			common++
		}
	}
	return k > first && common == len(row.Readings), common > 0
}

// batchesUpTo returns, in order, the last few batches that stand and have rows from one time to another.
func (t *Twins) batchesUpTo(ctx context.Context, id string, p twinPosition, from, to float64) (batches []twinEntry, err error) {
	endsLater := func(number int) (bool, error) {
		if number = p.takenBack.standing(number); number == 0 {
			return false, nil
		}
		batch, err := t.readEntry(ctx, id, number)
		return err == nil && *batch.Status.Time > to && !p.sameTime(*batch.Status.Time, to), err
	}
	number := p.status.LastBatch
	if p.snap(to) < p.belief.Time && number > 0 {
		if number, err = firstWhere(0, number, endsLater); err != nil {
			return nil, err
		}
	}
	for ; number > 0 && len(batches) < checkedBatches; number = p.takenBack.standing(number - 1) {
		batch, err := t.readEntry(ctx, id, number)
		if err != nil {
			return nil, err
		}
		if batches = append(batches, batch); batch.Times[0] < from && !p.sameTime(batch.Times[0], from) {
			break
		}
	}
	slices.Reverse(batches)
	return batches, nil
}
