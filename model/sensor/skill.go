package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// The shares of a record past which the equation explains most of it, and nearly all.
const most, nearlyAll = 0.5, 0.9

// Skill implements observe.Fitted.
func (fit *Fit) Skill(ctx context.Context) (skill observe.Skill, err error) {
	f, h := fit.f, fit.h
	// A nonlinear field may blow up from a first state that is hardly known yet, which is no fault of the fit's.
	if skill, err = f.forecastSkill(ctx, h, 0); err != nil {
		skill, err = f.forecastSkill(ctx, h, len(f.record.times)/len(f.Clips)/2)
	}
	if err != nil {
		return skill, err
	}
	// An open-loop run that fails explains nothing.
	// Many short clips are explained in good part by their free first states alone, however they are forced, so they need nearly all.
	if skill.Explained, _ = f.explained(ctx, f.openLoop(h), f.whole); skill.Explained > nearlyAll || skill.Explained > most && len(f.Clips) < 3 {
		return skill, ctx.Err()
	}
	skill.RandomlyForced, err = f.randomlyForced(ctx, h)
	return skill, err
}

// watcher is an observer that also shows each step's predicted mean.
type watcher struct {
	observer
	watch func(s step, mean []float64)
}

func (w watcher) Observe(row int, mean []float64, into *kalman.Observation) {
	w.watch(w.steps[row], mean)
	w.observer.Observe(row, mean, into)
}

// forecastSkill cuts each clip into windows. It withholds every second one from the filter, and then the others, but for the
// readings that drive a boundary, and its first lead rows. A window with an event in it, or just before it, is not scored.
func (f *fitter) forecastSkill(ctx context.Context, h hypothesis, lead int) (skill observe.Skill, err error) {
	const windows, shortest = 16, 2
	r := f.record
	horizon := max(len(r.times)/len(r.clips)/windows, shortest)
	window := func(row int) int { return (row - r.first[r.clipOf(row)]) / horizon }
	in, err := f.whole.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return skill, err
	}
	driving, forecast := make([]bool, len(f.Sensors)), unknowns(len(r.value))
	for sensor := range driving {
		driving[sensor] = f.drives(sensor)
	}
	for _, v := range f.whole.views {
		for parity := range 2 {
			m, o, err := in.pass(ctx, r, v, h.trust)
			if err != nil {
				return skill, err
			}
			withheld := func(k int) bool {
				w := window(int(r.row[k]))
				return w*horizon > lead && w%2 == parity && !driving[r.sensor[k]]
			}
			o.takes = func(k int) bool { return h.takes(r, k) && !withheld(k) }
			if _, err := m.Filter(ctx, watcher{o, func(s step, mean []float64) {
				for k := s.first; k < s.end; k++ {
					if h.takes(r, k) && withheld(k) {
						forecast[k], _ = in.Expect(int(r.sensor[k]), mean)
					}
				}
			}}); err != nil {
				return skill, err
			}
		}
	}
	if skill.ForecastRatio, skill.ForecastDoubt = scoreForecasts(f.forecastErrors(h, forecast, horizon)); !math.IsNaN(skill.ForecastRatio) {
		skill.Horizon = horizon
	}
	return skill, nil
}

// forecastErrors returns each window's sums of squares for the fit, the last reading, and the mean of the readings before it.
func (f *fitter) forecastErrors(h hypothesis, forecast []float64, horizon int) (errors [][3]float64) {
	r, events := f.record, f.eventRows(h)
	for clip := range r.clips {
		last, past := unknowns(len(f.Sensors)), make([]moments, len(f.Sensors))
		for first := r.first[clip]; first < r.first[clip+1]; first += horizon {
			end, calm := min(first+horizon, r.first[clip+1]), true
			for row := max(first-spikeReach, 0); row < end; row++ {
				calm = calm && !events[row]
			}
			var sums [3]float64
			for k := r.starts[first]; k < r.starts[end] && calm; k++ {
				if sensor := r.sensor[k]; !math.IsNaN(forecast[k] + last[sensor]) {
					for i, guess := range [3]float64{forecast[k], last[sensor], past[sensor].mean()} {
						sums[i] += math.Pow((r.value[k]-guess)/f.kindOf[sensor].swing(), 2)
					}
				}
			}
			if sums != [3]float64{} {
				errors = append(errors, sums)
			}
			for k := r.starts[first]; k < r.starts[end]; k++ {
				if h.takes(r, k) {
					last[r.sensor[k]] = r.value[k]
					past[r.sensor[k]].add(r.value[k])
				}
			}
		}
	}
	return errors
}

// eventRows marks the rows at which the field was disturbed.
func (f *fitter) eventRows(h hypothesis) []bool {
	events := make([]bool, len(f.record.times))
	for row := range events {
		events[row] = h.isLoud(row)
	}
	for _, row := range f.record.events {
		events[row] = true
	}
	return events
}

// scoreForecasts returns the ratio of the fit's error to the better naive one's, with its standard error from window to window, or NaN.
func scoreForecasts(errors [][3]float64) (ratio, doubt float64) {
	var total [3]float64
	for _, e := range errors {
		total = [3]float64{total[0] + e[0], total[1] + e[1], total[2] + e[2]}
	}
	naive := 1
	if total[2] < total[1] {
		naive = 2
	}
	if len(errors) < 3 || total[naive] == 0 {
		return math.NaN(), 0
	}
	// The error is that of a tie, so that a fit which is far off cannot excuse itself by being erratic.
	var scatter float64
	for _, e := range errors {
		scatter += math.Pow(e[0]/max(total[0], total[naive])-e[naive]/total[naive]*min(total[0]/total[naive], 1), 2)
	}
	return math.Sqrt(total[0] / total[naive]), math.Sqrt(scatter) / 2
}

