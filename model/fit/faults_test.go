package fit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

func findings(r Report) string { return fmt.Sprintf("%q %+v", r.Notes, r.SetAside) }

// Each record needs one of the fit's mechanisms to be determined this sharply, and must name its fault.
func TestBrokenRecordsGiveTheTruthAndNameTheirFault(t *testing.T) {
	var c score
	for _, record := range []struct {
		name   string
		seed   uint64
		widest float64 // the interval of its first parameter, over the truth
		words  string
	}{
		{"slab/none", 0, 0.012, "[] []"},
		{"slab/gains", 2, 0.04, "gains"},
		{"slab/curved", 3, 0.02, "curved response"},
		{"slab/falls off", 4, 0.025, "come loose"},
		{"slab/shared noise", 6, 0.025, "shared noise"},
		{"slab/sticks", 10, 0.015, "stuck"},
		{"slab/spikes+codes", 11, 0.025, "overload"},
		{"slab/misplaced+hum", 13, 0.12, "positions"},
		{"slab/touched", 0, 0.012, "Sensor:S2"}, // the first fit collapses, and must be left once the fault is set aside
		{"slab/drift+touched", 0, 0.12, "drift"},
		{"slab/misplaced+drift", 93, 0.2, `"] []`}, // its driver looks loose until the drift is allowed for
		{"slab/knocked", 0, 0.012, `jump of sensor \"S3\" at t = 23.25`},
		{"patch/knocked", 5, 0.012, "jump of sensor"},    // the second half, fitted afresh, begins after the jump
		{"patch/drift", 1, 0.15, "drift"},                // the first fit hardly spreads at all
		{"patch/drift+low guess", 300, 0.15, "drift"},    // a fresh fit must not return to the guess
		{"rod/none", 1, 0.04, "[] []"},                   // with no forcing, the search from the guess stops at a low peak
		{"plunge/none", 11, 0.05, `t = 30; t = 31"] []`}, // a driver further out would see a gentler step
		{"channel/falls off", 8, 0.01, "come loose"},     // in the first fit the waves hardly travel
		{"swing/held", 2, 0.015, "a hold"},
		{"swing/held+second mode", 2, 0.015, `"] []`}, // the release is no spike
		{"swing/curved+hum", 1, 0.015, "a tone"},
		{"swing/pulled+second mode", 19, 0.02, "another mode"},
		{"swing/struck", 3, 0.025, "a strike"},
		{"swing/clips", 7, 0.015, "clipped"},
	} {
		if testing.Short() && record.name != "slab/none" && record.name != "swing/held" {
			continue
		}
		t.Run(record.name, func(t *testing.T) {
			s := broken(record.name, record.seed)
			report, before := s.fit(t).Report, c
			words, name := c.add(s, report), "diffusivity"
			if strings.HasPrefix(record.name, "swing") {
				name = "damping"
			} else if strings.HasPrefix(record.name, "channel") {
				name = "speed"
			}
			e := report.Parameters[name]
			if c.wrong > before.wrong || c.determined-before.determined < float64(len(s.truth)) || e.Upper-e.Lower > record.widest*s.truth[name] || !strings.Contains(findings(report), record.words) {
				t.Errorf("%s with %s", words, findings(report))
			}
		})
	}
	if c.count > 10 && c.covered < 0.7*c.count {
		t.Errorf("%g of %g intervals hold the truth", c.covered, c.count)
	}
}

func TestASensorsJumpOutlastsAFreshStartOfTheField(t *testing.T) {
	in := broken("slab/knocked", 0).fit(t).Instrument
	before := in.System.PriorAt(0, nil, nil).Clone()
	state := slices.IndexFunc(in.Rig.Errors, func(e sensor.Error) bool { return e.Kind == sensor.Jump })
	before.Mean[state] = 0.6
	if got := in.Afresh(before, 100, 1).Mean[state]; got != 0.6 {
		t.Errorf("the jump is now %g", got)
	}
}

