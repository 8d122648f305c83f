package placement

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// nudge is the share of a parameter's size by which it is moved, to take differences.
const nudge = 1e-5

// bench is a layout of sensors, with one more that may be put at any of some places.
type bench struct {
	*planner
	repeat *repeat
	// columns has each sensor's among the repeat's readings. Those of the layout come first, and number fixed.
	columns []int
	fixed   int
	// instruments has the fitted one, and then one with each parameter nudged by its step.
	instruments []*sensor.Instrument
	steps       []float64
	vertices    []kalman.Readout
}

// newBench takes some of the fit's sensors, and the indices of places: those added, and those to try.
func (p *planner) newBench(ctx context.Context, r *repeat, kept, added, trials []int) (*bench, error) {
	b := &bench{planner: p, repeat: r, columns: slices.Clone(kept), fixed: len(kept) + len(added)}
	rig := p.Rig
	rig.Sensors, rig.Noise, rig.Errors, rig.Responses, rig.Setting.MaxRank = nil, nil, nil, nil, r.maxRank
	for _, i := range kept {
		rig.Sensors, rig.Noise = append(rig.Sensors, p.Rig.Sensors[i]), append(rig.Noise, p.Rig.Noise[i])
	}
	for _, place := range slices.Concat(added, trials) {
		b.columns = append(b.columns, len(p.Rig.Sensors)+place)
		rig.Sensors = append(rig.Sensors, sensor.Sensor{Name: fmt.Sprint("new sensor ", len(rig.Sensors)), Probe: p.probeAt(r.places[place])})
		if rig.Noise = append(rig.Noise, p.Rig.Noise[p.like]); p.Noise > 0 {
			rig.Noise[len(rig.Noise)-1] = p.Noise
		}
	}
	rig.Errors = b.errors(kept)
	b.instruments, b.vertices = make([]*sensor.Instrument, 1+len(p.learned)), make([]kalman.Readout, 1+len(p.learned))
	for _, q := range p.learned {
		if b.steps = append(b.steps, nudge*q.Scale); q.Start+nudge*q.Scale > q.Max {
			b.steps[len(b.steps)-1] *= -1
		}
	}
	return b, cores.Each(len(b.instruments), func(i int) (err error) {
		moved := rig
		if i > 0 {
			moved.Setting.Params = maps.Clone(rig.Setting.Params)
			moved.Setting.Params[p.learned[i-1].Name] += b.steps[i-1]
		}
		if b.instruments[i], err = moved.Instrument(ctx, p.Domain); err == nil {
			b.vertices[i], err = b.instruments[i].System.Vertices()
		}
		return err
	})
}

// errors gives the kept sensors theirs, and each new one those of the sensor that it is like. The places to try share theirs, as only one is read at a time.
func (b *bench) errors(kept []int) (errors []sensor.Error) {
	add := func(e sensor.Error, sensors []int) {
		if e.Sensors = sensors; len(sensors) > 0 {
			errors = append(errors, e)
		}
	}
	all := count(len(b.columns))
	for _, e := range b.Rig.Errors {
		own := slices.DeleteFunc(count(len(kept)), func(i int) bool { return !slices.Contains(e.Sensors, kept[i]) })
		switch {
		case !slices.Contains(e.Sensors, b.like):
			add(e, own)
		case len(e.Sensors) > 1:
			add(e, append(own, all[len(kept):]...))
		default:
			add(e, own)
			for i := len(kept); i < b.fixed; i++ {
				add(e, []int{i})
			}
			add(e, all[b.fixed:])
		}
	}
	return errors
}

// outcome is what a layout would determine: the covariance of the learned parameters, and the field's standard deviation.
type outcome struct {
	cov     [][]float64
	fieldSD float64
}

// fieldRows is the number of times at which the field's doubt is taken.
const fieldRows = 32

