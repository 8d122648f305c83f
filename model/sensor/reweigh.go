package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// reweigh alternates between the fit and the choice of the readings that it believes, until that settles.
// With groups, it also believes again the flat stretches that the fit bears out.
func (f *fitter) reweigh(ctx context.Context, h hypothesis, groups bool) (hypothesis, diagnosis, error) {
	const mostRounds = 6
	var before []doubt // the last round's
	for round := 0; ; round++ {
		d, err := f.diagnose(ctx, h)
		if err != nil || round == mostRounds {
			return h, d, err
		}
		changed := f.relevel(&h, d)
		doubts := f.judgeSpikes(h, d)
		if groups {
			h.groups = f.readmit(h.groups, doubts, d)
			f.recall(doubts, d)
		}
		// A reading on the edge may be wild while it is believed, and tame while it is not.
		if !slices.Equal(doubts, h.doubts) && !slices.Equal(doubts, before) && (h.doubts != nil || slices.Contains(doubts, spike)) {
			before, h.doubts, changed = h.doubts, doubts, true
		}
		if !changed {
			return h, d, nil
		}
		if len(h.knobs) > 0 {
			if h, err = f.scramble(ctx, h, f.working, h.lively(besideTones("")), trialSteps); err != nil {
				return h, d, err
			}
		}
	}
}

// spikeReach is the rows to each side over which a wild reading or an event throws the smoother out most.
const spikeReach = 3

// judgeSpikes returns new doubts. A wild reading drags the smoother, and so makes its neighbours look wild too:
// only those nearly as bad as the worst nearby are set aside at once, and none where an event explains more.
func (f *fitter) judgeSpikes(h hypothesis, d diagnosis) []doubt {
	r, doubts := f.record, make([]doubt, len(f.record.value))
	copy(doubts, h.doubts)
	taken := func(k int) float64 {
		if !h.takes(r, k) {
			return math.NaN()
		}
		return d.z(k)
	}
	overall := max(1, robustScale(len(doubts), taken))
	worst, jolt := make([]float64, len(r.times)), make([]float64, len(r.times))
	var wild []int
	for sensor, column := range f.columns {
		for i, k := range column {
			z := math.Abs(d.z(int(k)))
			if h.silent[sensor] || doubts[k] != believed && doubts[k] != spike || doubts[k] == believed && !(z > kalman.WildLevel*overall) {
				continue
			}
			// Where the model fits badly for a while, no one reading is to blame.
			near := column[max(i-2*medianReach, 0):min(i+2*medianReach+1, len(column))]
			scale := overall
			if len(near) > 2*medianReach {
				scale = max(scale, robustScale(len(near), func(j int) float64 { return taken(int(near[j])) }))
			}
			switch {
			case z < kalman.WildLevel*scale:
				doubts[k] = believed
			case doubts[k] == believed:
				wild, worst[r.row[k]] = append(wild, int(k)), max(worst[r.row[k]], z)
			}
		}
	}
	for _, row := range f.impulses(h, d) {
		jolt[row] = math.Sqrt(d.found[row] / d.expected[row])
	}
	for _, k := range wild {
		first, end, z := max(int(r.row[k])-spikeReach, 0), min(int(r.row[k])+spikeReach+1, len(worst)), math.Abs(d.z(k))
		if most := slices.Max(worst[first:end]); z > 0.8*most && slices.Max(jolt[first:end]) < 1.02*most {
			doubts[k] = spike
		}
	}
	return doubts
}

// readmit believes again each group that the other readings bear out, and returns the rest. A vague prediction bears out anything,
// so the miss must be small beside the signal too, unless the sensor never reads anything else.
func (f *fitter) readmit(groups []suspects, doubts []doubt, d diagnosis) (left []suspects) {
	const smallShare = 0.05
	for _, group := range groups {
		sensor := f.record.sensor[group[0]]
		k, miss := f.kindOf[sensor], momentsOf(group, func(k int) float64 { return d.miss[k] }).rms()
		sd := math.Hypot(momentsOf(group, func(k int) float64 { return d.sd[k] }).rms(), k.resolution/math.Sqrt(12))
		if !(miss < 2*sd && (miss < smallShare*k.swing()+k.resolution || len(group) == len(f.columns[sensor]))) {
			left = append(left, group)
			continue
		}
		for _, reading := range group {
			if doubts[reading] != stray {
				doubts[reading] = believed
			}
		}
	}
	return left
}