func TestHealthyFlatSensorStays(t *testing.T) {
	// The far end is in a bath, and its sensor never changes its last digit.
	s := broken("slab/none", 1)
	s.exact = func(t, x float64) float64 { return 20 + math.Sin(math.Pi*x)*math.Exp(-0.005*math.Pi*math.Pi*t) }
	s.read(0.25, 0.5, 0.75, 1)
	s.Readings.Slice(0, len(s.Times), 3, 4).Fill(20)
	result := assimilated(t, s.table, sensor.Model{}, `"pde": "heat", "params": {"diffusivity": 0.01}, "learn": ["diffusivity"],
		"mesh": {"interval": [0, 1], "elements": 12}, "boundary": {"left": {"value": 20}, "right": {"value": 20}}`)
	if wantNear(t, result, "diffusivity", 0.005, 0.03); len(result.Report.SetAside) > 0 {
		t.Errorf("set aside: %+v", result.Report.SetAside)
	}
}

func TestSteadyGradientOpensAnEdgeAndStaysInTheField(t *testing.T) {
	s := broken("slab/none", 2)
	s.edit(func(_, sensor int, v float64) float64 { return v - 8*s.Sensors[sensor].At[0] })
	result := s.fit(t)
	wantNear(t, result, "diffusivity", s.truth["diffusivity"], 0.03)
	if got, want := result.Field.Mean.At(100, 8), s.exact(s.Times[100], 0.5)-4; math.Abs(got-want) > 0.1 || result.Report.Edges["right"] != observe.Unknown {
		t.Errorf("the middle is at %g, want %g; the edges are %v, with %s", got, want, result.Report.Edges, findings(result.Report))
	}
}

func TestAliasesAreATieOnlyWithinTheUsersBounds(t *testing.T) {
	record := readField(1, []fem.Point{{}}, evenTimes(200, 0.1), 0.02, func(row int, _ fem.Point) float64 { return math.Cos(2 * math.Pi * 0.13 * float64(row)) })
	const physics = `"pde": "oscillator", "params": {"frequency": 19}, "learn": ["frequency"]%s`
	wantNear(t, assimilated(t, record, sensor.Model{}, physics, ""), "frequency", 1.3, 1e-3)
	wantNear(t, assimilated(t, record, sensor.Model{}, physics, `, "bounds": {"frequency": [16, 20]}`), "frequency", 18.7, 1e-3)
	if e := assimilated(t, record, sensor.Model{}, physics, `, "bounds": {"frequency": [16, 24]}`).Report.Parameters["frequency"]; e.Determined || e.Lower > 18.7 || e.Upper < 21.29 {
		t.Errorf("18.7 and 21.3 read alike, got %+v", e)
	}
}

func TestAliasNeverWinsByAMisfit(t *testing.T) {
	// The swing's phase and size wander apart, which is more like the forcing of a fast oscillator than of a slow one.
	s := broken("swing/none", 5)
	phase, size := s.wander(300), s.wander(300)
	s.edit(func(row, _ int, _ float64) float64 {
		return (1 + 0.1*size[row]) * math.Cos(2*math.Pi*4*s.Times[row]+0.2*phase[row])
	})
	result := assimilated(t, s.table, sensor.Model{}, `"pde": "oscillator", "params": {"frequency": 10}, "learn": ["frequency"]`)
	if e := result.Report.Parameters["frequency"]; math.Abs(e.Estimate/4-1) > 0.02 {
		t.Errorf("got %+v, want 4", e)
	}
}

