package sensor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// A sensor that drives a boundary pins it down while it reads, but a forecast must guess it. Its cycles, such as the day's,
// are a matter of its own readings alone, so they are fitted to those, at a small part of the cost of the whole.

const (
	mostCycles = 5
	// historyRows are enough to show five cycles over hundreds of their periods. A longer record is thinned.
	historyRows = 2000
)

// history is one sensor's readings, with a domain that is next to nothing but a boundary that they drive.
type history struct {
	domain   *statfem.Domain
	times    []float64
	readings kalman.Matrix
	// The readings are over their gain.
	gain, mean, sd, gap float64
}

// rhythm is an account of a history.
type rhythm struct {
	statfem.Driver
	noise, height float64
}

// withCycles gives each driven boundary the cycles that its sensor shows, if the whole record is then no less likely.
func (f *fitter) withCycles(ctx context.Context, h hypothesis) hypothesis {
	for _, name := range h.domain.Drivers {
		sensor := index(f.Sensors, name)
		found, _ := f.lines([]int{sensor}, func(k int) float64 {
			if !h.takes(f.record, k) {
				return math.NaN()
			}
			return f.record.value[k]
		})
		if len(found) == 0 {
			continue
		}
		past, err := f.historyOf(h, sensor)
		if err != nil {
			continue
		}
		r := past.findCycles(ctx, rhythm{Driver: h.rig.Setting.Drivers[name], noise: math.Abs(h.rig.Noise[sensor] / past.gain)}, found[:min(len(found), mostCycles)])
		if len(r.Cycles) == 0 {
			continue
		}
		cyclic := h.clone()
		driver := cyclic.rig.Setting.Drivers[name]
		driver.Cycles = r.Cycles
		cyclic.rig.Setting.Drivers[name] = driver
		// Those of a thinned history say little of what happens between its rows, so the jolt and memory as they were may do better.
		best := f.try(ctx, h, f.whole) - sizePrice
		for _, other := range []hypothesis{cyclic, cyclic.at(infer.Values{"jolt of " + name: r.Jolt, "memory of " + name: r.Memory})} {
			if height := f.try(ctx, other, f.whole); height > best {
				h, best = other, height
			}
		}
	}
	return h
}

func (f *fitter) historyOf(h hypothesis, sensor int) (past history, err error) {
	r, column := f.record, f.columns[sensor]
	past.gain = cmp.Or(f.Sensors[sensor].Gain, 1)
	column = slices.DeleteFunc(slices.Clone(column), func(k int32) bool { return int(r.row[k]) >= r.first[1] || !h.takes(r, int(k)) })
	var values []float64
	for i := 0; i < len(column); i += 1 + len(column)/historyRows {
		past.times, values = append(past.times, f.steady[r.row[column[i]]]), append(values, r.value[column[i]]/past.gain)
	}
	past.readings, past.gap = dense.From(len(values), 1, values), stats.UsualGap(stats.Gaps(past.times))
	past.mean, past.sd = stat.MeanStdDev(values, nil)
	past.domain, err = statfem.NewDomain(statfem.Physics{
		PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: pdes.Tiny}},
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 1}, Boundary: map[string]pdes.Boundary{"left": {Sensor: "left"}},
	}, nil)
	return past, err
}

// findCycles tries each line and then the overtones of the strongest, which may be too weak to show as lines, and keeps those that pay.
func (past history) findCycles(ctx context.Context, start rhythm, lines []line) rhythm {
	span := past.times[len(past.times)-1] - past.times[0]
	best := past.climb(ctx, start, 0)
	for i := 0; i < len(lines)+mostCycles-1 && len(best.Cycles) < mostCycles; i++ {
		cycle := statfem.Cycle{SD: past.sd / 2, Memory: span / 2}
		switch {
		case i < len(lines):
			cycle.Period, cycle.SD = 1/lines[i].frequency, cycle.SD*math.Sqrt(lines[i].power/lines[0].power)
		case len(best.Cycles) == 0:
			return best
		default:
			overtone := float64(2 + i - len(lines))
			cycle.Period, cycle.SD = best.Cycles[0].Period/overtone, best.Cycles[0].SD/(overtone*overtone*overtone)
		}
		known := slices.ContainsFunc(best.Cycles, func(c statfem.Cycle) bool { return math.Abs(c.Period/cycle.Period-1) < 0.05 })
		if known || cycle.Period < 2.5*past.gap {
			continue
		}
		more := best
		more.Cycles = append(slices.Clone(best.Cycles), cycle)
		// A period found by search, with a size and a memory, gains this much by chance in one record of hundreds.
		if more = past.climb(ctx, more, len(best.Cycles)); more.height > best.height+sizePrice+math.Log(float64(len(past.times))) {
			best = more
		} else if i >= len(lines) {
			break
		}
	}
	return past.climb(ctx, best, 0)
}

// climb fits the noise, the slow part, and the cycles from first on.
func (past history) climb(ctx context.Context, start rhythm, first int) rhythm {
	span, search := past.times[len(past.times)-1]-past.times[0], infer.Search{Local: true, Steps: settleSteps}
	places := func(r *rhythm) []*float64 {
		all := []*float64{&r.noise, &r.Jolt, &r.Memory}
		for i := first; i < len(r.Cycles); i++ {
			all = append(all, &r.Cycles[i].Period, &r.Cycles[i].SD, &r.Cycles[i].Memory)
		}
		return all
	}
	at := func(values []float64) rhythm {
		r := start
		r.Cycles = slices.Clone(r.Cycles)
		for i, place := range places(&r) {
			*place = values[i]
		}
		return r
	}
	jolt := past.sd / math.Pow(past.gap, 1.5)
	limits := [][2]float64{{1e-5 * past.sd, past.sd}, {1e-9 * jolt, 1e3 * jolt}, {past.gap / 2, span}}
	for _, c := range start.Cycles[first:] {
		limits = append(limits, [2]float64{0.9 * c.Period, 1.1 * c.Period}, [2]float64{1e-5 * past.sd, 3 * past.sd}, [2]float64{c.Period / 2, 100 * span})
	}
	for i, place := range places(&start) {
		low, high := limits[i][0], limits[i][1]
		search.Parameters = append(search.Parameters, infer.Parameter{Name: fmt.Sprint(i), Start: min(max(*place, low), high), Min: low, Max: high, Log: true, Noise: true})
	}
	search.Evaluate = func(ctx context.Context, values []float64) (innovation, variance []float64, err error) {
		filtered, err := past.filter(ctx, at(values))
		return filtered.Innovation, filtered.Variance, err
	}
	posterior, err := infer.Maximise(ctx, search)
	if err != nil {
		start.height = math.Inf(-1)
		return start
	}
	best := at(posterior.Peak())
	best.height = posterior.LogLikelihood()
	return best
}

func (past history) filter(ctx context.Context, r rhythm) (kalman.Filtered, error) {
	setting := statfem.Setting{Gap: past.gap, Start: statfem.Start{Level: past.mean, SD: 2 * past.sd}, Drivers: map[string]statfem.Driver{"left": r.Driver}}
	system, err := past.domain.System(ctx, setting)
	if err != nil {
		return kalman.Filtered{}, err
	}
	readout, err := system.Observe([]statfem.Probe{{}})
	if err != nil {
		return kalman.Filtered{}, err
	}
	m := kalman.Model{Dynamics: system, Times: past.times, Prior: system.Prior(nil, nil), Sensors: kalman.Sensors{Readout: readout, Noise: []float64{r.noise * r.noise}}}
	return m.Filter(ctx, m.Observer(past.readings))
}
