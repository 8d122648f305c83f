package fit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// table is some sensors' readings, with NaN where one is missing.
type table struct {
	Sensors  []sensor.Sensor
	Times    []float64
	Readings kalman.Matrix
}

func (r table) model(options sensor.Model) sensor.Model {
	options.Sensors, options.Clips = r.Sensors, []sensor.Clip{sensor.NewClip(r.Times, r.Readings, kalman.Matrix{})}
	return options
}

func parseDomain(t testing.TB, format string, args ...any) *statfem.Domain {
	t.Helper()
	var physics statfem.Physics
	if err := json.Unmarshal(fmt.Appendf(nil, "{"+format+"}", args...), &physics); err != nil {
		t.Fatal(err)
	}
	return testbed.Must(statfem.NewDomain(physics, nil))(t)
}

func evenTimes(rows int, gap float64) []float64 {
	return floats.Span(make([]float64, rows), 0, gap*float64(rows-1))
}

// readField returns the record of sensors S0, S1, … that read a field, with noise, at these times.
func readField(seed uint64, places []fem.Point, times []float64, noise float64, field func(row int, at fem.Point) float64) table {
	random := rand.New(rand.NewPCG(seed, 7))
	record := table{Times: times, Readings: kalman.NewMatrix(len(times), len(places))}
	for i, at := range places {
		record.Sensors = append(record.Sensors, sensor.Sensor{Name: fmt.Sprint("S", i), Probe: statfem.Probe{At: at}})
		for row := range times {
			record.Readings.Set(row, i, field(row, at)+noise*random.NormFloat64())
		}
	}
	return record
}

const (
	stirredDiffusivity = 0.07
	stirredNoise       = 0.03
	stirredPhysics     = `"pde": "heat", "params": {"diffusivity": %g}, "mesh": {"interval": [0, %g], "elements": %d},
		"boundary": {"left": {"value": 0}, "right": {"value": 0}}%s`
	learnDiffusivity = `, "learn": ["diffusivity"]`
	stirredLevels    = `, "noise": {"process": 0.5, "length": 0.2, "observation": 0.03}`
)

// stirredRod solves a randomly heated rod exactly, mode by mode, at uneven times. A tenth of the readings are missing.
func stirredRod(seed uint64, rows, sensors int) (table, func(row int, at fem.Point) float64) {
	const modes, process, length = 8, 0.5, 0.2
	random := rand.New(rand.NewPCG(seed, 3))
	times, amplitudes := make([]float64, rows), make([][modes]float64, rows)
	for row := range rows {
		gap, last := math.Inf(1), [modes]float64{}
		if row > 0 {
			gap, last = float64(1+random.IntN(3))/16, amplitudes[row-1]
			times[row] = times[row-1] + gap
		}
		for n := range modes {
			k := math.Pi * float64(n+1)
			rate, forcing := stirredDiffusivity*k*k, process*process*math.Sqrt(2*math.Pi)*length*math.Exp(-length*length*k*k/2)
			keep := math.Exp(-rate * gap)
			amplitudes[row][n] = keep*last[n] + math.Sqrt(forcing/(2*rate)*(1-keep*keep))*random.NormFloat64()
		}
	}
	field := func(row int, at fem.Point) (u float64) {
		for n, a := range amplitudes[row] {
			u += a * math.Sqrt2 * math.Sin(math.Pi*float64(n+1)*at[0])
		}
		return u
	}
	places := make([]fem.Point, sensors)
	for i := range places {
		places[i][0] = (float64(i) + 0.7) / (float64(sensors) + 0.5)
	}
	record := readField(seed, places, times, stirredNoise, field)
	for i := range record.Readings.Data {
		if random.IntN(10) == 0 {
			record.Readings.Data[i] = math.NaN()
		}
	}
	return record, field
}

func assimilated(t testing.TB, record table, options sensor.Model, physics string, args ...any) *Assimilated {
	t.Helper()
	return testbed.Must(Assimilate(t.Context(), parseDomain(t, physics, args...), record.model(options), nil))(t)
}

func wantNear(t *testing.T, result *Assimilated, name string, truth, tolerance float64) {
	t.Helper()
	if e := result.Report.Parameters[name]; !(math.Abs(e.Estimate/truth-1) < tolerance && e.Lower < e.Estimate && e.Estimate < e.Upper && e.Determined) {
		t.Errorf("%s is %+v, want %g", name, e, truth)
	}
}

