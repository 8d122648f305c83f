package placement

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// wavenumber is that of a heat wave with a period of 240, in a rod of diffusivity 3.4e-5.
var wavenumber = cmplx.Sqrt(complex(0, 2*math.Pi/240/3.4e-5))

// fitRod fits an insulated rod of 0.3, whose left end swings and is read, with further sensors at some places.
func fitRod(t *testing.T, seed uint64, places ...float64) (Run, *fit.Assimilated) {
	const rows = 120
	random, times := rand.New(rand.NewPCG(seed, 3)), make([]float64, rows)
	var m sensor.Model
	values := dense.New(rows, 1+len(places))
	for i, x := range append([]float64{0}, places...) {
		m.Sensors = append(m.Sensors, sensor.Sensor{Name: fmt.Sprint("T", i), Probe: statfem.Probe{At: fem.Point{x}}})
		for row := range times {
			times[row] = 8 * float64(row)
			swing := cmplx.Exp(complex(0, 2*math.Pi*times[row]/240)) * cmplx.Cosh(wavenumber*complex(0.3-x, 0)) / cmplx.Cosh(wavenumber*0.3)
			values.Set(row, i, 30+6*imag(swing)+0.1*random.NormFloat64())
		}
	}
	m.Clips = []sensor.Clip{sensor.NewClip(times, values, dense.Matrix{})}
	d := testbed.Must(statfem.NewDomain(statfem.Physics{
		PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: 1e-4}}, Learn: []string{"diffusivity"},
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 0.3}, Elements: 30}, Boundary: map[string]pdes.Boundary{"left": {Sensor: "T0"}, "right": {Flux: new(0.0)}},
	}, nil))(t)
	found := testbed.Must(fit.Assimilate(t.Context(), d, m, nil))(t)
	return Run{d, found.Instrument.Rig, m.Clips[0], found.Report.Parameters}, found
}

func choose(t *testing.T, run Run, request Request) *Plan {
	if err := request.Resolve(run.Domain, run.Rig.Sensors); err != nil {
		t.Fatal(err)
	}
	return testbed.Must(Choose(t.Context(), run, request, nil))(t)
}

func TestPlans(t *testing.T) {
	run, first := fitRod(t, 1, 0.15, 0.2)

	// The wave's sensitivity to the diffusivity is x·exp(−x/depth), which peaks at one depth of penetration.
	t.Run("parameters", func(t *testing.T) {
		plan := choose(t, run, Request{Keep: []string{"T0"}, Add: 2})
		if best := plan.Places[slices.Index(plan.Worth, 1)][0]; math.Abs(best-1/real(wavenumber)) > 0.02 {
			t.Errorf("the best place is %.3f, and the wave's depth %.3f", best, 1/real(wavenumber))
		}
		second, _ := fitRod(t, 2, plan.Positions[0][0], plan.Positions[1][0])
		promised, got, before := plan.After.Parameters["diffusivity"], second.Estimates["diffusivity"], run.Estimates["diffusivity"]
		if ratio := (got.Upper - got.Lower) / (promised.Upper - promised.Lower); ratio < 0.6 || ratio > 1.7 || got.Upper-got.Lower > 0.6*(before.Upper-before.Lower) {
			t.Errorf("before %+v, promised %+v, got %+v", before, promised, got)
		}
	})

	t.Run("field", func(t *testing.T) {
		plan := choose(t, run, Request{Add: 1, Goal: Field})
		sd := first.Field.SD.Data
		if reported := math.Sqrt(dense.Product(dense.From(1, len(sd), sd), dense.From(len(sd), 1, sd)).At(0, 0) / float64(len(sd))); math.Abs(math.Log(plan.Before.FieldSD/reported)) > 0.4 {
			t.Errorf("the fit's field had an sd of %.3g, and the plan says %.3g", reported, plan.Before.FieldSD)
		}
		if plan.After.FieldSD > 0.95*plan.Before.FieldSD {
			t.Errorf("a sensor at %.3f takes the sd from %.3g to %.3g", plan.Positions, plan.Before.FieldSD, plan.After.FieldSD)
		}
	})

	t.Run("regions and spacing", func(t *testing.T) {
		at := choose(t, run, Request{Keep: []string{"T0"}, Add: 2, Within: [][]float64{{0.101, 0.104}, {0.2, 0.25}}, Spacing: new(0.02)}).Positions
		if at[0][0] != 0.101 || at[1][0] < 0.2 || at[1][0] > 0.25 {
			t.Errorf("the sensors are at %.3f", at)
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for field, requests := range map[string][]Request{
			"keep":   {{Keep: []string{"T1"}, Add: 1}, {Keep: []string{"T0", "T9"}, Add: 1}},
			"add":    {{}, {Add: MaxAdded + 1}},
			"goal":   {{Add: 1, Goal: "both"}},
			"like":   {{Add: 1, Like: "T9"}},
			"within": {{Add: 1, Within: [][]float64{{0.2, 0.1}}}, {Add: 1, Within: [][]float64{{1, 2}}}, {Add: 3, Within: [][]float64{{0.1, 0.101}}}, {Add: 1, Within: [][]float64{{}}}},
		} {
			for _, request := range requests {
				if refusal, ok := errors.AsType[*fault.Error](request.Resolve(run.Domain, run.Rig.Sensors)); !ok || refusal.Field != field {
					t.Errorf("%+v: got %v", request, refusal)
				}
			}
		}
	})
}
