package schedule

import (
	"context"
	"slices"
	"time"
)

// A lane is a queue with its own slots in every worker, so that no job waits behind a much longer one.
type lane struct {
	name string
	// limit is the longest estimate that it takes, unless it is 0. A task that outlasts it may be sent to the next lane.
	limit time.Duration
	// poll is how often an idle worker looks into it. Each look takes about a millisecond from a running training.
	poll time.Duration
}

// resumed also gets the tasks that were interrupted. They have waited their turn
// once, and should not now wait for the hours that a later one may take.
const resumed = "resumed"

var lanesByLength = []lane{
	{"short", 5 * time.Second, 25 * time.Millisecond},
	{"medium", 5 * time.Minute, 100 * time.Millisecond},
	{"long", 0, 250 * time.Millisecond},
}

var lanes = slices.Concat(lanesByLength, []lane{{resumed, 0, 500 * time.Millisecond}})

// Estimate returns the cost of a task with this peak memory, and this run time on two cores.
func Estimate(bytes, seconds float64) Cost {
	i := slices.IndexFunc(lanes, func(l lane) bool { return l.limit == 0 || seconds <= l.limit.Seconds() })
	cost := Cost{Lane: lanes[i].name, Memory: int64(bytes)}
	if lanes[i].limit > 0 {
		cost.Seconds = seconds
	}
	return cost
}

func (l lane) next() string {
	return lanes[slices.IndexFunc(lanes, func(m lane) bool { return m.name == l.name })+1].name
}

// allowance is how long a task may last before it is overdue. Estimates are good to a factor of three.
func (l lane) allowance(cost Cost) time.Duration {
	return min(max(time.Duration(3*cost.Seconds*float64(time.Second)), time.Second), l.limit/2)
}

// place is a task's id in a lane.
type place struct{ lane, id string }

// offer tells the workers of a queued task, where it is not known to be waiting
// already. It reports whether Redis took it; if not, the reconciler tries later.
func (s *Scheduler) offer(ctx context.Context, t task, last Entry, waiting map[place]bool) bool {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	for _, name := range t.lanes(last) {
		if !waiting[place{name, t.id()}] && s.options.Queue.Push(ctx, name, t.id()) != nil {
			return false
		}
	}
	return true
}

// lanes are those in which a queued task belongs.
func (t task) lanes(last Entry) []string {
	if last.Interrupted {
		return []string{t.cost(last).Lane, resumed}
	}
	return []string{t.cost(last).Lane}
}