// score filters what the layout reads, with the sensor at one of the places to try unless trial is negative.
func (b *bench) score(ctx context.Context, trial int, field bool) (outcome, error) {
	r, read := b.repeat, count(b.fixed)
	if trial >= 0 {
		read = append(read, b.fixed+trial)
	}
	var clip sensor.Clip
	for row, time := range r.times {
		clip.AddRow(time)
		for _, i := range read {
			clip.Add(i, r.readings.At(row, b.columns[i]), 1/r.weights.At(row, b.columns[i]))
		}
	}
	stride := (len(r.times) + fieldRows - 1) / fieldRows
	variances := dense.New((len(r.times)+stride-1)/stride, b.vertices[0].C.Rows)
	runs, fields := make([]kalman.Filtered, len(b.instruments)), dense.New(len(b.instruments), len(variances.Data))
	err := cores.Each(len(runs), func(i int) error {
		model, observer, err := pass(ctx, b.instruments[i], clip, r.fromStart)
		if err != nil {
			return err
		}
		if !field {
			runs[i], err = model.Filter(ctx, observer)
			return err
		}
		runs[i], err = model.Smooth(ctx, observer, kalman.Want{Cov: i == 0, Visit: func(s kalman.Smoothed) {
			if s.Row%stride != 0 {
				return
			}
			if b.vertices[i].Mean(fields.Row(i)[s.Row/stride*variances.Cols:][:variances.Cols], s.Mean); i == 0 {
				b.vertices[0].Variance(variances.Row(s.Row/stride), s.Cov, s.Scratch)
			}
		}})
		return err
	})
	if err != nil {
		return outcome{}, err
	}
	cov, err := dense.Inverse(b.information(runs))
	if err != nil {
		return outcome{}, err
	}
	// The field is in doubt both where the parameters are known, and through them.
	var o outcome
	for _, v := range variances.Data {
		o.fieldSD += v
	}
	for i := range b.learned {
		kernel.Axpy(-1, fields.Row(0), fields.Row(1+i))
	}
	for i := range b.learned {
		o.cov = append(o.cov, make([]float64, len(b.learned)))
		for j := range b.learned {
			o.cov[i][j] = cov.At(i, j) * b.steps[i] * b.steps[j]
			o.fieldSD += cov.At(i, j) * kernel.Dot(fields.Row(1+i), fields.Row(1+j))
		}
	}
	o.fieldSD = math.Sqrt(o.fieldSD / float64(len(variances.Data)))
	return o, nil
}

// information is Fisher's, in units of the steps, from how each parameter moves the innovations and their variances.
func (b *bench) information(runs []kalman.Filtered) dense.Matrix {
	base := runs[0]
	slopes := dense.New(len(b.learned), 2*len(base.Innovation))
	for i, moved := range runs[1:] {
		for k, variance := range base.Variance {
			slopes.Set(i, 2*k, (moved.Innovation[k]-base.Innovation[k])/math.Sqrt(variance))
			slopes.Set(i, 2*k+1, (moved.Variance[k]/variance-1)/math.Sqrt2)
		}
	}
	information := dense.New(len(b.learned), len(b.learned))
	for i, q := range b.learned {
		for j := range b.learned {
			information.Set(i, j, kernel.Dot(slopes.Row(i), slopes.Row(j)))
		}
		// Too few sensors may say nothing of a parameter. Ten times its size keeps the sums finite.
		sd := 10 * q.Scale
		if q.PriorSD > 0 {
			sd = q.PriorSD
		}
		information.Row(i)[i] += (b.steps[i] / sd) * (b.steps[i] / sd)
	}
	return information
}

// tryEach returns, for each place, how wide the goal would be left by one more sensor there: the field's standard
// deviation, or the geometric mean of the parameters'. It is infinite where the chosen sensors leave no room.
func (p *planner) tryEach(ctx context.Context, r *repeat, chosen []int) ([]float64, error) {
	b, err := p.newBench(ctx, r, p.kept, chosen, count(len(p.places)))
	if err != nil {
		return nil, err
	}
	spreads := slices.Repeat([]float64{math.Inf(1)}, len(p.places))
	return spreads, cores.Each(len(spreads), func(place int) error {
		if slices.ContainsFunc(chosen, func(other int) bool { return p.crowds(p.places[other], p.places[place]) }) {
			return nil
		}
		o, err := b.score(ctx, place, p.Goal == Field)
		if spreads[place] = o.fieldSD; p.Goal == Parameters {
			spreads[place] = 1
			for i, row := range o.cov {
				spreads[place] *= math.Pow(row[i], 0.5/float64(len(row)))
			}
		}
		return err
	})
}
