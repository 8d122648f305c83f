package kvae

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// ScaleSource says what fixes the field's scale and sign, which a video alone cannot.
type ScaleSource string

// The sources of the field's scale.
const (
	// FromInitial is the clips' measured first states.
	FromInitial ScaleSource = "initial"
	// FromSensors is readings taken alongside the video.
	FromSensors ScaleSource = "sensors"
	// FromEquation is an equation that is nonlinear, or has sources or boundary values, so that only one scale fits it.
	FromEquation ScaleSource = "equation"
	// Arbitrary means that nothing does: the field is given with a standard deviation of about 1.
	Arbitrary ScaleSource = "arbitrary"
)

// scaleSource is what could fix the scale, before calibration has shown whether it does.
func (f *footage) scaleSource() ScaleSource {
	switch {
	case f.starts != nil:
		return FromInitial
	case f.dynamics != Physics:
		return Arbitrary
	case f.gauges.sensors() > 0:
		return FromSensors
	case len(f.gauges.points) > 0:
		return FromInitial
	case !f.Domain.Linear() || len(f.heldValues()) > 1:
		return FromEquation
	}
	operators, err := f.Domain.Problem.Assemble(nil)
	if err == nil && floats.Norm(operators.B, 1) > 0 {
		return FromEquation
	}
	return Arbitrary
}

// heldValues lists the different values at which boundaries hold the field, in order.
func (f *footage) heldValues() (values []float64) {
	for _, held := range f.Domain.Problem.Held {
		if held.Sensor == "" {
			values = append(values, held.Value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// The knobs' names are not ones that a parameter could have.
const (
	gainKnob   = "the scale"
	offsetKnob = "the offset"
)

// scaleKnobs are the field's offset and, where something could fix it, its scale. Known first states fix both.
func (f *footage) scaleKnobs(from Tuning) []knob {
	if f.starts != nil {
		return nil
	}
	// The prior keeps the offset in place where the equation is blind to it.
	knobs := []knob{{infer.Parameter{Name: offsetKnob, Scale: 1, Noise: true, PriorSD: 30}, func(t *Tuning, v float64) {
		t.Offset = from.Offset + v*math.Abs(from.Scale)
	}}}
	if f.scaleSource() == Arbitrary {
		return knobs
	}
	return append(knobs, knob{infer.Parameter{Name: gainKnob, Start: 1, Log: true}, func(t *Tuning, v float64) { t.Scale = from.Scale * v }})
}

// guessScales returns the tunings from which to seek the scale and offset: one where the gauges show the sign, and else one for each sign.
func (f *footage) guessScales(t Tuning, records []record) []Tuning {
	if f.starts != nil {
		return []Tuning{t}
	}
	encoded, read := f.gaugePairs(records)
	if len(read) >= 3 && math.Abs(stat.Correlation(encoded, read, nil)) > 0.5 {
		t.Offset, t.Scale = stat.LinearRegression(encoded, read, nil, false)
		return []Tuning{t}
	}
	if known := slices.Concat(read, f.heldValues()); len(known) > 0 {
		t.Offset = stat.Mean(known, nil)
		if reach := floats.Max(known) - floats.Min(known); reach > 0 && f.scaleSource() != Arbitrary {
			t.Scale = reach / 2
		}
	}
	if f.scaleSource() == Arbitrary {
		return []Tuning{t}
	}
	flipped := t
	flipped.Scale = -t.Scale
	return []Tuning{t, flipped}
}

// gaugePairs matches each reading of the field's value with the encoder's at the same place, if a frame was taken at about that time.
func (f *footage) gaugePairs(records []record) (encoded, read []float64) {
	for g, probe := range f.gauges.probes {
		if probe.Quantity != "" && probe.Quantity != statfem.Value {
			continue
		}
		weights := f.sites.weightsAt(probe)
		for _, r := range records {
			for row, frame := 0, 0; row < r.readings.Rows && r.frames > 0; row++ {
				apart := func(frame int) float64 { return math.Abs(r.times[r.frameRow(frame)] - r.times[row]) }
				for frame+1 < r.frames && apart(frame+1) < apart(frame) {
					frame++
				}
				var value float64
				for site, weight := range weights {
					if weight != 0 {
						value += weight * r.readings.At(r.frameRow(frame), site)
					}
				}
				if v := r.readings.At(row, f.sites.count+g); !math.IsNaN(v+value) && apart(frame) <= f.step {
					encoded, read = append(encoded, value), append(read, v)
				}
			}
		}
	}
	return encoded, read
}

// warp estimates how far the encoder's reading is bent from the field, in the encoder's units. A gauge's noise
// and a bend both keep its readings off a straight line, but only the bend is a function of the reading.
func (f *footage) warp(records []record, t Tuning) float64 {
	const fewest = 12
	encoded, misses := f.gaugePairs(records)
	if len(misses) == 0 {
		return 0
	}
	for i, z := range encoded {
		misses[i] = (misses[i]-t.Offset)/t.Scale - z
	}
	// What the trend explains by luck is left in: it is how uncertain the bend remains.
	if len(misses) >= fewest {
		misses = cubicTrend(encoded, misses)
	}
	return floats.Norm(misses, 2) / math.Sqrt(float64(len(misses)))
}

// calibrateScales calibrates from each guess at the scale, and keeps the likeliest.
func (f *footage) calibrateScales(ctx context.Context, t Tuning, records []record, knobs func(Tuning) []knob, e effort) (best *calibration, err error) {
	for _, guess := range f.guessScales(t, records) {
		found, failure := f.calibrate(ctx, guess, knobs(guess), records, e)
		if failure != nil {
			err = failure
		} else if best == nil || found.fit.LogLikelihood() > best.fit.LogLikelihood() {
			best = found
		}
	}
	if best == nil {
		return nil, err
	}
	return best, ctx.Err()
}

// scaleFound is the source of the scale, or Arbitrary if the calibration sought it and found it open.
func (f *footage) scaleFound(c *calibration) ScaleSource {
	if i := slices.IndexFunc(c.knobs, func(k knob) bool { return k.Name == gainKnob }); i >= 0 && !c.fit.Estimates()[i].Determined {
		return Arbitrary
	}
	return f.scaleSource()
}
