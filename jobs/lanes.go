package jobs

import (
	"time"
)

// A lane is a queue with its own slots in every worker, so that no job waits behind a much longer one.
type lane struct {
	name string
	// limit is the longest estimate that it takes. The last lane has none.
	limit time.Duration
	// poll is how often an idle worker looks into it. Each look takes about a millisecond from a running training.
	poll time.Duration
}

var lanes = []lane{
	{"short", 5 * time.Second, 25 * time.Millisecond},
	{"medium", 5 * time.Minute, 100 * time.Millisecond},
	{"long", 0, 250 * time.Millisecond},
}

func (p *plan) lane() string {
	for _, l := range lanes {
		if p.seconds <= l.limit.Seconds() {
			return l.name
		}
	}
	return lanes[len(lanes)-1].name
}
