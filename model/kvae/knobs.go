package kvae

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// knob is one number of a Tuning that calibration may turn.
type knob struct {
	infer.Parameter
	set func(t *Tuning, value float64)
}

// turned returns t with the knobs at these values.
func turned(t Tuning, knobs []knob, values []float64) Tuning {
	t = t.clone()
	for i, k := range knobs {
		k.set(&t, values[i])
	}
	return t
}

// processUnit is the forcing that would move the field by its own size in one frame.
func (f *footage) processUnit() float64 {
	return math.Pow(f.step, 0.5-float64(f.Domain.Order()))
}

// leastProcess lets a field drift by a few thousandths of its size in a clip, so that no forecast claims to be exact.
func (f *footage) leastProcess() float64 {
	return [...]float64{1: 4e-4, 2: 3e-5}[f.Domain.Order()] * f.processUnit()
}

// firstTuning is loose enough for the filter to follow the encoder under any guess at the parameters.
func (f *footage) firstTuning() Tuning {
	t := Tuning{
		Params: map[string]float64{}, Scale: 1, Process: 0.03 * f.processUnit(), Observation: 0.1, Gauge: 0.05,
		Jolt: 0.03 * math.Pow(f.step, -1.5), Length: f.Domain.DefaultLength(), Start: broadStart(f.Domain.DefaultLength()),
	}
	for _, u := range observe.Parameters(f.Domain) {
		t.Params[u.Name] = u.Start
	}
	if f.starts != nil {
		t.Scale, t.Offset, t.Start.Length = f.starts.size, f.starts.level, f.startLength(f.starts.sample(Openings))
	}
	return t
}

// parameterKnobs are the parameters in learn.
func (f *footage) parameterKnobs(t Tuning) (knobs []knob) {
	for _, u := range observe.Parameters(f.Domain) {
		// The first guess stays the unit, lest an estimate near zero shrink the search to nothing.
		u.Scale, u.Start = math.Abs(u.Start), t.Params[u.Name]
		knobs = append(knobs, knob{u, func(t *Tuning, v float64) { t.Params[u.Name] = v }})
	}
	return knobs
}

func noiseKnob(name string, start, least, most float64, set func(*Tuning, float64)) knob {
	return knob{infer.Parameter{Name: name, Start: start, Min: least, Max: most, Log: true, Noise: true}, set}
}

// noiseKnobs are the noise levels that the physics leaves open.
func (f *footage) noiseKnobs(t Tuning) (knobs []knob) {
	given := f.Domain.Physics.Noise
	if given.Process == nil {
		knobs = append(knobs, noiseKnob("process", t.Process, f.leastProcess(), 10*f.processUnit(), func(t *Tuning, v float64) { t.Process = v }))
	}
	if given.Length == nil && f.Domain.Mesh != nil && (given.Process == nil || *given.Process > 0) {
		knobs = append(knobs, noiseKnob("length", t.Length, f.siteSpacing()/2, f.Domain.Extent()/3, func(t *Tuning, v float64) { t.Length = v }))
	}
	if given.Observation == nil {
		knobs = append(knobs, noiseKnob("observation", t.Observation, 1e-3, 10, func(t *Tuning, v float64) { t.Observation = v }))
	}
	if len(f.Domain.Drivers) > 0 {
		unit := math.Pow(f.step, -1.5)
		knobs = append(knobs, noiseKnob("jolt", t.Jolt, 1e-6*unit, 10*unit, func(t *Tuning, v float64) { t.Jolt = v }))
	}
	return append(knobs, f.gaugeKnobs(t)...)
}

// startKnobs fit the belief about the first states to these clips. Left wrong, it would bias the parameters:
// a known state would pass the encoder's lasting errors on to them, and a broad one would favour fast decay.
func (f *footage) startKnobs(t Tuning) []knob {
	if f.starts != nil {
		return []knob{noiseKnob("start error", t.Start.Error, 0.005, 2, func(t *Tuning, v float64) { t.Start.Error = v })}
	}
	if len(t.Params) == 0 || f.Domain.Mesh == nil {
		return nil
	}
	return []knob{
		noiseKnob("start spread", t.Start.Spread, 0.1, 10, func(t *Tuning, v float64) { t.Start.Spread = v }),
		noiseKnob("start length", t.Start.Length, f.siteSpacing()/2, f.Domain.Extent()/2, func(t *Tuning, v float64) { t.Start.Length = v }),
	}
}

// gaugeKnobs is the sensors' noise. Its floor keeps a few readings from being fitted exactly.
func (f *footage) gaugeKnobs(t Tuning) []knob {
	if f.gauges.sensors() == 0 {
		return nil
	}
	return []knob{noiseKnob("gauge", t.Gauge, 0.01, 10, func(t *Tuning, v float64) { t.Gauge = v })}
}

func (f *footage) siteSpacing() float64 {
	return f.Domain.Extent() / math.Pow(float64(f.sites.count), 1/float64(f.Domain.Mesh.Dim))
}

// startLength is a correlation length short enough for every field among these values at the sites, a row for each.
func (f *footage) startLength(values kalman.Matrix) float64 {
	if f.Domain.Mesh == nil {
		return 1
	}
	// Neighbours' products leave out the encoder's own noise: under a squared-exponential
	// kernel, those two sites apart are smaller than those one apart by exp(−3 spacing² / 2 length²).
	values = values.Clone()
	level := 0.0
	for _, mean := range centre(values.Clone()) {
		level += mean / float64(values.Cols)
	}
	var near, far float64
	for row := range values.Rows {
		v := values.Row(row)
		for i := 2; i < len(v); i++ {
			if f.sites.centres[i][1] == f.sites.centres[i-2][1] && !math.IsNaN(v[i]+v[i-1]+v[i-2]) {
				near += (v[i-1] - level) * (v[i] + v[i-2] - 2*level) / 2
				far += (v[i] - level) * (v[i-2] - level)
			}
		}
	}
	length := f.siteSpacing()
	if far > 0 && near > far {
		length *= 0.6 * math.Sqrt(1.5/math.Log(near/far))
	} else if far > 0 {
		length = math.Inf(1)
	}
	return min(max(length, 0.7*f.siteSpacing()), 1*f.Domain.DefaultLength())
}
