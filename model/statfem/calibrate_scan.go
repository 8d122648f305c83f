package statfem

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

const (
	mostPeaks   = 8 // followed up from a fine scan
	mostRounds  = 3
	raceSteps   = 2 // between two halvings of the field
	rivalMargin = 8 // a peak this far below the best, in log likelihood, is of no further interest
)

// explore looks for the highest peaks and returns them, best first.
//
// The noise is fitted at the guess before anything is scanned. Where the guess
// is wrong that makes the noise large, and the peaks broad enough to be seen.
func (l *landscape) explore(ctx context.Context, first *climber, report func(float64)) []*climber {
	l.fitNoise(ctx, first, 6)
	peaks := []*climber{first}
	for round := range mostRounds {
		best := peaks[0].height
		starts := l.scan(ctx, peaks[0], round)
		report((float64(round) + 0.3) / mostRounds)
		peaks = l.settle(ctx, l.race(ctx, append(peaks, starts...)), settleSteps)
		report(float64(round+1) / mostRounds)
		if round > 0 && !(peaks[0].height > best+1) {
			break
		}
	}
	return peaks
}

func (l *landscape) fitNoise(ctx context.Context, c *climber, steps int) {
	if c.err != nil || !l.hasNoise() {
		return
	}
	c.noiseOnly = true
	l.climb(ctx, c, steps)
	c.noiseOnly, c.settled, c.slope = false, false, nil
}

func (l *landscape) hasNoise() bool {
	return slices.ContainsFunc(l.axes, func(a searchAxis) bool { return a.Noise })
}

// sighting is a place that a scan has rated.
type sighting struct {
	at     []float64
	height float64
}

// scan moves one unknown at a time away from the given peak, and returns climbers on the most promising places.
func (l *landscape) scan(ctx context.Context, from *climber, round int) []*climber {
	var found []sighting
	keep := 2
	for j, a := range l.axes {
		if a.Noise && round == 0 && from.err == nil {
			continue
		}
		line := l.scanAxis(ctx, from.at, j)
		if a.ManyPeaks {
			keep = max(mostPeaks>>(2*round), 2)
		}
		for i, s := range line {
			crest := (i == 0 || s.height > line[i-1].height) && (i == len(line)-1 || s.height >= line[i+1].height)
			// The peak that the scan set out from is a crest too, and is known.
			known := from.err == nil && (i == 0 || line[i-1].at[j] <= from.at[j]) && (i == len(line)-1 || from.at[j] <= line[i+1].at[j])
			if crest && !math.IsInf(s.height, -1) && (!known && !a.Noise || s.height > from.height+1) {
				found = append(found, s)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b sighting) int { return cmp.Compare(b.height, a.height) })
	starts := make([]*climber, min(keep, len(found)))
	cores.Do(len(starts), func(i int) {
		starts[i] = l.climberAt(ctx, found[i].at)
		l.fitNoise(ctx, starts[i], 1)
	})
	return starts
}

// scanAxis rates each guess as if all noise levels were rescaled together to suit it.
func (l *landscape) scanAxis(ctx context.Context, from []float64, j int) []sighting {
	guesses := l.axes[j].guesses()
	line := make([]sighting, len(guesses))
	rescale := l.hasNoise()
	cores.Do(len(line), func(i int) {
		at := slices.Clone(from)
		at[j] = guesses[i]
		t, height := l.try(ctx, at)
		if rescale && t.err == nil && t.misfit > 0 {
			height += 0.5 * float64(t.count) * (t.misfit - 1 - math.Log(t.misfit))
		}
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
