package sensor

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

const (
	// gross is the share of a sensor's usual swing by which a stray one is missed. Anything less is for the other terms to explain.
	gross = 0.25
	// fewestWitnesses must remain to outvote a sensor. Two would agree on some value of the parameters, whatever they read.
	fewestWitnesses = 3
)

// findStray looks for a sensor that has stopped reading the field, as one does that falls off. With it, the fit is too distorted to
// say which, or to climb from. So each likely one is left out of a fresh fit in turn: the culprit is the one that is likeliest as a series of its own, beside the others' fit.
// One that was accused before, and is believed again, is not tried twice.
func (f *fitter) findStray(ctx context.Context, h hypothesis, d diagnosis, accused []int) (best hypothesis, culprits []int, err error) {
	start, most := h, math.Inf(-1)
	if len(h.terms) <= len(f.first.terms) && h.loud == nil {
		kept := infer.Values{}
		for _, k := range h.knobs {
			if k.ManyPeaks || k.Name == h.pinned {
				kept[k.Name] = k.Start
			}
		}
		start = f.first.at(kept)
		start.groups, start.pinned = h.groups, h.pinned
	}
	cleared := func(sensor int) bool { return slices.Contains(accused, sensor) && !f.strayed(h, sensor) }
	for _, sensors := range f.likelyStrays(ctx, h, d) {
		if slices.ContainsFunc(sensors, cleared) {
			continue
		}
		start.trust = h.without(sensors...)
		others, err := f.scramble(ctx, start, f.working, every, 3*trialSteps)
		// A fit that the others like less than the old one has only lost its way.
		if err != nil || others.posterior.LogLikelihood()-f.try(ctx, hypothesis{domain: h.domain, rig: h.rig, trust: start.trust}, f.working) < -f.price(1)-h.price() {
			continue
		}
		height := others.posterior.LogLikelihood()
		for _, sensor := range sensors {
			height += f.alone(h, sensor)
		}
		if !(height > most) {
			continue
		}
		doubts, err := f.doubtStrays(ctx, others, sensors)
		if err != nil {
			continue
		}
		best, most, culprits = others, height, sensors
		// With nothing more to set aside, it may still be a better peak than the one to which the fault led.
		if best.trust = h.trust; doubts != nil {
			best.doubts = doubts
		} else if !(f.try(ctx, best, f.working)-best.price() > h.height()+pastMending) {
			culprits = nil
		}
	}
	if culprits == nil {
		return h, nil, ctx.Err()
	}
	best, err = f.maximise(ctx, best, []stage{f.working}, every, infer.Search{Local: f.Local || !h.seeksSpeed()})
	return best, culprits, err
}

// strayed reports whether some of a sensor's readings are set aside as strays.
func (f *fitter) strayed(h hypothesis, sensor int) bool {
	return h.doubts != nil && slices.ContainsFunc(f.columns[sensor], func(k int32) bool { return h.doubts[k] == stray })
}

// doubtStrays returns the doubts with those of some sensors' readings added that do not follow the others' fit, or nil if all do.
func (f *fitter) doubtStrays(ctx context.Context, others hypothesis, sensors []int) (doubts []doubt, err error) {
	for _, sensor := range sensors {
		miss, sd, err := f.predictSensor(ctx, others, sensor, true)
		if err != nil {
			return nil, err
		}
		for _, k := range append(f.lostReadings(sensor, miss, sd), f.lostContact(sensor, miss, sd)...) {
			if doubts == nil {
				doubts = make([]doubt, len(miss))
				copy(doubts, others.doubts)
			}
			doubts[k] = stray
		}
	}
	return doubts, nil
}

// alone is the log likelihood of a sensor's readings on the working stage as a series of their own, each predicted from the few before it.
func (f *fitter) alone(h hypothesis, sensor int) float64 {
	const lags = 6
	var values []float64
	for _, v := range f.working.views {
		own := observer{steps: v.steps, takes: func(k int) bool { return int(f.record.sensor[k]) == sensor && h.takes(f.record, k) }}
		own.each(func(_, k int) { values = append(values, f.record.value[k]-f.surveys[sensor].mean) })
	}
	sd := f.surveys[sensor].swing()
	if count := len(values) - lags; count > 2*lags {
		past, next := mat.NewDense(count, lags, nil), mat.NewVecDense(count, values[lags:])
		for i := range count {
			past.SetRow(i, values[i:i+lags])
		}
		var weights, guess mat.VecDense
		if weights.SolveVec(past, next) == nil {
			guess.MulVec(past, &weights)
			sd = robustScale(count, func(i int) float64 { return next.AtVec(i) - guess.AtVec(i) })
		}
	}
	return -float64(len(values)) * math.Log(math.Sqrt(2*math.Pi*math.E)*max(sd, f.surveys[sensor].leastNoise()))
}