// smoothed visits each believed reading with its smoothed state, from one goroutine.
func (f *fitter) smoothed(ctx context.Context, h hypothesis, on stage, takes func(k int) bool, visit func(in *Instrument, k int, mean []float64)) error {
	in, err := on.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return err
	}
	for _, v := range on.views {
		m, o, err := in.pass(ctx, f.record, v, h.trust)
		if err == nil {
			_, err = m.Smooth(ctx, o, kalman.Want{Brief: true, Visit: func(s kalman.Smoothed) {
				for k := v.steps[s.Row].first; k < v.steps[s.Row].end; k++ {
					if takes(k) {
						visit(in, k, s.Mean)
					}
				}
			}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lasting returns what a sensor's errors of some kinds add to its reading.
func (in *Instrument) lasting(sensor int, mean []float64, kinds ...ErrorKind) (sum float64) {
	state := 0
	for _, e := range in.Rig.Errors {
		if slices.Contains(kinds, e.Kind) {
			sum += in.Readout.C.At(sensor, state) * mean[state]
		}
		state += e.states()
	}
	return sum
}

// explained returns the share of the free sensors' variation that the smoothed field accounts for.
// Tones, jumps and white noise are no part of the variation, and drift is a part that the field does not explain.
func (f *fitter) explained(ctx context.Context, h hypothesis, on stage) (float64, error) {
	r, events := f.record, f.eventRows(h)
	values, misses, rank := unknowns(len(r.value)), unknowns(len(r.value)), 0
	err := f.smoothed(ctx, h, on, func(k int) bool { return h.takes(r, k) && !events[r.row[k]] }, func(in *Instrument, k int, mean []float64) {
		sensor := int(r.sensor[k])
		expected, slope := in.Expect(sensor, mean)
		values[k], misses[k] = r.value[k]-slope*in.lasting(sensor, mean, Tone, Jump), r.value[k]-expected+slope*in.lasting(sensor, mean, Drift)
		rank = in.System.Rank()
	})
	if err != nil {
		return 0, err
	}
	var total, missed, noise, count float64
	for _, k := range f.kinds {
		var pooledValues, pooledMisses moments
		weight := 1 / (k.swing() * k.swing())
		for _, sensor := range k.sensors {
			column := f.columns[sensor]
			v, m := momentsOf(column, func(k int) float64 { return values[k] }), momentsOf(column, func(k int) float64 { return misses[k] })
			if f.drives(sensor) || v.count == 0 {
				continue
			}
			// What is white in the misses, whatever level the fit gave the noise.
			var steps moments
			for i := 1; i < len(column); i++ {
				steps.add((misses[column[i]] - misses[column[i-1]]) / math.Sqrt2)
			}
			white := h.rig.Noise[sensor]
			if steps.count > 0 {
				white = min(white, steps.rms())
			}
			noise, count = noise+weight*v.count*white*white, count+v.count
			if v.count >= 3 {
				total, missed = total+weight*v.scatter(), missed+weight*m.scatter()
			} else {
				pooledValues = moments{pooledValues.count + v.count, pooledValues.sum + v.sum, pooledValues.squares + v.squares}
				pooledMisses.squares += m.squares
			}
		}
		total, missed = total+weight*pooledValues.scatter(), missed+weight*pooledMisses.squares
	}
	// A free first state, and a search among frequencies, explain about this much of pure noise.
	byChance := (float64(rank) + 2*eventPrice(len(r.times))) * noise / max(count, 1)
	return min((total-missed)/max(total-noise, 2*byChance, math.SmallestNonzeroFloat64), 1), nil
}

// unexplained is the share of the variation that the equation misses with no forcing. Under a thousandth, one fit is as good as another.
func (f *fitter) unexplained(ctx context.Context, h hypothesis, on stage) float64 {
	share, _ := f.explained(ctx, f.openLoop(h), on)
	return max(1-share, 1e-3)
}

// randomlyForced asks for white misses, of a field that is most of what the sensors read, and that the earlier rows help to predict.
func (f *fitter) randomlyForced(ctx context.Context, h hypothesis) (bool, error) {
	const lags, white = 10, 0.1
	d, err := f.diagnose(ctx, h)
	if err != nil {
		return false, err
	}
	for lag := 1; lag <= lags; lag++ {
		if math.Abs(f.autocorrelation(d, lag)) > max(white, 3/math.Sqrt(float64(h.posterior.Readings()))) {
			return false, nil
		}
	}
	share, err := f.explained(ctx, h, f.whole)
	return share > most && f.surprise(&f.kinds[0], d) < 0.9*f.kinds[0].swing(), err
}

// OpenLoop returns what the sensors would read with no random forcing and no drift, for each reading of each clip in turn.
func (fit *Fit) OpenLoop(ctx context.Context) ([]float64, error) {
	f, run := fit.f, unknowns(len(fit.f.record.value))
	h := f.openLoop(fit.h)
	h.trust = f.shown(h.trust)
	return run, f.smoothed(ctx, h, f.whole, func(int) bool { return true }, func(in *Instrument, k int, mean []float64) {
		sensor := int(f.record.sensor[k])
		value, slope := in.Expect(sensor, mean)
		run[k] = value - slope*in.lasting(sensor, mean, Drift)
	})
}
