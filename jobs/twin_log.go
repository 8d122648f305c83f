package jobs

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/model/twin"
)

// twinEntry is one entry of a twin's log: a batch of observations, or the taking back of some.
// Frames are stored as what the camera read of them.
type twinEntry struct {
	// Digest identifies the content as it was sent.
	Digest string       `json:"digest,omitempty"`
	Times  packedFloats `json:"times,omitempty"`
	// Counts has the number of each row's Readings, and Sensors and Variances (unless all are 1) an entry for each of those.
	// Format 1 has none of the three, but a reading or NaN for every sensor in every row.
	Counts    packedFloats `json:"counts,omitempty"`
	Readings  packedFloats `json:"readings,omitempty"`
	Sensors   packedFloats `json:"sensors,omitempty"`
	Variances packedFloats `json:"variances,omitempty"`
	// Events are the rows before which the field jumped, and Frames has a checksum of each row's pixels.
	Events []int        `json:"events,omitempty"`
	Frames packedFloats `json:"frames,omitempty"`
	Inputs Series       `json:"inputs,omitempty"`

	Repeated  int        `json:"repeated,omitempty"`
	Surprises []Surprise `json:"surprises,omitempty"`
	Restarts  []float64  `json:"restarts,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	// Rewind, if set, is where the twin went back to, and there are no rows.
	Rewind *twinSnapshot `json:"rewind,omitempty"`
	// Status is the twin's after this entry.
	Status TwinStatus `json:"status"`
}

func (e *twinEntry) setRows(rows []twin.Row) {
	for i, row := range rows {
		e.Times, e.Counts = append(e.Times, row.Time), append(e.Counts, float64(len(row.Readings)))
		for _, r := range row.Readings {
			e.Sensors, e.Readings, e.Variances = append(e.Sensors, float64(r.Sensor)), append(e.Readings, r.Value), append(e.Variances, r.Variance)
		}
		if row.Afresh {
			e.Events = append(e.Events, i)
		}
	}
	if !slices.ContainsFunc(e.Variances, func(v float64) bool { return v != 1 }) {
		e.Variances = nil
	}
}

// firstFormat reports whether a batch is from the version that believed every reading. It is replayed as it was applied.
func (e twinEntry) firstFormat() bool { return len(e.Counts) < len(e.Times) }

func (e twinEntry) rows() []twin.Row {
	rows, k := make([]twin.Row, len(e.Times)), 0
	for i, time := range e.Times {
		if rows[i].Time = time; e.firstFormat() {
			sensors := len(e.Readings) / len(rows)
			rows[i].Readings, rows[i].Trusted = readingsAmong(e.Readings[i*sensors:][:sensors]), true
			continue
		}
		for end := k + int(e.Counts[i]); k < end; k++ {
			reading := twin.Reading{Sensor: int(e.Sensors[k]), Value: e.Readings[k], Variance: 1}
			if len(e.Variances) > 0 {
				reading.Variance = e.Variances[k]
			}
			rows[i].Readings = append(rows[i].Readings, reading)
		}
	}
	for _, row := range e.Events {
		rows[row].Afresh = true
	}
	return rows
}

// readingsAmong returns the values, one for each sensor, that are finite.
func readingsAmong(values []float64) (readings []twin.Reading) {
	for sensor, v := range values {
		if !math.IsNaN(v - v) {
			readings = append(readings, twin.Reading{Sensor: sensor, Value: v, Variance: 1})
		}
	}
	return readings
}

// twinSnapshot is a twin's state after some entry. Any one will do to start from, so processes may overwrite each other's.
type twinSnapshot struct {
	// Entry is that entry's number. In format 1 it is the number of batches.
	Entry     int        `json:"entry,omitempty"`
	TakenBack takenBack  `json:"taken_back,omitempty"`
	Status    TwinStatus `json:"status"`
	// Belief is nil until a video's twin has seen a frame.
	Belief *storedBelief `json:"belief"`
	// Latest is the fit's last row of readings, until the first batch.
	Latest packedFloats `json:"latest,omitempty"`
	// Inputs run from the belief's time on. Without them they are the record's.
	Inputs Series `json:"inputs,omitempty"`
	// NextCheckpoint is the number of rows from which one is due.
	NextCheckpoint int `json:"next_checkpoint,omitempty"`
}

// numberBatch fills in what format 1 lacks, where nothing could be taken back.
func (s *TwinStatus) numberBatch() { s.LastBatch = max(s.LastBatch, s.Batches) }

// takenBack has, in order, the first and last numbers of each run of entries that no longer count.
type takenBack [][2]int

// standing returns the latest batch that still counts, up to some entry, or 0.
func (runs takenBack) standing(number int) int {
	for _, run := range slices.Backward(runs) {
		if run[0] <= number && number <= run[1] {
			number = run[0] - 1
		}
	}
	return number
}

func snapshotKey(twin string) string { return filesFolder(twin) + "/state" }

// checkpointKey is where the state after a batch is kept for good, if it is.
func checkpointKey(twin string, batch int) string {
	return path.Join(filesFolder(twin), "checkpoints", strconv.Itoa(batch))
}

// entryKey keeps a thousand entries to a folder.
func entryKey(twin string, number int) string {
	return path.Join(filesFolder(twin), "batches", fmt.Sprintf("%d/%03d/%03d", number/1e6, number/1e3%1e3, number%1e3))
}

func (t *Twins) readEntry(ctx context.Context, twin string, number int) (twinEntry, error) {
	entry, err := store.ReadJSON[twinEntry](ctx, t.service.store, entryKey(twin, number))
	entry.Status.numberBatch()
	return entry, err
}

func (t *Twins) readSnapshot(ctx context.Context, key string) (twinSnapshot, error) {
	snapshot, err := store.ReadJSON[twinSnapshot](ctx, t.service.store, key)
	snapshot.Status.numberBatch()
	snapshot.Entry = max(snapshot.Entry, snapshot.Status.Batches)
	return snapshot, err
}

// firstWhere returns the lowest number in (low, high] for which holds is true. It must be true of high, and stay true once it is.
func firstWhere(low, high int, holds func(number int) (bool, error)) (int, error) {
	for high-low > 1 {
		middle := low + (high-low)/2
		yes, err := holds(middle)
		if err != nil {
			return 0, err
		}
		if yes {
			high = middle
		} else {
			low = middle
		}
	}
	return high, nil
}

// lastEntry finds the end of the log by doubling and halving. It returns the zero entry if there is none.
func (t *Twins) lastEntry(ctx context.Context, twin string) (twinEntry, error) {
	absent := func(number int) (bool, error) {
		present, err := store.Exists(ctx, t.service.store, entryKey(twin, number))
		return !present, err
	}
	past := 1
	for ; ; past *= 2 {
		if yes, err := absent(past); err != nil {
			return twinEntry{}, err
		} else if yes {
			break
		}
	}
	next, err := firstWhere(past/2, past, absent)
	if err != nil || next == 1 {
		return twinEntry{}, err
	}
	return t.readEntry(ctx, twin, next-1)
}