// bandCoverage is the share of the true field, between the ends, that lies in the 90% band.
func bandCoverage(result *Assimilated, field func(int, fem.Point) float64) float64 {
	vertices, inside := result.Domain.Mesh.Vertices, 0
	for row := range result.Times {
		for i := 1; i < len(vertices)-1; i++ {
			if math.Abs(result.Field.Mean.At(row, i)-field(row, vertices[i])) < stats.Band90*result.Field.SD.At(row, i) {
				inside++
			}
		}
	}
	return float64(inside) / float64(len(result.Times)*(len(vertices)-2))
}

func TestAssimilateRecoversAStirredRodAtUnevenTimes(t *testing.T) {
	record, field := stirredRod(1, 800, 6)
	result := assimilated(t, record, sensor.Model{Holdout: []string{"S2"}}, stirredPhysics, 0.01, 1.0, 24, learnDiffusivity)
	wantNear(t, result, "diffusivity", stirredDiffusivity, 0.15)
	e, present := result.Evidence, 0
	for _, sensor := range []int{0, 1, 3, 4, 5} {
		for row := range record.Times {
			if !math.IsNaN(record.Readings.At(row, sensor)) {
				present++
			}
		}
	}
	if e.Readings != present {
		t.Errorf("%d readings were fitted of %d: a missing cell must drop only itself", e.Readings, present)
	}
	for _, coverage := range []float64{bandCoverage(result, field), e.Holdout.Coverage} {
		if coverage < 0.86 || coverage > 0.94 {
			t.Errorf("a 90%% band covers %.3f", coverage)
		}
	}
	if *e.PersistenceRatio > 0.99 || math.Abs(e.Autocorrelation) > 0.05 || e.Notes != nil || e.Sensors[0].Offset != nil || len(e.LeaveOneOut) != 5 {
		t.Errorf("the model is right, but the evidence is %+v", e)
	}
	for _, refit := range e.LeaveOneOut {
		if v, got := refit.Parameters["diffusivity"], result.Report.Parameters["diffusivity"]; math.Abs(v-got.Estimate) > got.Upper-got.Lower || v == got.Estimate {
			t.Errorf("without %s it is %g, against %+v", refit.Without, v, got)
		}
	}

	// What is held out must have no say.
	record.Readings.Slice(0, 800, 2, 3).Scale(5)
	again := assimilated(t, record, sensor.Model{Holdout: []string{"S2"}}, stirredPhysics, 0.01, 1.0, 24, learnDiffusivity)
	if !slices.Equal(again.Field.Mean.Data, result.Field.Mean.Data) || again.Evidence.Holdout.Coverage > 0.3 || len(again.Evidence.Notes) != 1 {
		t.Errorf("with a wrong held-out sensor: %+v, %+v", again.Report.Parameters, again.Evidence)
	}
}

func TestAssimilateIgnoresUnitsAndTheClock(t *testing.T) {
	record, _ := stirredRod(2, 150, 4)
	want := assimilated(t, record, sensor.Model{}, stirredPhysics, 0.02, 1.0, 16, learnDiffusivity)
	for _, u := range []struct{ field, space, time, start float64 }{{1e8, 1e-4, 1e3, 1.7e9}, {1e-8, 1e3, 1e-3, -5}} {
		scaled := table{slices.Clone(record.Sensors), nil, record.Readings.Clone()}
		scaled.Readings.Scale(u.field)
		for i := range scaled.Sensors {
			scaled.Sensors[i].At[0] *= u.space
		}
		for _, time := range record.Times {
			scaled.Times = append(scaled.Times, u.start+time*u.time)
		}
		unit := u.space * u.space / u.time
		got := assimilated(t, scaled, sensor.Model{}, stirredPhysics, 0.02*unit, u.space, 16, learnDiffusivity)
		wantNear(t, got, "diffusivity", want.Report.Parameters["diffusivity"].Estimate*unit, 1e-3)
		got.Field.Mean.Scale(1 / u.field)
		got.Field.SD.Scale(1 / u.field)
		for _, pair := range [][2][]float64{{got.Field.Mean.Data, want.Field.Mean.Data}, {got.Field.SD.Data, want.Field.SD.Data}} {
			if off := floats.Distance(pair[0], pair[1], 2) / floats.Norm(pair[1], 2); !(off < 1e-3) {
				t.Errorf("in units of %+v the band differs by %g", u, off)
			}
		}
	}
}

func TestAssimilateLeavesWhatIsGiven(t *testing.T) {
	record, _ := stirredRod(3, 100, 3)
	result := assimilated(t, record, sensor.Model{}, stirredPhysics, 0.3, 1.0, 16, `, "learn": ["loss"], "noise": {"length": 0.1, "observation": 0.2}`)
	setting := result.Instrument.Rig.Setting
	if _, moved := setting.Params["diffusivity"]; moved || len(result.Report.Parameters) != 1 || setting.Length != 0.1 || slices.Min(result.Instrument.Rig.Noise) != 0.2 || slices.Max(result.Instrument.Rig.Noise) != 0.2 {
		t.Errorf("got %+v", result.Instrument.Rig)
	}
}

