// Package memory shares a process's memory between its jobs and requests.
//
// Each of them has an Account, which travels in its context. Code that is about
// to allocate in proportion to its input calls Reserve first, and so waits for
// room or is refused before the memory is asked for.
package memory

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// ErrBusy refuses work that would fit, but not beside what is under way.
const ErrBusy = fault.Busy("the server's memory is taken by other work; try again soon, or raise --max-memory")

// Account holds the memory of one job or request. It is safe for concurrent use.
type Account struct {
	budget *Budget
	// held is taken from the budget: the larger of prepaid and reserved.
	held, prepaid, reserved int64
	// waiting counts its calls that wait for room.
	waiting int
	closed  bool
}

type accountKey struct{}

// Open starts an account, and returns a context that carries it. The caller must Close it.
func (b *Budget) Open(ctx context.Context) (context.Context, *Account) {
	a := &Account{budget: b}
	return a.Attach(ctx), a
}

// Attach returns a context whose reservations go to this account.
func (a *Account) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// Prepay takes an estimate of all that the account will reserve, if there is room now. It never waits.
func (a *Account) Prepay(bytes int64) bool {
	for {
		if grown, _ := a.budget.change(a, func() { a.prepaid = bytes }, false); grown {
			return true
		}
		if !a.budget.evict() {
			return false
		}
	}
}

// Close gives back all that the account holds.
func (a *Account) Close() { a.budget.change(a, func() { a.closed = true }, false) }

// Reserve sets bytes aside until release is called or the context's job or request ends, so
// release may be ignored, and may be called twice. A reader that learns its size as it goes
// may reserve again and again. Without an account in ctx there is no limit.
//
// If the account would pass the limit, the error is a fault.Limit with no field, whose
// sentence has `what`, such as "the mesh", for its subject. If others hold the memory,
// Reserve waits a little, and then returns ErrBusy. The size is a float so that it cannot overflow.
func Reserve(ctx context.Context, what string, bytes float64) (release func(), err error) {
	a, ok := ctx.Value(accountKey{}).(*Account)
	if !ok || bytes <= 0 {
		return func() {}, nil
	}
	if err := Check(ctx, what, bytes); err != nil {
		return func() {}, err
	}
	size := int64(bytes)
	if err := a.budget.await(ctx, a, func() { a.reserved += size }); err != nil {
		return func() {}, err
	}
	return func() { a.budget.change(a, func() { a.reserved, size = a.reserved-size, 0 }, false) }, nil
}

// Check is Reserve's refusal alone, for memory that will be needed later or in another process.
func Check(ctx context.Context, what string, bytes float64) error {
	a, ok := ctx.Value(accountKey{}).(*Account)
	if room := Room(ctx); ok && !(bytes <= float64(room)) {
		most := a.budget.Most()
		return fault.Limit("", "%s would need about %s of memory, and the limit is %s; make it smaller, or raise --max-memory",
			what, fault.Bytes(bytes+float64(most-room)), fault.Bytes(float64(most)))
	}
	return nil
}

// Room is the most that the context's job or request could still reserve, were it alone in the process.
func Room(ctx context.Context) int64 {
	a, ok := ctx.Value(accountKey{}).(*Account)
	if !ok {
		return math.MaxInt64
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return a.budget.Most() - a.reserved
}
