// Package cores shares the machine's cores between all numerical work in the process.
//
// A caller always works on its own tasks, so a call never waits for a free core
// and calls may nest. The whole process has one helper fewer than it has cores,
// however many jobs are running. Everyone gives way between tasks, so jobs take
// turns and request handlers are not starved.
package cores

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long an idle goroutine keeps looking before it sleeps. Waking
// a thread takes about as long as a small task, so the gaps between the phases
// of a training step are better spent awake.
const patience = 300 * time.Microsecond

// Count is the number of cores that the process may use.
func Count() int { return runtime.GOMAXPROCS(0) }

// Yield lets waiting goroutines run. A task that takes more than a millisecond
// or two calls it now and then.
func Yield() { runtime.Gosched() }

// Do runs task(0) to task(n-1) on the caller and on whichever cores are free,
// and returns when all are done. Calls may nest. A task's panic is raised in the
// caller, once the tasks under way have ended; the rest are dropped. One from
// another goroutine comes as text, with that goroutine's stack after the first line.
func Do(n int, task func(i int)) {
	if n <= 1 || Count() == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	b := &batch{task: task, size: int64(n)}
	b.next.Store(1)
	shared.offer(b)
	defer b.finish()
	// The first task is the caller's, so that repeated calls find its data in the same cache.
	task(0)
	for i, ok := b.claim(); ok; i, ok = b.claim() {
		task(i)
		b.pace.giveWay()
	}
}

// Each is Do for tasks that can fail. It runs them all, and returns the error of the lowest that fails.
func Each(n int, task func(i int) error) error {
	failures := make([]error, n)
	Do(n, func(i int) { failures[i] = task(i) })
	return cmp.Or(failures...)
}

// All is Each for tasks that differ.
func All(tasks ...func() error) error {
	return Each(len(tasks), func(i int) error { return tasks[i]() })
}

// batch is one call of Do.
type batch struct {
	task    func(int)
	size    int64
	next    atomic.Int64
	pace    pace
	failure atomic.Pointer[string]
	// The helpers inside the batch are counted twice: to be polled, and to be slept on.
	guests atomic.Int32
	left   sync.WaitGroup
}

func (b *batch) claim() (int, bool) {
	i := b.next.Add(1) - 1
	return int(i), i < b.size
}

func (b *batch) unclaimed() bool { return b.next.Load() < b.size }

// assist runs the batch's tasks on a helper.
func (b *batch) assist() {
	defer func() {
		if value := recover(); value != nil {
			b.failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", value, debug.Stack())))
			b.next.Store(b.size)
		}
		b.left.Done()
		b.guests.Add(-1)
	}()
	var p pace
	for i, ok := b.claim(); ok; i, ok = b.claim() {
		b.task(i)
		p.giveWay()
	}
}

// finish waits for the helpers and passes on their panic, if any.
func (b *batch) finish() {
	b.next.Store(b.size)
	shared.withdraw(b)
	if !poll(func() bool { return b.guests.Load() == 0 }) {
		shared.lend(1)
		b.left.Wait()
		shared.lend(-1)
	}
	if failure := b.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// poll reports whether ready came true before patience ran out.
func poll(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; Yield() {
		for range 1000 {
			if ready() {
				return true
			}
		}
	}
	return false
}

// pace spaces out a goroutine's yields, which would dominate tiny tasks.
type pace struct{ last time.Duration }

var epoch = time.Now()

func (p *pace) giveWay() {
	switch now := time.Since(epoch); {
	case p.last == 0:
		p.last = now
	case now-p.last > patience:
		Yield()
		p.last = now
	}
}
