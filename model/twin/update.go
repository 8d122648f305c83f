package twin

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// parts deals the places of so many readings into steps, so that each step has some from all over the field.
func parts(count int) [][]int {
	dealt := make([][]int, (count+sensor.MostAtOnce-1)/sensor.MostAtOnce)
	for i := range count {
		dealt[i%len(dealt)] = append(dealt[i%len(dealt)], i)
	}
	return dealt
}

// converted is a reading as the rig's sensor has it.
func (v *view) converted(r Reading) Reading {
	if v.Convert != nil {
		r.Value, r.Variance = v.Convert(r.Value, r.Variance)
	}
	return r
}

// observation sets some of the readings against a mean. Its Seen are their places among them.
func (v *view) observation(readings []Reading, places []int, mean []float64) (o kalman.Observation, err error) {
	var clip sensor.Clip
	var seen []int
	clip.AddRow(0)
	for _, place := range places {
		r := v.converted(readings[place])
		if clip.Add(r.Sensor, r.Value, r.Variance); clip.Readings() > len(seen) {
			seen = append(seen, place)
		}
	}
	observer, err := v.instrument.Observer(clip)
	if err == nil {
		observer.Observe(0, mean, &o)
		o.Seen = seen
	}
	return o, err
}

// given shows the filter an observation that was made at its mean.
type given struct{ kalman.Observation }

func (g given) Observe(_ int, _ []float64, o *kalman.Observation) { *o = g.Observation }

// forecast is a reading's miss against a belief, and that miss's standard deviation.
type forecast struct{ miss, sd, noise float64 }

func (f forecast) size() float64 { return math.Abs(f.miss) / f.sd }

// forecasts has one for each reading, from the state alone.
func (v *view) forecasts(state kalman.State, readings []Reading) ([]forecast, error) {
	all := make([]forecast, len(readings))
	var scratch kalman.Matrix
	for _, places := range parts(len(readings)) {
		o, err := v.observation(readings, places, state.Mean)
		if err != nil {
			return nil, err
		}
		variances := make([]float64, len(o.Seen))
		kalman.Readout{C: o.C}.Variance(variances, state.Cov, &scratch)
		for i, place := range o.Seen {
			all[place] = forecast{o.Miss[i], math.Sqrt(variances[i] + o.Noise[i]), math.Sqrt(o.Noise[i])}
		}
	}
	return all, nil
}

// updated is a state after one row.
type updated struct {
	before, after kalman.State
	// wild marks the readings that were set aside, and misses has by how much.
	wild   []bool
	misses []float64
	// cost is minus the log likelihood of the others, and worst the largest of their innovations, in standard deviations.
	cost, worst float64
	// strained counts those of them that only the leeway let in.
	strained int
	// squares sums the count innovations' squares, in standard deviations.
	squares float64
	count   int
}

func (u updated) scatter() float64 { return u.squares / float64(max(u.count, 1)) }

// update takes in a row's readings, but for those that miss by kalman.WildLevel times the leeway. An infinite leeway believes them all.
func (v *view) update(ctx context.Context, state kalman.State, readings []Reading, leeway float64) (updated, error) {
	u := updated{before: state, after: state, wild: make([]bool, len(readings)), misses: make([]float64, len(readings))}
	for _, places := range parts(len(readings)) {
		o, err := v.observation(readings, places, u.after.Mean)
		if err == nil && !math.IsInf(leeway, 1) {
			scaled := o
			scaled.Miss = slices.Clone(o.Miss)
			for i, place := range o.Seen {
				u.misses[place], scaled.Miss[i] = o.Miss[i], o.Miss[i]/leeway
			}
			wild := kalman.Wild(u.after.Cov, &scaled)
			for _, i := range wild {
				u.wild[o.Seen[i]] = true
			}
			if len(wild) > 0 {
				o, err = v.observation(readings, slices.DeleteFunc(places, func(place int) bool { return u.wild[place] }), u.after.Mean)
			}
		}
		if err != nil {
			return u, err
		}
		filtered, err := kalman.Model{Dynamics: v.dynamics, Times: []float64{0}, Prior: u.after}.Filter(ctx, given{o})
		if err != nil {
			return u, err
		}
		u.after = filtered.Last
		for i, miss := range filtered.Innovation {
			sd := math.Sqrt(filtered.Variance[i])
			u.cost, u.worst = u.cost+missCost(miss, sd), max(u.worst, math.Abs(miss)/sd)
			u.squares, u.count = u.squares+miss*miss/(sd*sd), u.count+1
			if math.Abs(miss) > kalman.WildLevel*sd {
				u.strained++
			}
		}
	}
	return u, nil
}

// rareCost is minus the log of the odds of a fault or a change in any one row: what a reading costs at kalman.WildLevel.
const rareCost = kalman.WildLevel * kalman.WildLevel / 2.0

// missCost is minus the log density of a miss, less a constant. It is normal out to
// kalman.WildLevel, and from there falls as 1/miss, since faults come in every size.
func missCost(miss, sd float64) float64 {
	sd = max(sd, math.Abs(miss)/kalman.WildLevel)
	return math.Log(sd) + miss*miss/(2*sd*sd)
}

// faultCost is missCost for a reading that was set aside. A sensor that was faulty in its last reading too is no surprise.
func faultCost(miss float64, lasting bool) float64 {
	miss = max(math.Abs(miss), math.SmallestNonzeroFloat32)
	if lasting {
		return missCost(miss, miss)
	}
	return missCost(miss, 0)
}