func TestAssimilateCopesWithFaultySensors(t *testing.T) {
	record, _ := stirredRod(4, 500, 6)
	random := rand.New(rand.NewPCG(4, 4))
	for row := range record.Times {
		values := record.Readings.Row(row)
		values[1] += 0.4
		values[3] += 0.3 * random.NormFloat64()
		if row >= 100 {
			values[4] = 0.25
		}
	}
	result := assimilated(t, record, sensor.Model{}, stirredPhysics, 0.02, 1.0, 16, learnDiffusivity)
	wantNear(t, result, "diffusivity", stirredDiffusivity, 0.2)
	s := result.Evidence.Sensors
	if s[1].Offset == nil || math.Abs(s[1].Offset.Estimate-0.4) > 0.15 || math.Abs(s[3].Noise/0.3-1) > 0.15 || s[4].Readings > 101 {
		t.Errorf("want an offset, a noisy sensor and a stuck one, got %+v", s)
	}
	if aside := result.Report.SetAside; len(aside) != 1 || aside[0].Sensor != "S4" || aside[0].Count != 400 || aside[0].From != record.Times[100] {
		t.Errorf("set aside: %+v", aside)
	}
}

func TestAssimilateStaysFiniteOnPoorRecords(t *testing.T) {
	places := []fem.Point{{0.3}, {0.6}}
	for name, record := range map[string]table{
		"all stuck": readField(1, places, evenTimes(60, 1), 0, func(int, fem.Point) float64 { return 21.5 }),
		"all zero":  readField(1, places, evenTimes(60, 1), 0, func(int, fem.Point) float64 { return 0 }),
		"one row":   readField(1, places, []float64{5}, 1, func(int, fem.Point) float64 { return 0 }),
		"one time":  readField(1, places, []float64{5, 5, 5}, 1, func(int, fem.Point) float64 { return 0 }),
	} {
		result := assimilated(t, record, sensor.Model{}, `"pde": "heat", "params": {"diffusivity": 0.1}, "learn": ["diffusivity"], "mesh": {"interval": [0, 1], "elements": 8}`)
		if e := result.Report.Parameters["diffusivity"]; e.Determined || e.Note == "" || !(e.Upper < math.Inf(1)) {
			t.Errorf("%s: these readings cannot determine %+v", name, e)
		}
	}
}

func TestLongRecordStaysCalibrated(t *testing.T) {
	rows, more := 8000, learnDiffusivity
	if testing.Short() {
		rows, more = 5000, stirredLevels
	}
	record, field := stirredRod(5, rows, 3)
	result := assimilated(t, record, sensor.Model{}, stirredPhysics, stirredDiffusivity, 1.0, 16, more)
	if coverage := bandCoverage(result, field); coverage < 0.87 || coverage > 0.93 {
		t.Errorf("the 90%% band covers %.3f", coverage)
	}
	if !testing.Short() {
		wantNear(t, result, "diffusivity", stirredDiffusivity, 0.05)
	}
}

func TestAssimilateFindsASpeedThroughADrivenChannel(t *testing.T) {
	if testing.Short() {
		t.Skip("a fine scan is slow under the race detector")
	}
	times := evenTimes(120, 0.08)
	record := readField(6, []fem.Point{{0}, {1.7}}, times, 0.01, func(row int, at fem.Point) float64 {
		lag := (times[row] - 4 - at[0]/1.3) / 0.6
		return math.Exp(-lag * lag)
	})
	for _, guess := range []float64{0.3, 6} {
		result := assimilated(t, record, sensor.Model{}, `"pde": "wave", "params": {"speed": %g}, "learn": ["speed"],
			"mesh": {"interval": [0, 2], "elements": 14}, "boundary": {"left": {"sensor": "S0"}, "right": {"open": true}}`, guess)
		wantNear(t, result, "speed", 1.3, 0.03)
	}
}

func TestAssimilateFindsANarrowPeakWithAndWithoutForcing(t *testing.T) {
	times := evenTimes(600, 0.02)
	record := readField(7, []fem.Point{{}}, times, 0.3, func(row int, _ fem.Point) float64 { return 50 + math.Sin(2*math.Pi*6.1*times[row]) })
	for _, noise := range []string{`{}`, `{"process": 0}`} {
		result := assimilated(t, record, sensor.Model{}, `"pde": "oscillator", "params": {"frequency": 1.5}, "learn": ["frequency"], "noise": %s`, noise)
		wantNear(t, result, "frequency", 6.1, 1e-3)
	}
}

