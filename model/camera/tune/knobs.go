package tune

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// knob is one number of a Tuning that a search may turn.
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
func (p *Problem) processUnit() float64 {
	return math.Pow(p.Step, 0.5-float64(p.Domain.Order()))
}

// LeastProcess lets a field drift by a few thousandths of its size in a clip, so that no forecast claims to be exact.
func (p *Problem) LeastProcess() float64 {
	return [...]float64{1: 4e-4, 2: 3e-5}[p.Domain.Order()] * p.processUnit()
}

// First is loose enough for the filter to follow the readings under any guess at the parameters.
func (p *Problem) First() Tuning {
	t := Tuning{
		Params: map[string]float64{}, Scale: 1, Process: 0.03 * p.processUnit(), Observation: 0.1,
		Jolt: 0.03 * math.Pow(p.Step, -1.5), Length: p.Domain.DefaultLength(), Start: BroadStart(p.Domain.DefaultLength()),
	}
	for _, u := range observe.Parameters(p.Domain) {
		t.Params[u.Name] = u.Start
	}
	if p.Starts != nil {
		t.Scale, t.Offset, t.Start.Length = p.Starts.Size, p.Starts.Level, p.StartLength([]Record{{Readings: p.Starts.sample()}})
	}
	return t
}

// Open reports whether there is anything to fit.
func (p *Problem) Open() bool { return len(p.knobs(p.First())) > 0 }

func (p *Problem) knobs(from Tuning) []knob {
	knobs := slices.Concat(p.parameterKnobs(from), p.scaleKnobs(from), p.noiseKnobs(from))
	if len(knobs) == 0 {
		return nil
	}
	return append(knobs, p.startKnobs(from)...)
}

func (p *Problem) parameterKnobs(t Tuning) (knobs []knob) {
	for _, u := range observe.Parameters(p.Domain) {
		// The first guess stays the unit, lest an estimate near zero shrink the search to nothing.
		u.Scale, u.Start = math.Abs(u.Start), t.Params[u.Name]
		knobs = append(knobs, knob{u, func(t *Tuning, v float64) { t.Params[u.Name] = v }})
	}
	return knobs
}

// noiseKnob's name has a space, which a parameter's cannot.
func noiseKnob(name string, start, least, most float64, set func(*Tuning, float64)) knob {
	return knob{infer.Parameter{Name: "the " + name, Start: start, Min: least, Max: most, Log: true, Noise: true}, set}
}

// noiseKnobs are the noise levels that the physics leaves open.
func (p *Problem) noiseKnobs(t Tuning) (knobs []knob) {
	given := p.Domain.Physics.Noise
	if given.Process == nil {
		knobs = append(knobs, noiseKnob("process", t.Process, p.LeastProcess(), 10*p.processUnit(), func(t *Tuning, v float64) { t.Process = v }))
	}
	if given.Length == nil && p.Domain.Mesh != nil && (given.Process == nil || *given.Process > 0) {
		knobs = append(knobs, noiseKnob("length", t.Length, p.spacing()/2, p.Domain.Extent()/3, func(t *Tuning, v float64) { t.Length = v }))
	}
	if given.Observation == nil {
		knobs = append(knobs, noiseKnob("observation", t.Observation, 1e-3, 10, func(t *Tuning, v float64) { t.Observation = v }))
	}
	if len(p.Domain.Drivers)+len(p.Domain.Edges) > 0 {
		unit := math.Pow(p.Step, -1.5)
		knobs = append(knobs, noiseKnob("jolt", t.Jolt, 1e-6*unit, 10*unit, func(t *Tuning, v float64) { t.Jolt = v }))
	}
	return knobs
}

// startKnobs fit the belief about the first states to these clips. Left wrong, it would bias the parameters:
// a known state would pass the readings' lasting errors on to them, and a broad one would favour fast decay.
func (p *Problem) startKnobs(t Tuning) []knob {
	if p.Starts != nil {
		return []knob{noiseKnob("start error", t.Start.Error, 0.005, 2, func(t *Tuning, v float64) { t.Start.Error = v })}
	}
	if len(t.Params) == 0 || p.Domain.Mesh == nil {
		return nil
	}
	return []knob{
		noiseKnob("start spread", t.Start.Spread, 0.1, 10, func(t *Tuning, v float64) { t.Start.Spread = v }),
		noiseKnob("start length", t.Start.Length, p.spacing()/2, p.Domain.Extent()/2, func(t *Tuning, v float64) { t.Start.Length = v }),
	}
}

func (p *Problem) spacing() float64 {
	return p.Domain.Extent() / math.Pow(float64(len(p.Sites)), 1/float64(p.Domain.Mesh.Dim))
}

// StartLength is a correlation length short enough for every field in the records.
func (p *Problem) StartLength(records []Record) float64 {
	if p.Domain.Mesh == nil {
		return 1
	}
	// Neighbours' products leave out the readings' own noise: under a squared-exponential
	// kernel, those two sites apart are smaller than those one apart by exp(−3 spacing² / 2 length²).
	level, _ := Moments(records)
	var near, far float64
	for _, r := range records {
		for row := range r.Readings.Rows {
			v := r.Readings.Row(row)
			for i := 2; i < len(v); i++ {
				if p.Sites[i].At[1] == p.Sites[i-2].At[1] && !math.IsNaN(v[i]+v[i-1]+v[i-2]) {
					near += (v[i-1] - level) * (v[i] + v[i-2] - 2*level) / 2
					far += (v[i] - level) * (v[i-2] - level)
				}
			}
		}
	}
	length := p.spacing()
	if far > 0 && near > far {
		length *= 0.6 * math.Sqrt(1.5/math.Log(near/far))
	} else if far > 0 {
		length = math.Inf(1)
	}
	return min(max(length, 0.7*p.spacing()), p.Domain.DefaultLength())
}

// Moments returns the mean and the standard deviation of all the records' readings, which are NaN if there are none.
func Moments(records []Record) (mean, sd float64) {
	var count, scatter float64
	for _, r := range records {
		for row := range r.Readings.Rows {
			for _, v := range r.Readings.Row(row) {
				if off := v - mean; !math.IsNaN(v) {
					count++
					mean += off / count
					scatter += off * (v - mean)
				}
			}
		}
	}
	return mean * count / count, math.Sqrt(scatter / count)
}
