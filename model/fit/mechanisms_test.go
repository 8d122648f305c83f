package fit

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/optimize"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

func TestAForecastsBandGrowsWithTheDoubtInItsFrequency(t *testing.T) {
	times := evenTimes(100, 0.05)
	record := readField(1, []fem.Point{{}}, times, 0.1, func(row int, _ fem.Point) float64 { return math.Cos(2 * math.Pi * times[row]) })
	d := parseDomain(t, `"pde": "oscillator", "params": {"frequency": 1.2, "damping": 0}, "learn": ["frequency"], "noise": {"process": 0}`)
	result := testbed.Must(Assimilate(t.Context(), d, record.model(sensor.Model{}), []float64{30.25}))(t)
	// As it passes through zero, its doubt is that of the phase gained since the middle of the record.
	if got, want := result.Sensors.SD.At(100, 0), 2*math.Pi*(30.25-2.5)*result.Posterior.Spread("frequency"); math.Abs(got/want-1) > 0.1 {
		t.Errorf("the forecast's sd is %g, want %g", got, want)
	}
}

func TestASensorThatReadsTheRoomFromTheStartIsSetAside(t *testing.T) {
	s := broken("slab/none", 1)
	s.noise = 0.01
	s.read(0, 0.1875, 0.375, 0.625, 1)
	faults["shared noise"](s) // beside which a flat sensor is the easiest to predict
	s.edit(func(_, sensor int, v float64) float64 {
		if sensor == 1 {
			return 17 + s.noise*s.random.NormFloat64()
		}
		return v
	})
	s.Readings.Set(100, 1, 85) // which must not make it look lively
	result := s.fit(t)
	if wantNear(t, result, "diffusivity", s.truth["diffusivity"], 0.03); len(result.Report.SetAside) != 2 || result.Report.SetAside[0].Sensor != "S1" {
		t.Errorf("got %s", findings(result.Report))
	}
}

func TestAFitThatSetsMostReadingsAsideDeterminesNothing(t *testing.T) {
	s := broken("swing/none", 1)
	s.Readings.Slice(150, len(s.Times), 0, 1).Fill(-999)
	if report := s.fit(t).Report; !fails(report, "believed") || report.Parameters["frequency"].Determined {
		t.Errorf("got %+v", report)
	}
}

func TestAFullyStatedExperimentIsFittedByLeastSquares(t *testing.T) {
	// A bath heats a long rod, which also loses a little heat that the equation lacks.
	times, places := evenTimes(101, 0.1)[1:], []fem.Point{{0.15}, {0.3}}
	ideal := func(diffusivity, t, x float64) float64 { return math.Erfc(x / (2 * math.Sqrt(diffusivity*t))) }
	record := readField(1, places, times, 0.001, func(row int, at fem.Point) float64 {
		return ideal(0.02, times[row], at[0]) * math.Exp(-0.005*times[row])
	})
	best := testbed.Must(optimize.Minimize(optimize.Problem{Func: func(v []float64) (squares float64) {
		for i, reading := range record.Readings.Data {
			squares += math.Pow(reading-ideal(math.Exp(v[0]), times[i/2], places[i%2][0]), 2)
		}
		return squares
	}}, []float64{-4}, nil, nil))(t)
	physics := parseDomain(t, `"pde": "heat", "params": {"diffusivity": 0.05}, "learn": ["diffusivity"],
		"mesh": {"interval": [0, 2], "elements": 80}, "boundary": {"left": {"value": 1}, "right": {"value": 0}}`).Physics
	d := testbed.Must(statfem.Experiment{Initial: &statfem.Initial{Formula: "0"}}.NewDomain(physics, nil))(t)
	e := testbed.Must(Run(t.Context(), d, record.model(sensor.Model{})))(t).Report.Parameters["diffusivity"]
	if want := math.Exp(best.X[0]); math.Abs(e.Estimate/want-1) > 0.01 {
		t.Errorf("got %+v, and least squares gives %g", e, want)
	}
}

func TestASwingThatIsShakenForMostOfTheRecordIsReadFromTheRest(t *testing.T) {
	s := broken("swing/none", 1)
	damping, angular := s.truth["damping"], 2*math.Pi*s.truth["frequency"]
	step, phasor := cmplx.Exp(0.02*complex(-damping/2, math.Sqrt(angular*angular-damping*damping/4))), 0i
	s.delay(func(t float64) float64 {
		if phasor *= step; t < 10.5 {
			phasor += complex(0, 0.5*s.random.NormFloat64())
		}
		return real(phasor)
	})
	report := s.fit(t).Report
	if e := report.Parameters["damping"]; !e.Determined || math.Abs(e.Estimate/damping-1) > 0.1 || e.Upper-e.Lower > 0.2*damping {
		t.Errorf("got %+v with %s, want %g", e, findings(report), damping)
	}
}

func TestAnUnknownLoadStaysInTheField(t *testing.T) {
	// A heater that the equation lacks goes on and off, which each sensor could take for a hum of its own.
	times := evenTimes(200, 0.1)
	field := func(row int, at fem.Point) float64 { return math.Sin(math.Pi*at[0]) * math.Sin(3*times[row]) }
	result := assimilated(t, readField(1, []fem.Point{{0.2}, {0.45}, {0.7}}, times, 0.02, field), sensor.Model{}, stirredPhysics, 0.07, 1.0, 10, "")
	if got, want := result.Field.Mean.At(110, 5), field(110, fem.Point{0.5}); math.Abs(got-want) > 0.1 {
		t.Errorf("the middle is at %g, want %g; %s", got, want, findings(result.Report))
	}
}

func TestADriftWhoseSizeIsHardlyKnownWidensTheInterval(t *testing.T) {
	s := broken("swing/drift+sticks", 79)
	if e, truth := s.fit(t).Report.Parameters["damping"], s.truth["damping"]; e.Lower > 1.005*truth || e.Upper-e.Lower > 0.1*truth {
		t.Errorf("got %+v, want %g", e, truth)
	}
}

func TestWildFirstAndLastRowsBesideDeadSensorsMoveNothing(t *testing.T) {
	s := broken("slab/none", 1)
	last := len(s.Times) - 1
	s.Readings.Slice(0, last, 2, 3).Fill(0)
	s.Readings.Slice(100, last, 1, 2).Fill(-127)
	s.Readings.Slice(0, 1, 0, len(s.Sensors)).Fill(85)
	s.Readings.Slice(last, last+1, 0, len(s.Sensors)).Fill(18)
	result := s.fit(t)
	for _, row := range []int{50, last} {
		if got, want := result.Field.Mean.At(row, 8), s.exact(s.Times[row], 0.5); math.Abs(got-want) > 0.1 {
			t.Errorf("row %d: the middle is at %g, want %g; %s", row, got, want, findings(result.Report))
		}
	}
}
