package fit

import (
	"testing"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

func TestAFitThatCannotPredictItsHeldOutSensorsDeterminesNothing(t *testing.T) {
	for relativeError, determined := range map[float64]bool{0.2: true, 1.1: true, 3: false} {
		a := Assimilated{Result: &Result{}, rows: 100}
		a.Report.Parameters = map[string]infer.Estimate{"diffusivity": {Determined: true}}
		a.Evidence.Holdout = &HoldoutEvidence{Coverage: 1, RelativeError: relativeError}
		if a.caution(); a.Report.Parameters["diffusivity"].Determined != determined {
			t.Errorf("with a relative error of %g the report is %+v", relativeError, a.Report)
		}
	}
}
