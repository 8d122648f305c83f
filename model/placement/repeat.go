package placement

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// repeat is what sensors would read in a repeat of the run, without noise.
type repeat struct {
	times []float64
	// readings has a column for each of the fit's sensors, and then one for each place. weights counts the rows that each stands for.
	readings, weights dense.Matrix
	places            []fem.Point
	// fitted lists the fit's sensors of which it believed any reading.
	fitted  []int
	maxRank int
	// fromStart says that the first row is the run's own, so that what was known of the state then still holds.
	fromStart bool
}

// rows picks every stride-th row from first up to end.
type rows struct{ first, end, stride int }

func (p *planner) everyRow() rows { return rows{0, len(p.Clip.Times), 1} }

func (p *planner) probeAt(place fem.Point) statfem.Probe {
	probe := p.Rig.Sensors[p.like].Probe
	probe.At = place
	return probe
}

// repeat smooths the run, and reads the field at the fit's sensors and at some places.
func (p *planner) repeat(ctx context.Context, places []fem.Point, picked rows, maxRank int) (*repeat, error) {
	in, err := p.Rig.Instrument(ctx, p.Domain)
	if err != nil {
		return nil, err
	}
	var probes []statfem.Probe
	for _, s := range p.Rig.Sensors {
		probes = append(probes, s.Probe)
	}
	for _, place := range places {
		probes = append(probes, p.probeAt(place))
	}
	readout, err := in.System.Observe(probes)
	if err != nil {
		return nil, err
	}
	r := &repeat{places: places, maxRank: maxRank, fromStart: picked.first == 0}
	for row := picked.first; row < picked.end; row += picked.stride {
		r.times = append(r.times, p.Clip.Times[row])
	}
	r.readings, r.weights = dense.New(len(r.times), len(probes)), dense.New(len(r.times), len(probes))
	for row := picked.first; row < picked.end; row++ {
		weights, read := r.weights.Row((row-picked.first)/picked.stride), 0.0
		for i := range p.Clip.Row(row) {
			if weights[i], read = weights[i]+1, 1; !slices.Contains(r.fitted, i) {
				r.fitted = append(r.fitted, i)
			}
		}
		for i := len(p.Rig.Sensors); i < len(weights); i++ {
			weights[i] += read
		}
	}
	// A sensor that was held out, or that failed, is taken to work in the repeat.
	for i := range p.Rig.Sensors {
		for row := 0; row < len(r.times) && len(places) > 0 && !slices.Contains(r.fitted, i); row++ {
			r.weights.Set(row, i, r.weights.At(row, len(p.Rig.Sensors)))
		}
	}
	model, observer, err := pass(ctx, in, p.Clip, true)
	if err != nil {
		return nil, err
	}
	_, err = model.Smooth(ctx, observer, kalman.Want{Brief: true, Visit: func(s kalman.Smoothed) {
		if at := s.Row - picked.first; at >= 0 && s.Row < picked.end && at%picked.stride == 0 {
			readout.Mean(r.readings.Row(at/picked.stride), s.Mean)
		}
	}})
	return r, err
}

// pass states a clip for the filter. What is known of the run's first state holds only for one that begins where the run does.
func pass(ctx context.Context, in *sensor.Instrument, clip sensor.Clip, fromStart bool) (m kalman.Model, observer kalman.Observer, err error) {
	m = kalman.Model{Dynamics: in.Dynamics(), Times: clip.Times, Prior: in.System.PriorAt(clip.Times[0], nil, nil)}
	if run := in.System.Domain.Experiment; fromStart && (run.Initial != nil || run.InitialRate != nil) {
		if m.Prior, err = in.System.First(ctx, clip.Times[0]); err != nil {
			return m, nil, err
		}
	}
	observer, err = in.Observer(clip)
	return m, observer, err
}

// screeningWork is the floating-point operations that the search may take, which is some seconds' worth.
const screeningWork = 1e11

// screening is the repeat on which every place is tried: with fewer modes and, if the run is long, fewer rows.
func (p *planner) screening(ctx context.Context, rounds int) (*repeat, error) {
	const fewestRows = 60
	rank := [...]int{1: 32, 2: 64}[p.Domain.Dim()] * p.Domain.Order()
	perRow := 1e5 + 4*math.Pow(float64(rank), 3)
	if p.Goal == Field {
		perRow *= 3
	}
	if !p.Domain.Linear() {
		perRow *= 20 // each substep has a tangent
	}
	picked := p.everyRow()
	most := max(fewestRows, int(screeningWork/(perRow*float64(rounds*len(p.places)*(1+len(p.learned))))))
	if picked.end > most {
		whole, err := p.repeat(ctx, nil, picked, 0)
		if err != nil {
			return nil, err
		}
		picked = thin(whole.readings, most)
	}
	return p.repeat(ctx, p.places, picked, rank)
}

// thin picks at most so many rows: as far apart as leaves the readings' changes resolved, and from the stretch in which they change most.
func thin(readings dense.Matrix, most int) rows {
	// change sums the squared changes over a lag, up to each row.
	change := func(lag int) []float64 {
		sums := make([]float64, readings.Rows)
		for row := lag; row < readings.Rows; row++ {
			sums[row] = sums[row-1]
			for i, v := range readings.Row(row) {
				sums[row] += math.Pow(v-readings.At(row-lag, i), 2)
			}
		}
		return sums
	}
	// A sine that is read twelve times a period changes in one step by a quarter, in the mean square, of what it does over a quarter period.
	const resolved = 0.25
	stride, last := 1, readings.Rows-1
	for stride*most < readings.Rows && 6*stride < readings.Rows && change(2 * stride)[last] < resolved*change(6 * stride)[last] {
		stride *= 2
	}
	sums, length, best := change(stride), min(stride*most, readings.Rows), 0
	for first := range readings.Rows - length + 1 {
		if sums[first+length-1]-sums[first] > 1.2*(sums[best+length-1]-sums[best]) { // the start is preferred
			best = first
		}
	}
	return rows{best, best + length, stride}
}
