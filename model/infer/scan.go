package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

const (
	mostPeaks   = 6 // followed up from a fine scan
	mostRounds  = 2
	raceSteps   = 2 // between two halvings of the field
	rivalMargin = 8 // a peak this far below the best, in log likelihood, is of no further interest
)

// explore looks for the highest peaks and returns them, best first.
func (l *landscape) explore(ctx context.Context, first *climber, report func(float64)) []*climber {
	places := l.scan(ctx, first, true)
	report(0.2)
	peaks := l.settle(ctx, l.race(ctx, append(l.climbersAt(ctx, places), first)), settleSteps)
	for round := range mostRounds {
		report(0.7 + 0.3*float64(round)/mostRounds)
		best := peaks[0].height
		peaks = l.settle(ctx, l.race(ctx, append(peaks, l.climbersAt(ctx, l.scan(ctx, peaks[0], false))...)), settleSteps)
		if !(peaks[0].height > best+1) {
			break
		}
	}
	return peaks
}

// sighting is a place that a scan has rated.
type sighting struct {
	at     []float64
	height float64
}

func highest(found []sighting, count int) []sighting {
	slices.SortStableFunc(found, func(a, b sighting) int { return cmp.Compare(b.height, a.height) })
	return found[:min(count, len(found))]
}

// crests returns the places on a line that stand above their neighbours and that keep accepts, given those neighbours.
func crests(line []sighting, keep func(before, s, after sighting) bool) (found []sighting) {
	for i, s := range line {
		before, after := line[max(i-1, 0)], line[min(i+1, len(line)-1)]
		if (i == 0 || s.height > before.height) && s.height >= after.height && !math.IsInf(s.height, -1) && (keep == nil || keep(before, s, after)) {
			found = append(found, s)
		}
	}
	return found
}

// scan moves one parameter at a time away from a climber, and returns the most promising places.
func (l *landscape) scan(ctx context.Context, from *climber, first bool) []sighting {
	var found []sighting
	count := 2
	for j, a := range l.axes {
		// From a peak, only a parameter with many peaks, or one that has strayed onto a plateau, can do better.
		if first && a.Noise && from.err == nil || !first && !a.ManyPeaks && from.slope != nil && from.slope.information.At(j, j) > 4 {
			continue
		}
		if a.ManyPeaks && first {
			count = mostPeaks
		}
		found = append(found, crests(l.scanAxis(ctx, from.at, j), func(before, s, after sighting) bool {
			own := from.err == nil && before.at[j] <= from.at[j] && from.at[j] <= after.at[j]
			return s.height > from.height+1 || !own && a.ManyPeaks
		})...)
	}
	return highest(found, count)
}

// climbersAt starts a climber at each place.
func (l *landscape) climbersAt(ctx context.Context, places []sighting) []*climber {
	climbers := make([]*climber, len(places))
	cores.Do(len(places), func(i int) { climbers[i] = l.climberAt(ctx, places[i].at) })
	return climbers
}

// scanAxis rates each guess at one parameter.
func (l *landscape) scanAxis(ctx context.Context, from []float64, j int) []sighting {
	guesses := l.axes[j].guesses()
	line := make([]sighting, len(guesses))
	cores.Do(len(line), func(i int) {
		at := slices.Clone(from)
		at[j] = guesses[i]
		_, height := l.try(ctx, at)
		line[i] = sighting{at, height}
	})
	return line
}

// race lets all climb a little and drops the lower half, until two are left.
func (l *landscape) race(ctx context.Context, field []*climber) []*climber {
	for {
		cores.Do(len(field), func(i int) { l.climb(ctx, field[i], raceSteps) })
		if field = contenders(field); len(field) <= 2 {
			return field
		}
		field = field[:(len(field)+1)/2]
	}
}

// settle takes the best climber to its top, and with it those that could still overtake it.
func (l *landscape) settle(ctx context.Context, field []*climber, steps int) []*climber {
	for ; steps > 0; steps-- {
		cores.Do(len(field), func(i int) { l.climb(ctx, field[i], 1) })
		field = contenders(field)
		if !slices.ContainsFunc(field, func(c *climber) bool { return !c.settled }) {
			break
		}
	}
	return field
}

// adopt carries the peaks of a coarser landscape over to this one.
func (l *landscape) adopt(ctx context.Context, peaks []*climber) []*climber {
	adopted := make([]*climber, len(peaks))
	cores.Do(len(peaks), func(i int) {
		adopted[i] = l.climberAt(ctx, peaks[i].at)
		adopted[i].nudge = peaks[i].nudge
	})
	return adopted
}

// contenders sorts the climbers, highest first. It drops those that failed, that rise
// too slowly to come near the best, or that follow another up the same peak.
func contenders(field []*climber) []*climber {
	slices.SortStableFunc(field, func(a, b *climber) int { return cmp.Compare(b.height, a.height) })
	kept := []*climber{field[0]}
	for _, c := range field[1:] {
		if c.height+5*c.gain > field[0].height-rivalMargin && !slices.ContainsFunc(kept, c.follows) {
			kept = append(kept, c)
		}
	}
	return kept
}

// follows reports whether the leader's own peak, as a parabola, explains how far below it c is.
func (c *climber) follows(leader *climber) bool {
	if leader.slope == nil {
		return slices.Equal(c.at, leader.at)
	}
	var drop float64
	for j := range c.at {
		for k := range c.at {
			drop += 0.5 * (c.at[j] - leader.at[j]) * leader.slope.information.At(j, k) * (c.at[k] - leader.at[k])
		}
	}
	return drop < 1+1.5*(leader.height-c.height) && drop < 4*rivalMargin
}
