package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// linearisable is the doubt past which the extended filter's likelihood, and so its estimates, cannot be relied on.
const linearisable = 0.25

// checkFollowed marks every parameter as not determined where the extended filter has lost a nonlinear field, knowingly or not.
func (a *assimilation) checkFollowed(ctx context.Context, result *Assimilated) {
	if a.domain.Linear() || a.fieldDoubt(result.Field) <= linearisable && (len(result.Parameters) == 0 || !a.missesBetweenSensors(ctx, result.Rig)) {
		return
	}
	const lost = "the sensors leave the field too uncertain for a nonlinear equation to be followed; more of them are needed"
	a.note(lost)
	for name, estimate := range result.Parameters {
		estimate.Determined, estimate.Note = false, lost
		result.Parameters[name] = estimate
	}
}

// fieldDoubt is the field's median standard deviation while it was observed, over the size of its variation.
func (a *assimilation) fieldDoubt(field Band) float64 {
	var sds []float64
	for row := 0; row < len(a.Times); row += len(a.Times)/64 + 1 {
		sds = append(sds, field.SD.Row(row)...)
	}
	slices.Sort(sds)
	kind := a.sensorKinds()[0]
	return sds[len(sds)/2] * kind.unit / kind.size(kind.mean)
}

// missesBetweenSensors reports whether most sensors, each left out, are missed by a good part of their own spread.
// A filter that has settled on a false field is sure of it, so only such a test can show it.
func (a *assimilation) missesBetweenSensors(ctx context.Context, rig Rig) bool {
	const fewestRows, mostRows, tried, poor = 20, 2000, 3, 0.3
	free := a.freeSensors()
	if len(a.Times) < fewestRows || len(free) < tried {
		return false
	}
	record, failed := a.steady.rows(0, min(len(a.Times), mostRows)), 0
	model, _, err := rig.Model(ctx, a.domain, record.Times)
	if err != nil {
		return true
	}
	for k := range tried {
		sensor := free[(2*k+1)*len(free)/(2*tried)]
		bands, _, err := Track(ctx, model, record.without([]int{sensor}).Readings, kalman.Want{}, model.Sensors.Readout)
		if err != nil {
			failed++
			continue
		}
		var sum, squares float64
		for row, v := range record.column(sensor) {
			miss := v - bands[0].Mean.At(row, sensor)
			sum, squares = sum+miss, squares+miss*miss
		}
		// The mean miss is the sensor's offset, and its own noise cannot be predicted.
		own := surveySensor(record, sensor)
		count := float64(max(own.count, 1))
		if unexplained := math.Sqrt(squares - sum*sum/count); unexplained > poor*math.Sqrt(own.scatter)+rig.Noise[sensor]*math.Sqrt(count) {
			failed++
		}
	}
	return 2*failed > tried
}
