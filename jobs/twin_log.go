package jobs

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// twinBatch is one stored batch of observations. Frames are stored as the readings that the encoder made of them.
type twinBatch struct {
	// Digest identifies the content as it was sent.
	Digest    string       `json:"digest"`
	Times     packedFloats `json:"times"`
	Readings  packedFloats `json:"readings"`
	Surprises []Surprise   `json:"surprises,omitempty"`
	// Status is the twin's after this batch. Its Batches is the batch's number.
	Status TwinStatus `json:"status"`
}

// twinSnapshot is a twin's state after some batch. Any one will do to start from, so processes may overwrite each other's.
type twinSnapshot struct {
	Status TwinStatus `json:"status"`
	// Belief is nil until a video's twin has seen a frame.
	Belief *storedBelief `json:"belief"`
	// Latest is the last row of readings.
	Latest packedFloats `json:"latest"`
}

func snapshotKey(twin string) string { return filesFolder(twin) + "/state" }

// batchKey keeps a thousand entries to a folder.
func batchKey(twin string, number int) string {
	return path.Join(filesFolder(twin), "batches", fmt.Sprintf("%d/%03d/%03d", number/1e6, number/1e3%1e3, number%1e3))
}

func (t *Twins) readBatch(ctx context.Context, twin string, number int) (twinBatch, error) {
	return store.ReadJSON[twinBatch](ctx, t.service.store, batchKey(twin, number))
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

// lastBatch finds the end of the log by doubling and halving. It returns the zero batch if there is none.
func (t *Twins) lastBatch(ctx context.Context, twin string) (twinBatch, error) {
	absent := func(number int) (bool, error) {
		present, err := store.Exists(ctx, t.service.store, batchKey(twin, number))
		return !present, err
	}
	past := 1
	for ; ; past *= 2 {
		if yes, err := absent(past); err != nil {
			return twinBatch{}, err
		} else if yes {
			break
		}
	}
	next, err := firstWhere(past/2, past, absent)
	if err != nil || next == 1 {
		return twinBatch{}, err
	}
	return t.readBatch(ctx, twin, next-1)
}

var errNewBatch = errors.New("no stored batch has this content")

// findBatch looks among the first count for a batch that ended at this time with this digest.
func (t *Twins) findBatch(ctx context.Context, twin string, count int, end float64, digest string) (twinBatch, error) {
	number, err := firstWhere(0, count+1, func(number int) (bool, error) {
		batch, err := t.readBatch(ctx, twin, number)
		return err == nil && *batch.Status.Time >= end, err
	})
	for ; err == nil && number <= count; number++ {
		var batch twinBatch
		if batch, err = t.readBatch(ctx, twin, number); err == nil && batch.Digest == digest {
			return batch, nil
		} else if err == nil && *batch.Status.Time > end {
			break
		}
	}
	if err != nil {
		return twinBatch{}, err
	}
	return twinBatch{}, errNewBatch
}