func TestWholePeriodSlipIsATie(t *testing.T) {
	times := evenTimes(120, 0.1)
	record := readField(2, []fem.Point{{0}, {1}}, times, 0.01, func(row int, at fem.Point) float64 { return math.Sin(2 * math.Pi * (times[row] - at[0]/0.8) / 2) })
	e := assimilated(t, record, sensor.Model{}, `"pde": "wave", "params": {"speed": 0.3}, "learn": ["speed"], "bounds": {"speed": [0.25, 1]},
		"mesh": {"interval": [0, 1], "elements": 14}, "boundary": {"left": {"sensor": "S0"}, "right": {"open": true}}`).Report.Parameters["speed"]
	if e.Determined || math.Abs(e.Estimate/0.8-1) > 0.03 {
		t.Errorf("delays of 1.25 and 3.25 read alike, and the shorter comes first; got %+v", e)
	}
}

func TestNoiseAloneDeterminesNoFrequency(t *testing.T) {
	record := readField(3, []fem.Point{{}}, evenTimes(300, 0.05), 1, func(int, fem.Point) float64 { return 7 })
	if e := assimilated(t, record, sensor.Model{}, `"pde": "oscillator", "params": {"frequency": 2}, "learn": ["frequency"]`).Report.Parameters["frequency"]; e.Determined {
		t.Errorf("got %+v", e)
	}
}

func TestLongTableWithANewPlaceInEveryReading(t *testing.T) {
	var model sensor.Model
	var clip sensor.Clip
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 12 {
		clip.AddRow(0.5 * float64(row))
		for range 100 { // more than the filter takes at once
			x := random.Float64()
			clip.Add(len(model.Sensors), math.Sin(math.Pi*x)*math.Exp(-0.03*math.Pi*math.Pi*clip.Times[row])+0.02*random.NormFloat64(), 1)
			model.Sensors = append(model.Sensors, sensor.Sensor{Name: fmt.Sprint(x), Probe: statfem.Probe{At: fem.Point{x}}})
		}
	}
	model.Clips = []sensor.Clip{clip}
	result := testbed.Must(Assimilate(t.Context(), parseDomain(t, stirredPhysics, 0.1, 1.0, 16, learnDiffusivity), model, []float64{7}))(t)
	wantNear(t, result, "diffusivity", 0.03, 0.03)
	inside := 0
	for r := range result.Readings() {
		if math.Abs(r.Value-r.Mean) < 1.645*r.SD {
			inside++
		}
	}
	if got, want := result.Field.Mean.At(12, 8), math.Exp(-0.03*math.Pi*math.Pi*7); math.Abs(got-want) > 0.01 || result.Sensors.Mean.Rows > 0 || inside < 1030 || inside > 1130 {
		t.Errorf("the forecast is %g, want %g; %d of 1200 readings are in their band", got, want, inside)
	}
}

func TestClipsOfSitesShareAParameterAndWeighTheirReadings(t *testing.T) {
	model, random := sensor.Model{Clips: make([]sensor.Clip, 3)}, rand.New(rand.NewPCG(1, 3))
	for i := range 20 {
		model.Sensors = append(model.Sensors, sensor.Sensor{Probe: statfem.Probe{At: fem.Point{(float64(i) + 0.5) / 20}}, Site: true})
	}
	for i := range model.Clips {
		k := math.Pi * float64(1+i%2)
		for _, time := range evenTimes(12, 0.2) {
			model.Clips[i].AddRow(time)
			for site, s := range model.Sensors {
				spread := []float64{1, 30}[random.IntN(2)]
				model.Clips[i].Add(site, math.Sin(k*s.At[0])*math.Exp(-0.03*k*k*time)+0.01*spread*random.NormFloat64(), spread*spread)
			}
		}
	}
	report := testbed.Must(Run(t.Context(), parseDomain(t, stirredPhysics, 0.1, 1.0, 20, learnDiffusivity), model))(t).Report
	e := report.Parameters["diffusivity"]
	if !e.Determined || math.Abs(e.Estimate/0.03-1) > 0.03 || e.Upper-e.Lower > 0.002 || len(report.SetAside) > 0 || !slices.ContainsFunc(report.Checks, func(c infer.Check) bool { return c.Name == "pixels" }) {
		t.Errorf("got %+v", report)
	}
}