func TestAssimilateANonlinearFront(t *testing.T) {
	// Ablowitz and Zeppetella's exact front, at a diffusivity of 0.5 and a growth rate of 3.
	times, places := evenTimes(8, 0.3), make([]fem.Point, 5)
	for i := range places {
		places[i][0] = 3 + 2.1*float64(i)
	}
	record := readField(8, places, times, 0.003, func(row int, at fem.Point) float64 {
		return math.Pow(1+math.Exp(at[0]-5-2.5*times[row]), -2)
	})
	const physics = `"pde": "fisher-kpp", "params": {"diffusivity": 0.5, "growth": 1, "capacity": 1},
		"learn": ["growth"], "mesh": {"interval": [0, 15], "elements": 24}, "noise": {"process": %g, "length": 1, "observation": 0.003}`
	result := assimilated(t, record, sensor.Model{}, physics, 0.003)
	wantNear(t, result, "growth", 3, 0.15)

	blind := assimilated(t, record, sensor.Model{Holdout: []string{"S1", "S2", "S3", "S4"}}, physics, 0.1)
	if e := blind.Report.Parameters["growth"]; e.Determined || !strings.Contains(e.Note, "nonlinear") {
		t.Errorf("one sensor cannot follow a stirred front, got %+v", e)
	}
}

func TestSensorsBetweenTheNodesOfABeamReadItsCubic(t *testing.T) {
	// Four elements of a pinned beam in its first mode: straight lines between the nodes would be 7% off.
	times, omega := evenTimes(100, 0.05), math.Pi*math.Pi
	mode := func(row int, at fem.Point) float64 { return math.Sin(math.Pi*at[0]) * math.Cos(omega*times[row]) }
	record := readField(9, []fem.Point{{0.375}, {0.625}, {0.875}}, times, 1e-3, mode)
	record.Sensors[1].Quantity, record.Sensors[2].Quantity, record.Sensors[2].Gain = statfem.Rate, statfem.Strain, -2
	for row, time := range times {
		values := record.Readings.Row(row)
		values[1] = -omega*math.Sin(0.625*math.Pi)*math.Sin(omega*time) + 10*(values[1]-mode(row, fem.Point{0.625}))
		values[2] *= 2 * omega
	}
	result := assimilated(t, record, sensor.Model{Holdout: []string{"S2"}}, `"pde": "beam", "params": {"stiffness": 1},
		"mesh": {"interval": [0, 1], "elements": 4}, "boundary": {"left": {"support": "pinned"}, "right": {"support": "pinned"}}`)
	for row := range times {
		if got, want := result.Field.Mean.At(row, 2), mode(row, fem.Point{0.5}); math.Abs(got-want) > 0.01 {
			t.Fatalf("mid-span is at %g in row %d, want %g", got, row, want)
		}
	}
	if got := result.Evidence.Holdout.RelativeError; got > 0.08 {
		t.Errorf("the held-out strain is off by %.3f", got)
	}
}

func TestAssimilateStopsWhenCancelled(t *testing.T) {
	record, _ := stirredRod(10, 100, 3)
	for _, stage := range []string{"calibrating", "looking for faults", "checking", "smoothing"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Assimilate(ctx, parseDomain(t, stirredPhysics, 0.02, 1.0, 8, learnDiffusivity), record.model(sensor.Model{Progress: func(now string, _ float64) {
			if now == stage {
				cancel()
			}
		}}), nil)
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s, got %v", stage, err)
		}
	}
}

func TestIntervalAllowsForTheMesh(t *testing.T) {
	// Eight elements raise a string's first frequency by 0.6%, which is a hundred times what the noise does.
	times := evenTimes(200, 0.1)
	record := readField(11, []fem.Point{{0.5}}, times, 0.01, func(row int, _ fem.Point) float64 { return math.Cos(2 * math.Pi * times[row]) })
	result := assimilated(t, record, sensor.Model{}, `"pde": "wave", "params": {"speed": 1.9}, "learn": ["speed"], "bounds": {"speed": [1.5, 2.5]},
		"mesh": {"interval": [0, 1], "elements": 8}, "boundary": {"left": {"value": 0}, "right": {"value": 0}}`)
	if e := result.Report.Parameters["speed"]; e.Estimate > 1.99 || e.Upper < 2 || e.Upper > 2.02 || result.Evidence.OtherMesh.Elements != 16 {
		t.Errorf("the speed is %+v, want a low estimate whose interval holds 2", e)
	}
}
