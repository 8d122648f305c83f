package jobs

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/memory"
)

// liveTwin is a twin in memory.
type liveTwin struct {
	id string
	// writer is held throughout a batch. turn is held only to move or read the
	// position, so a batch that is being filtered does not hold up reads.
	writer, turn *semaphore.Weighted
	// twinEngine does not change once the twin is ready.
	twinEngine
	twinPosition
	ready bool
	// saved is the number of rows in the last snapshot that this process knows of.
	saved int
	// account holds its memory. users belongs to openTwins.
	account *memory.Account
	users   int
}

// current returns a twin's position, once it has caught up with the store.
func (t *Twins) current(ctx context.Context, record twinRecord, live *liveTwin) (twinPosition, error) {
	if err := live.turn.Acquire(ctx, 1); err != nil {
		return twinPosition{}, err
	}
	defer live.turn.Release(1)
	if !live.ready {
		if err := t.load(ctx, record, live); err != nil {
			return twinPosition{}, err
		}
	}
	err := t.catchUp(ctx, live)
	return live.twinPosition, err
}

// position is current for a caller that has not borrowed the twin.
func (t *Twins) position(ctx context.Context, record twinRecord) (twinPosition, error) {
	live, giveBack := t.open.borrow(record.ID)
	defer giveBack()
	return t.current(ctx, record, live)
}

// load builds a twin under an account of its own, which outlives the request.
func (t *Twins) load(ctx context.Context, record twinRecord, live *liveTwin) error {
	ctx, account := t.service.memory.Open(ctx)
	err := t.batches.enter(ctx, func() (err error) {
		if live.twinEngine, err = openTwin(ctx, t.service.inputs(), record); err != nil {
			return err
		}
		return t.restore(ctx, live)
	})
	if err != nil {
		account.Close()
		return err
	}
	live.ready, live.account = true, account
	return nil
}

// mostOpenTwins bounds the twins that a process keeps ready, where its memory does not.
const mostOpenTwins = 1000

// openTwins keeps the twins that were used last, until their memory is wanted.
type openTwins struct {
	lock   sync.Mutex
	recent []*liveTwin // the latest last
}

// borrow returns a twin, which may not be ready yet, and keeps it until giveBack is called.
func (o *openTwins) borrow(id string) (live *liveTwin, giveBack func()) {
	o.lock.Lock()
	defer o.lock.Unlock()
	live = &liveTwin{id: id, writer: semaphore.NewWeighted(1), turn: semaphore.NewWeighted(1)}
	if i := slices.IndexFunc(o.recent, func(l *liveTwin) bool { return l.id == id }); i >= 0 {
		live = o.recent[i]
		o.recent = slices.Delete(o.recent, i, i+1)
	}
	o.recent = append(o.recent, live)
	live.users++
	return live, func() {
		o.lock.Lock()
		live.users--
		crowded := len(o.recent) > mostOpenTwins
		o.lock.Unlock()
		if crowded {
			o.dropOldest()
		}
	}
}

func (o *openTwins) forget(id string) { o.drop(func(l *liveTwin) bool { return l.id == id }) }

func (o *openTwins) dropOldest() bool { return o.drop(func(*liveTwin) bool { return true }) }

// drop closes the first twin that is unwanted and that no request is using, and reports whether there was one.
func (o *openTwins) drop(unwanted func(*liveTwin) bool) bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	i := slices.IndexFunc(o.recent, func(l *liveTwin) bool { return l.users == 0 && unwanted(l) })
	if i < 0 {
		return false
	}
	if o.recent[i].ready {
		o.recent[i].account.Close()
	}
	o.recent = slices.Delete(o.recent, i, i+1)
	return true
}
