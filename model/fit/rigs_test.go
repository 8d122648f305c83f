package fit

import (
	"encoding/json"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

func TestAForecastCarriesADrivenBoundarysCyclesOn(t *testing.T) {
	const rows, ahead = 192, 24
	soil := func(x, hour float64) (u float64) {
		for period, size := range map[float64]complex128{24: 5, 12: 1.5i} {
			angular := complex(0, 2*math.Pi/period)
			u += real(size * cmplx.Exp(angular*complex(hour, 0)-cmplx.Sqrt(angular/0.002)*complex(x, 0)))
		}
		return 10 + u
	}
	var physics statfem.Physics
	if err := json.Unmarshal([]byte(`{"pde": "heat", "params": {"diffusivity": 0.002}, "mesh": {"interval": [0, 0.6], "elements": 16},
		"boundary": {"left": {"sensor": "top"}, "right": {"value": 10}}}`), &physics); err != nil {
		t.Fatal(err)
	}
	var clip sensor.Clip
	random := rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		clip.AddRow(float64(row))
		clip.Add(0, soil(0, float64(row))+0.05*random.NormFloat64(), 1)
		clip.Add(1, soil(0.15, float64(row))+0.05*random.NormFloat64(), 1)
	}
	model := sensor.Model{Clips: []sensor.Clip{clip}, Sensors: []sensor.Sensor{{Name: "top"}, {Name: "deep", Probe: statfem.Probe{At: fem.Point{0.15}}}}}
	found := testbed.Must(Assimilate(t.Context(), testbed.Must(statfem.NewDomain(physics, nil))(t), model, Ahead(clip.Times, ahead, 1)))(t)
	for row := rows; row < rows+ahead; row++ {
		if miss, sd := found.Sensors.Mean.At(row, 0)-soil(0, float64(row)), found.Sensors.SD.At(row, 0); !(math.Abs(miss) < 4*sd && sd < 0.3) {
			t.Fatalf("%d rows ahead the forecast misses by %.2g ± %.2g, with %+v", row-rows+1, miss, sd, found.Instrument.Rig.Setting.Drivers)
		}
	}
}