// likelyStrays returns the few sensors that the others miss most, where they miss them grossly in some part of the record. Each set is to be left out together.
func (f *fitter) likelyStrays(ctx context.Context, h hypothesis, d diagnosis) [][]int {
	const mostScreened, mostTried, parts = 12, 4, 8
	var sensors []int
	misfit, grossness := map[int]float64{}, map[int]float64{}
	for _, k := range f.kinds {
		for _, sensor := range k.own {
			if m := momentsOf(f.columns[sensor], func(k int) float64 { return d.innovation[k] }); m.count >= fewestReadings {
				sensors, misfit[sensor] = append(sensors, sensor), m.rms()
			}
		}
	}
	if len(sensors) <= fewestWitnesses {
		return nil
	}
	slices.SortStableFunc(sensors, func(p, q int) int { return cmp.Compare(misfit[q], misfit[p]) })
	sensors = sensors[:min(len(sensors), mostScreened)]
	for _, sensor := range sensors {
		miss, _, err := f.predictSensor(ctx, h, sensor, false)
		if err != nil {
			continue
		}
		column, at := f.columns[sensor], func(k int) float64 { return miss[k] }
		level := momentsOf(column, at).mean()
		for part := range slices.Chunk(column, len(column)/parts+1) {
			off := momentsOf(part, func(k int) float64 { return miss[k] - level }).rms()
			grossness[sensor] = max(grossness[sensor], off/f.kindOf[sensor].swing())
		}
	}
	spread := func(sensor int) float64 {
		return f.survey(f.columns[sensor], h.trust).swing() / f.kindOf[sensor].swing()
	}
	quiet := slices.DeleteFunc(slices.Clone(sensors), func(sensor int) bool { return !(spread(sensor) < gross) })
	slices.SortStableFunc(quiet, func(p, q int) int { return cmp.Compare(spread(p), spread(q)) })
	faulty, spare := slices.ContainsFunc(sensors, func(sensor int) bool { return f.strayed(h, sensor) }), len(sensors)-fewestWitnesses
	sensors = slices.DeleteFunc(sensors, func(sensor int) bool { return !(grossness[sensor] > 2*gross) })
	slices.SortStableFunc(sensors, func(p, q int) int { return cmp.Compare(grossness[q]*misfit[q], grossness[p]*misfit[p]) })
	sensors = sensors[:min(len(sensors), mostTried)]
	sets := slices.Collect(slices.Chunk(sensors, 1))
	// Those that have read the room from the start make the fit cut every sensor off from the rest, and are then missed least of all.
	for count := 1; count <= min(len(quiet), spare, mostTried) && (faulty || len(sensors) > 0); count++ {
		if count > 1 || !slices.Contains(sensors, quiet[0]) {
			sets = append(sets, quiet[:count])
		}
	}
	return sets
}

// lostReadings returns those in the stretches where a sensor does not follow what the others say of it, even allowing for an offset.
func (f *fitter) lostReadings(sensor int, miss, sd []float64) (lost []int32) {
	column := slices.DeleteFunc(slices.Clone(f.columns[sensor]), func(k int32) bool { return math.IsNaN(miss[k]) })
	misses, doubt := momentsOf(column, func(k int) float64 { return miss[k] }), momentsOf(column, func(k int) float64 { return sd[k] }).rms()
	signal := momentsOf(column, func(k int) float64 { return f.record.value[k] - miss[k] }).sd()
	if misses.sd() < max(gross*signal, kalman.WildLevel*f.kindOf[sensor].leastNoise()) || misses.rms() < kalman.WildLevel*doubt {
		return nil
	}
	// Each reading is either as near as the sensor's best quarter, or as far as they are on the whole.
	sizes, scores := make([]float64, len(column)), make([]float64, len(column))
	for i, k := range column {
		sizes[i] = math.Abs(miss[k])
	}
	slices.Sort(sizes)
	const quarterToSD = 3.14
	near, far := min(quarterToSD*sizes[len(sizes)/4], gross*signal/kalman.WildLevel), misses.rms()
	for i, k := range column {
		good := max(near, sd[k])
		// No one reading may decide, as a spike is not a stretch.
		scores[i] = min(math.Log(good/far)+miss[k]*miss[k]*(1/(good*good)-1/(far*far))/2, kalman.WildLevel)
	}
	for _, stretch := range gainful(scores, 3*eventPrice(len(column))) {
		lost = append(lost, column[stretch.first:stretch.end]...)
	}
	if momentsOf(lost, func(k int) float64 { return miss[k] }).rms() < gross*f.kindOf[sensor].swing() {
		return nil
	}
	return lost
}

// lostContact returns the readings that are missed wildly, and by more than a whole swing. A run of
// them may be too long to pass for spikes, and too short to show in the misses of the whole record.
func (f *fitter) lostContact(sensor int, miss, sd []float64) []int32 {
	return slices.DeleteFunc(slices.Clone(f.columns[sensor]), func(k int32) bool {
		return !(math.Abs(miss[k]) > max(kalman.WildLevel*sd[k], f.kindOf[sensor].swing()))
	})
}

// recall believes again a stray that the fit has come to bear out. It was judged before the terms were chosen, which may explain it.
func (f *fitter) recall(doubts []doubt, d diagnosis) {
	for _, column := range f.columns {
		lost := slices.DeleteFunc(slices.Clone(column), func(k int32) bool { return doubts[k] != stray })
		if momentsOf(lost, d.z).rms() < 2 {
			for _, k := range lost {
				doubts[k] = believed
			}
		}
	}
}
