package fit

import (
	"testing"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

func TestOnlyAnOffsetExcusesAHeldOutSensorOutsideItsBand(t *testing.T) {
	for bias, determined := range map[float64]bool{0: false, 8: false, 9.99: true} {
		a := Assimilated{Result: &Result{}, rows: 100}
		a.Report.Parameters = map[string]infer.Estimate{"diffusivity": {Determined: true}}
		a.Evidence.Holdout = &HoldoutEvidence{Error: 10, RelativeError: 10}
		a.Evidence.Sensors = []SensorEvidence{{Role: HeldOut, Readings: 100, Error: 10, Bias: bias}}
		if a.caution(); a.Report.Parameters["diffusivity"].Determined != determined {
			t.Errorf("with a miss of 10 and a bias of %g the report is %+v", bias, a.Report)
		}
	}
}
