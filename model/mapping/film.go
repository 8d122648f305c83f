package mapping

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Clip is an unbroken run of frames from an unknown first state.
type Clip struct {
	Times []float64
	// Values has a row for each frame and a column for each site, in the field's units, with NaN where nothing is seen.
	Values kalman.Matrix
}

// film is Data in which every row reads many sites, with one level of noise.
type film struct {
	*lens
	// level and spread are those of all the values.
	level, spread float64
	gap           float64
	noise         float64
	process       float64
	edge          statfem.Driver
}

// NewFilm returns clips as Data. variances gives the sites' noise in proportion, and may be nil.
func NewFilm(d *statfem.Domain, sites []statfem.Probe, variances []float64, clips []Clip) (Data, error) {
	f := film{lens: newLens(sites, variances, clips)}
	var count, sum, squares, duration float64
	var steps []float64
	var clocks [][]float64
	for _, clip := range clips {
		clocks, duration = append(clocks, clip.Times), max(duration, clip.Times[len(clip.Times)-1]-clip.Times[0])
		for i, v := range clip.Values.Data {
			if math.IsNaN(v) {
				continue
			}
			count, sum, squares = count+1, sum+v, squares+v*v
			if later := i + len(sites); later < len(clip.Values.Data) && i%7 == 0 && !math.IsNaN(clip.Values.Data[later]) {
				steps = append(steps, math.Abs(clip.Values.Data[later]-v)*f.weights[i%len(sites)])
			}
		}
	}
	f.level, f.gap = sum/count, stats.UsualGap(stats.Gaps(clocks...))
	if f.spread = math.Sqrt(squares/count - f.level*f.level); len(steps) == 0 || !(f.spread > 0 && duration > 0) {
		return nil, fault.Invalid("dataset", "nothing changes from one frame to the next, so there is no map to find")
	}
	// These are first guesses: that half the changes between frames are noise, and that the forcing adds as much over a clip.
	slices.Sort(steps)
	f.noise = max(steps[len(steps)/2], 1e-4*f.spread)
	f.process = f.noise / math.Sqrt(duration)
	memory := duration / 4
	f.edge = statfem.Driver{Jolt: f.spread / math.Pow(memory, 1.5), Memory: memory, RateSD: f.spread / memory}
	if given := d.Physics.Noise.Process; given != nil {
		f.process = *given
	}
	return f, nil
}

func (f film) system(ctx context.Context, t Trial) (*statfem.System, error) {
	d := t.Domain
	// The first state is all but free in every mode that is kept, so that its prior has no say in the map.
	length := d.Extent() / float64(t.Modes)
	if d.Dim() == 2 {
		length = d.Extent() / math.Sqrt(2*float64(t.Modes))
	}
	setting := statfem.Setting{
		Params: t.Params, Length: d.DefaultLength(), MaxRank: d.Order() * t.Modes, Gap: f.gap, Sampling: f.gap,
		Start:   statfem.Start{Level: f.level, SD: 3 * f.spread, Length: length},
		Drivers: map[string]statfem.Driver{}, Edges: map[string]statfem.Driver{},
	}
	if !t.OpenLoop {
		setting.Process = f.process
	}
	if given := d.Physics.Noise.Length; given != nil {
		setting.Length = *given
	}
	for _, name := range d.Drivers {
		setting.Drivers[name] = f.edge
	}
	for _, name := range d.Edges {
		setting.Edges[name] = f.edge
	}
	return d.System(ctx, setting)
}

// ReadsEquation implements Data.
func (film) ReadsEquation() bool { return false }

// Records implements Data.
func (f film) Records(ctx context.Context, t Trial) (*statfem.System, []Record, error) {
	system, err := f.system(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	observers, err := f.observers(ctx, system, t.Modes, f.noise)
	if err != nil {
		return nil, nil, err
	}
	records := make([]Record, len(f.clips))
	for i, clip := range f.clips {
		records[i] = Record{kalman.Model{Dynamics: system, Times: clip.Times, Prior: system.PriorAt(clip.Times[0], nil, nil)}, observers[i], f.like[i]}
	}
	return system, records, nil
}

// Retuned implements Data by MacKay's rule: each variance is scaled by how far it was drawn on over how far the model expects.
func (f film) Retuned(ctx context.Context, t Trial, m Misses) (Data, bool, error) {
	if t.Modes != m.Modes { // the forcing took up what fewer modes missed, and it grows much faster than it shrinks
		if f.noise /= 2; t.Domain.Physics.Noise.Process == nil {
			f.process /= 10
		}
		return f, true, nil
	}
	// The forcing's share of a step's noise is what an open loop lacks, and the rest is the edges'.
	noises := make([]dense.Matrix, 2)
	for i := range noises {
		if t.OpenLoop = i == 1; t.OpenLoop && len(t.Domain.Drivers)+len(t.Domain.Edges) == 0 {
			noises[1] = dense.New(noises[0].Rows, noises[0].Cols)
			break
		}
		system, err := f.system(ctx, t)
		if err != nil {
			return nil, false, err
		}
		step, err := system.Step(ctx, system.Mean(nil, nil), f.clips[0].Times[0], f.clips[0].Times[0]+m.Gap)
		if err != nil {
			return nil, false, err
		}
		noises[i] = step.Q.Full().Clone()
	}
	noises[0].AddScaled(-1, noises[1])
	chi2, count, change := m.Chi2, float64(m.Count), 0.0
	rescale := func(level *float64, found, expected float64) {
		if !(found > 0 && expected > 0) {
			return
		}
		*level *= math.Sqrt(found / expected)
		change = max(change, math.Abs(found-expected)/(expected+float64(m.Count)/20))
	}
	for i, level := range []*float64{&f.process, &f.edge.Jolt} {
		found, expected := kernel.Dot(noises[i].Data, m.Pull.Data), kernel.Dot(noises[i].Data, m.Weight.Data)
		if chi2, count = chi2-found, count-expected; i == 1 || t.Domain.Physics.Noise.Process == nil {
			rescale(level, found, expected)
		}
	}
	taken, least := f.limits()
	f.noise = max(f.noise, least)
	rescale(&f.noise, chi2, count-float64(taken))
	return f, change < 0.3, nil
}
