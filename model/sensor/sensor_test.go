package sensor

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

func domainOf(t *testing.T, text string) *statfem.Domain {
	var physics statfem.Physics
	if err := json.Unmarshal([]byte(text), &physics); err != nil {
		t.Fatal(err)
	}
	return testbed.Must(statfem.NewDomain(physics, nil))(t)
}

func TestGainfulEqualsBruteForce(t *testing.T) {
	const count, price = 10, 1.2
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		scores, best, got := make([]float64, count), 0.0, 0.0
		for i := range scores {
			scores[i] = 2 * random.NormFloat64()
		}
		for chosen := range 1 << count {
			total := 0.0
			for i, score := range scores {
				total += float64(chosen>>i&1) * (score - price*float64(^(chosen<<1)>>i&1))
			}
			best = max(best, total)
		}
		for _, found := range gainful(scores, price) {
			got -= price
			for _, score := range scores[found.first:found.end] {
				got += score
			}
		}
		if math.Abs(got-best) > 1e-12 {
			t.Fatalf("of %v it gains %g, and %g is possible", scores, got, best)
		}
	}
}

func TestResponseUndoesAnExponential(t *testing.T) {
	// With a log slope of s between -1 and 1, the field is exp(reading), scaled to keep the ends.
	c := newCurve(Response{Low: -1, High: 1, Bend: [4]float64{1}})
	for _, reading := range []float64{-1, -0.37, 0.5, 1} {
		value, stretch := c.straighten(reading)
		back, slope := c.bend(value)
		if want := -1 + (math.Exp(reading)-math.Exp(-1))/math.Sinh(1); math.Abs(value-want) > 1e-5 || math.Abs(back-reading) > 1e-6 || math.Abs(slope*stretch-1) > 1e-4 {
			t.Errorf("%g becomes %g, want %g, and comes back as %g", reading, value, want, back)
		}
	}
}

func TestErrorsHaveTheirStatedCovariance(t *testing.T) {
	d := domainOf(t, `{"pde": "oscillator", "params": {"frequency": 1}}`)
	rig := Rig{Sensors: []Sensor{{}}, Noise: []float64{0.1}, Errors: []Error{
		{Kind: Drift, Sensors: []int{0}, SD: 0.7, Decay: 0.4}, {Kind: Tone, Sensors: []int{0}, SD: 0.5, Decay: 0.2, Frequency: 0.3, Wander: 0.5 * math.Sqrt(0.4)},
	}}
	const gap, first, second = 1.3, 0.6, -0.2
	space := testbed.Must(rig.StateSpace(t.Context(), d, NewClip([]float64{0, gap}, kalman.Matrix{Rows: 2, Cols: 1, Stride: 1, Data: []float64{first, second}}, kalman.Matrix{}), nil))(t)
	filtered := testbed.Must(space.Model.Filter(t.Context(), space.Observer))(t)
	variance, covariance := 0.49+0.25+0.01, 0.49*math.Exp(-0.4*gap)+0.25*math.Exp(-0.2*gap)*math.Cos(2*math.Pi*0.3*gap)
	if miss, spread := second-covariance/variance*first, variance-covariance*covariance/variance; math.Abs(filtered.Innovation[1]-miss) > 1e-6 || math.Abs(filtered.Variance[1]-spread) > 1e-6 {
		t.Errorf("the second reading is missed by %g with variance %g, want %g and %g", filtered.Innovation[1], filtered.Variance[1], miss, spread)
	}
}

func TestLeadingModesOfALargeMeshGiveItsLikelihood(t *testing.T) {
	d := domainOf(t, `{"pde": "heat", "params": {"diffusivity": 0.07, "source": "sin(pi*x)"}, "mesh": {"interval": [0, 1], "elements": 820},
		"boundary": {"left": {"value": 0.2}, "right": {"sensor": "B"}}}`)
	var clip Clip
	for row := range 8 {
		clip.AddRow(0.1 * float64(row))
		clip.Add(0, 0.2+0.1*float64(row), 1)
		clip.Add(1, 0.3*math.Sin(float64(row)), 1)
	}
	model := Model{Sensors: []Sensor{{Name: "A", Probe: statfem.Probe{At: fem.Point{0.4}}}, {Name: "B", Probe: statfem.Probe{At: fem.Point{1}}}}, Clips: []Clip{clip}}
	f, h, err := model.prepare(d)
	if err != nil {
		t.Fatal(err)
	}
	views, guess := f.record.views(f.record.times), f.guess(h)
	if nodal, modal := f.try(t.Context(), guess, stage{views: views}), f.try(t.Context(), guess, stage{views: views, maxRank: 40}); !f.onNodes() || !(math.Abs(modal-nodal) < 0.1) {
		t.Errorf("the modes give %g, and the mesh %g", modal, nodal)
	}
}

func TestLeftOutSensorsShowAFalseField(t *testing.T) {
	// A viscous shock that travels at speed 1/2, on a mesh whose left end is held at the right level or a wrong one.
	model, random := Model{Clips: make([]Clip, 1)}, rand.New(rand.NewPCG(13, 7))
	for _, x := range []float64{0.3, 0.45, 0.6, 0.75} {
		model.Sensors = append(model.Sensors, Sensor{Probe: statfem.Probe{At: fem.Point{x}}})
	}
	for row := range 24 {
		model.Clips[0].AddRow(0.06 * float64(row))
		for i, s := range model.Sensors {
			model.Clips[0].Add(i, (1-math.Tanh((s.At[0]-0.2-0.03*float64(row))/0.08))/2+0.01*random.NormFloat64(), 1)
		}
	}
	for level, lost := range map[string]bool{"1": false, "3": true} {
		f, h, err := model.prepare(domainOf(t, `{"pde": "burgers", "params": {"viscosity": 0.02}, "mesh": {"interval": [0, 1], "elements": 24},
			"boundary": {"left": {"value": `+level+`}, "right": {"value": 0}}, "noise": {"process": 0.02, "length": 0.1, "observation": 0.01}}`))
		if err != nil {
			t.Fatal(err)
		}
		if f.overview.views = f.record.views(f.record.times); f.missesBetweenSensors(t.Context(), f.guess(h)) != lost {
			t.Errorf("with the end at %s, lost should be %v", level, lost)
		}
	}
}

func TestScreenSuspectsFaultsAndSparesACoarseSensor(t *testing.T) {
	model := Model{Sensors: make([]Sensor, 2), Clips: make([]Clip, 1)}
	faults := map[int]float64{0: 85, 40: 9.9e37, 70: -999, 71: -999, 72: -999, 73: -999, 74: -999, 75: -999, 76: -999}
	for row := range 200 {
		value := math.Round(8*math.Sin(float64(row)/9)) / 4
		model.Clips[0].AddRow(float64(row))
		model.Clips[0].Add(0, value, 1)
		model.Clips[0].Add(1, cmp.Or(faults[row], value), 1)
	}
	_, h, err := model.prepare(domainOf(t, `{"pde": "oscillator", "params": {"frequency": 1}}`))
	for k, why := range h.doubts {
		if faulty := k%2 == 1 && faults[k/2] != 0; faulty != (why != believed) {
			t.Errorf("row %d of sensor %d has doubt %d", k/2, k%2, why)
		}
	}
	if err != nil || !slices.Contains(h.doubts, absurd) {
		t.Errorf("got %v", err)
	}
}
