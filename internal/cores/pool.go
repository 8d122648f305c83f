package cores

import (
	"slices"
	"sync"
	"sync/atomic"
)

// pool matches helpers with open batches. Helpers start on demand and end when
// they have been idle for a moment, so an idle process has none.
type pool struct {
	mu      sync.Mutex
	open    []*batch // oldest first
	helpers int
	lent    int           // cores whose callers are asleep, waiting for a helper's task
	offers  atomic.Uint64 // changes when there may be new work
}

var shared pool

func (p *pool) offer(b *batch) {
	p.mu.Lock()
	p.open = append(p.open, b)
	p.hire(int(b.size) - 1)
	p.mu.Unlock()
	p.offers.Add(1)
}

func (p *pool) withdraw(b *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.open, b)
	p.open = slices.Delete(p.open, i, i+1)
}

// lend hands a sleeping caller's core to the pool (1), or takes it back (-1).
func (p *pool) lend(cores int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent += cores
	if slices.ContainsFunc(p.open, (*batch).unclaimed) {
		p.hire(cores)
	}
}

func (p *pool) vacancies() int { return Count() - 1 + p.lent - p.helpers }

func (p *pool) hire(wanted int) {
	for range min(wanted, p.vacancies()) {
		p.helpers++
		go p.help()
	}
}

func (p *pool) help() {
	for tired := false; ; {
		seen := p.offers.Load()
		b, stay := p.join(tired)
		switch {
		case !stay:
			return
		case b != nil:
			b.assist()
			tired = false
		default:
			tired = !poll(func() bool { return p.offers.Load() != seen })
		}
	}
}

// join enters the oldest batch that has tasks left. It dismisses a helper that
// is one too many, or that is tired of waiting and still has nothing to do.
func (p *pool) join(tired bool) (b *batch, stay bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.open, (*batch).unclaimed)
	if p.vacancies() < 0 || (tired && i < 0) {
		p.helpers--
		return nil, false
	}
	if i >= 0 {
		b = p.open[i]
		b.guests.Add(1)
		b.left.Add(1)
	}
	return b, true
}
