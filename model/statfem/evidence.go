package statfem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Evidence says how far a fit can be trusted.
type Evidence struct {
	// Readings counts those that were fitted.
	Readings      int     `json:"readings"`
	LogLikelihood float64 `json:"log_likelihood"`
	// PersistenceRatio is the error of forecasting each reading from the rows before it, over
	// that of repeating the sensor's last reading. Below 1 the model beats persistence.
	PersistenceRatio *float64 `json:"persistence_ratio,omitempty"`
	// Autocorrelation is that of each sensor's standardised misses with its next. It is near 0 for a model that fits.
	Autocorrelation float64 `json:"autocorrelation"`
	// Holdout sums up the sensors that the fit never saw.
	Holdout *HoldoutEvidence `json:"holdout,omitempty"`
	Sensors []SensorEvidence `json:"sensors"`
	// LeaveOneOut gives the estimates without each sensor in turn.
	LeaveOneOut []Refit `json:"leave_one_out,omitempty"`
	// OtherMesh gives the estimates with twice or half the elements. An uploaded mesh has none.
	OtherMesh *MeshRefit `json:"other_mesh,omitempty"`
	// Notes puts in words what deserves attention.
	Notes []string `json:"notes,omitempty"`
}

// HoldoutEvidence scores the prediction of the held-out sensors.
type HoldoutEvidence struct {
	// Error is the root mean square miss, and RelativeError that over the readings' own standard deviation.
	Error         float64 `json:"error"`
	RelativeError float64 `json:"relative_error"`
	// Coverage is the share of the readings inside their 90% band.
	Coverage float64 `json:"coverage"`
}

// SensorRole is the part that a sensor has in a fit.
type SensorRole string

// The roles of a sensor.
const (
	Fitted  SensorRole = "fitted"
	Driving SensorRole = "driver"
	HeldOut SensorRole = "holdout"
)

// SensorEvidence is the evidence from one sensor, in its own units.
type SensorEvidence struct {
	Name     string     `json:"name"`
	Role     SensorRole `json:"role"`
	Readings int        `json:"readings"`
	// Noise is the standard deviation of a reading.
	Noise float64 `json:"noise"`
	// Offset is how much the sensor reads above the field, where the fit has offsets.
	Offset *Estimate `json:"offset,omitempty"`
	// Error is the root mean square miss of the smoothed field, and Coverage the share of readings inside the 90% band.
	Error    float64 `json:"error"`
	Coverage float64 `json:"coverage"`
	// Bias is the mean of those misses. That of a held-out sensor includes its own offset.
	Bias float64 `json:"bias"`
	// ForecastError is that of predicting each reading from the rows before it, and PersistenceError that of repeating the last.
	ForecastError    float64 `json:"forecast_error"`
	PersistenceError float64 `json:"persistence_error"`
	// Autocorrelation is left out for a held-out sensor.
	Autocorrelation *float64 `json:"autocorrelation,omitempty"`
}

// residuals sums up one sensor's standardised innovations.
type residuals struct {
	count                 int
	squares, lagged, last float64
}

func (r residuals) misfit() float64 { return r.squares / float64(max(r.count, 1)) }

func (r residuals) autocorrelation() float64 {
	if r.squares == 0 {
		return 0
	}
	return r.lagged / r.squares
}

func pooledAutocorrelation(sensors []residuals) float64 {
	var all residuals
	for _, r := range sensors {
		all.squares, all.lagged = all.squares+r.squares, all.lagged+r.lagged
	}
	return all.autocorrelation()
}

// residualsBySensor sorts the innovations of a filter's pass over the records.
func residualsBySensor(innovation, variance []float64, records ...Record) []residuals {
	all, next := make([]residuals, len(records[0].Sensors)), 0
	for _, record := range records {
		for row := range record.Times {
			for sensor, v := range record.Readings.Row(row) {
				if !math.IsNaN(v) {
					r, z := &all[sensor], innovation[next]/math.Sqrt(variance[next])
					r.count, r.squares, r.lagged, r.last = r.count+1, r.squares+z*z, r.lagged+z*r.last, z
					next++
				}
			}
		}
	}
	return all
}

// scored is the record against which a sensor is scored.
func (a *assimilation) scored(sensor SensorEvidence) Record {
	if sensor.Role == HeldOut {
		return a.whole
	}
	return a.Record
}

// weigh gathers what the forward pass shows.
func (a *assimilation) weigh(rig Rig, last kalman.State, filtered kalman.Filtered, forecast kalman.Matrix) Evidence {
	e := Evidence{Readings: len(filtered.Innovation), LogLikelihood: filtered.LogLikelihood}
	var ratios []float64
	misses := residualsBySensor(filtered.Innovation, filtered.Variance, a.Record)
	for i, r := range misses {
		s := SensorEvidence{Name: a.Sensors[i].Name, Role: Fitted, Noise: rig.Noise[i], Autocorrelation: new(r.autocorrelation())}
		if slices.Contains(a.domain.Drivers, s.Name) {
			s.Role = Driving
		} else if slices.Contains(a.options.Holdout, s.Name) {
			s.Role, s.Autocorrelation = HeldOut, nil
		}
		if k := rig.Sensors[i].Offset - 1; k >= 0 && r.count > 0 {
			mean, reach := last.Mean[k], stats.Band90*math.Sqrt(max(last.Cov.At(k, k), 0))
			s.Offset = &Estimate{Estimate: mean, Lower: mean - reach, Upper: mean + reach, Determined: reach < 0.9*stats.Band90*rig.Setting.Offsets[k]}
		}
		var before, missed, persisted float64
		settling := min(1+r.count/20, 20) // the first readings only find the unknown first state
		for row, v := range a.scored(s).column(i) {
			if s.Readings++; s.Readings > settling {
				missed += (v - forecast.At(row, i)) * (v - forecast.At(row, i))
				persisted += (v - before) * (v - before)
			}
			before = v
		}
		s.ForecastError, s.PersistenceError = rootMean(missed, s.Readings-settling), rootMean(persisted, s.Readings-settling)
		if s.Role != HeldOut && persisted > 0 {
			ratios = append(ratios, missed/persisted)
		}
		e.Sensors = append(e.Sensors, s)
	}
	if e.Autocorrelation = pooledAutocorrelation(misses); len(ratios) > 0 {
		e.PersistenceRatio = new(math.Sqrt(stat.Mean(ratios, nil)))
	}
	return e
}
