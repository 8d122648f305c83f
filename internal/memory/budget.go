package memory

import (
	"context"
	"sync"
	"time"
)

// patience is how long a reservation waits for others to finish.
const patience = 10 * time.Second

// Budget is the memory of one process.
type Budget struct {
	limit int64

	mu       sync.Mutex
	used     int64
	accounts map[*Account]bool // those that hold any
	// freed is closed, and replaced, whenever memory is given back.
	freed  chan struct{}
	caches []func() bool
}

// NewBudget shares out limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, accounts: map[*Account]bool{}, freed: make(chan struct{})}
}

// Most is what one account may hold, and what the large ones may hold together.
// The last eighth is for small requests, so that a server whose jobs fill it still answers.
func (b *Budget) Most() int64 { return b.limit - b.limit/8 }

// small is the size of an account of which four fit in the last eighth.
func (b *Budget) small() int64 { return b.limit / 32 }

// Used is what all accounts hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// AddCache names a holder that can do without. When memory is short, drop is
// called until there is room, or until it reports that it had nothing to close.
func (b *Budget) AddCache(drop func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.caches = append(b.caches, drop)
}

func (b *Budget) evict() bool {
	b.mu.Lock()
	caches := b.caches
	b.mu.Unlock()
	for _, drop := range caches {
		if drop() {
			return true
		}
	}
	return false
}

// change applies edit to an account, unless the result would not fit. Then, if the caller is
// willing and there is hope, it counts the account as waiting and returns what to wait on.
func (b *Budget) change(a *Account, edit func(), willing bool) (done bool, freed <-chan struct{}) {
	var growth int64
	defer func() { b.makeWay(growth) }()
	b.mu.Lock()
	defer b.mu.Unlock()
	before := *a
	edit()
	held, ceiling := max(a.prepaid, a.reserved), b.Most()
	if a.closed {
		held = 0
	}
	if held <= b.small() {
		ceiling = b.limit
	}
	if held > a.held && b.used+held-a.held > ceiling {
		a.prepaid, a.reserved = before.prepaid, before.reserved
		if !willing || !b.othersMayFinish(a) {
			return false, nil
		}
		a.waiting++
		return false, b.freed
	}
	growth, a.held = held-a.held, held
	if b.used += growth; held > 0 {
		b.accounts[a] = true
	} else {
		delete(b.accounts, a)
	}
	if growth < 0 {
		close(b.freed)
		b.freed = make(chan struct{})
	}
	return true, nil
}

// othersMayFinish is false when all who hold memory wait for more, so that the last to come must give way.
func (b *Budget) othersMayFinish(a *Account) bool {
	for other := range b.accounts {
		if other != a && other.waiting == 0 {
			return true
		}
	}
	return false
}

// await is change, with a wait for room.
func (b *Budget) await(ctx context.Context, a *Account, edit func()) error {
	if done, _ := b.change(a, edit, false); done {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, ErrBusy)
	defer cancel()
	for ctx.Err() == nil {
		evicted := b.evict()
		done, freed := b.change(a, edit, !evicted)
		switch {
		case done:
			return nil
		case evicted:
			continue
		case freed == nil:
			return ErrBusy
		}
		select {
		case <-freed:
		case <-time.After(patience / 50): // A cache may have something to drop by then.
		case <-ctx.Done():
		}
		b.mu.Lock()
		a.waiting--
		b.mu.Unlock()
	}
	return context.Cause(ctx)
}
