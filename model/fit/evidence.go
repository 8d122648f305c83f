package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// Evidence gives the figures of an assimilation, sensor by sensor. What was set aside has no part in them.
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
	// Sensors is empty for a long table.
	Sensors []SensorEvidence `json:"sensors"`
	// LeaveOneOut gives the estimates without each sensor in turn.
	LeaveOneOut []SensorRefit `json:"leave_one_out,omitempty"`
	// OtherMesh gives the estimates on a mesh with cells of half or twice the size.
	OtherMesh *MeshRefit `json:"other_mesh,omitempty"`
	// Notes are the same as the result's.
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
	Offset *infer.Estimate `json:"offset,omitempty"`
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

// SensorRefit is the fit without some sensors.
type SensorRefit struct {
	// Without names one sensor, or several where a refit for each would cost too much.
	Without []string `json:"without"`
	// Parameters leaves out those that the other sensors do not determine.
	Parameters map[string]float64 `json:"parameters"`
}

// MeshRefit is the fit on another mesh.
type MeshRefit struct {
	// Elements is zero for an uploaded mesh, which was subdivided.
	Elements   int                `json:"elements"`
	Parameters map[string]float64 `json:"parameters"`
}

// tally sums up one sensor's readings.
type tally struct {
	count, inside, forecasts        int
	last, mean, scatter             float64
	bias, missed                    float64
	forecastMissed, persisted       float64
	squares, lagged, lastInnovation float64
}

func (t *tally) add(r Reading, settling int) {
	miss, off := r.Value-r.Mean, r.Value-t.mean
	t.count++
	t.mean += off / float64(t.count)
	t.scatter += off * (r.Value - t.mean)
	if t.bias, t.missed = t.bias+miss, t.missed+miss*miss; math.Abs(miss) <= stats.Band90*r.SD {
		t.inside++
	}
	if t.count > settling {
		t.forecasts++
		t.forecastMissed += (r.Value - r.Forecast) * (r.Value - r.Forecast)
		t.persisted += (r.Value - t.last) * (r.Value - t.last)
	}
	t.last = r.Value
}

func ratio(of, to float64) float64 {
	if to == 0 {
		return 0
	}
	return of / to
}

// weigh gathers the evidence.
func (a *Assimilated) weigh(model sensor.Model, filtered kalman.Filtered) {
	e := &a.Evidence
	e.Readings, e.LogLikelihood, e.Sensors = len(filtered.Innovation), filtered.LogLikelihood, []SensorEvidence{}
	roles, tallies, place := make([]SensorRole, len(model.Sensors)), make([]tally, len(model.Sensors)), 0
	for i, s := range model.Sensors {
		if roles[i] = Fitted; slices.Contains(a.Domain.Drivers, s.Name) {
			roles[i] = Driving
		} else if slices.Contains(model.Holdout, s.Name) {
			roles[i] = HeldOut
		}
	}
	settling := min(1+e.Readings/len(model.Sensors)/20, 20) // the first readings only find the unknown first state
	for r := range a.Readings() {
		if r.SetAside {
			continue
		}
		t := &tallies[r.Sensor]
		if t.add(r, settling); roles[r.Sensor] != HeldOut {
			z := filtered.Innovation[place] / math.Sqrt(filtered.Variance[place])
			t.squares, t.lagged, t.lastInnovation, place = t.squares+z*z, t.lagged+z*t.lastInnovation, z, place+1
		}
	}
	var held, fitted tally
	offsets := a.Instrument.Offsets(a.Last)
	for i, t := range tallies {
		if roles[i] == HeldOut {
			held.count, held.inside, held.missed, held.scatter = held.count+t.count, held.inside+t.inside, held.missed+t.missed, held.scatter+t.scatter
		} else if fitted.squares, fitted.lagged = fitted.squares+t.squares, fitted.lagged+t.lagged; t.persisted > 0 {
			fitted.count, fitted.forecastMissed = fitted.count+1, fitted.forecastMissed+t.forecastMissed/t.persisted
		}
		if a.mean == nil {
			e.Sensors = append(e.Sensors, t.evidence(model.Sensors[i].Name, roles[i], a.Instrument.Rig.Noise[i], offsets[i]))
		}
	}
	if e.Autocorrelation = ratio(fitted.lagged, fitted.squares); fitted.count > 0 {
		e.PersistenceRatio = new(stats.RootMean(fitted.forecastMissed, fitted.count))
	}
	if held.count > 0 {
		e.Holdout = &HoldoutEvidence{stats.RootMean(held.missed, held.count), math.Sqrt(ratio(held.missed, held.scatter)), float64(held.inside) / float64(held.count)}
	}
	if model.Offsets == nil && a.Domain.Mesh != nil {
		a.questionOffsets(tallies)
	}
	a.listRefits(model)
	a.caution()
}

func (t tally) evidence(name string, role SensorRole, noise float64, offset *infer.Estimate) SensorEvidence {
	s := SensorEvidence{
		Name: name, Role: role, Readings: t.count, Noise: noise,
		Error: stats.RootMean(t.missed, t.count), Coverage: ratio(float64(t.inside), float64(t.count)), Bias: ratio(t.bias, float64(t.count)),
		ForecastError: stats.RootMean(t.forecastMissed, t.forecasts), PersistenceError: stats.RootMean(t.persisted, t.forecasts),
	}
	if role != HeldOut {
		if s.Autocorrelation = new(ratio(t.lagged, t.squares)); t.count > 0 {
			s.Offset = offset
		}
	}
	return s
}

// questionOffsets names an offset that is larger than all that happens. The readings cannot tell it from a boundary at another level.
func (a *Assimilated) questionOffsets(tallies []tally) {
	var swing float64
	for _, t := range tallies {
		swing = max(swing, stats.RootMean(t.scatter, t.count))
	}
	for _, s := range a.Evidence.Sensors {
		if s.Offset != nil && s.Offset.Determined && max(s.Offset.Lower, -s.Offset.Upper) > swing {
			a.note("sensor %q is taken to read %+.3g off, which is more than any sensor varies; if it does not, then a stated boundary is wrong, and the field is off by as much", s.Name, s.Offset.Estimate)
			return
		}
	}
}

func (a *Assimilated) listRefits(model sensor.Model) {
	for _, refit := range a.Refits {
		values := map[string]float64{}
		for _, name := range a.Domain.Physics.Learn {
			if e := refit.Posterior.Estimate(name); e.Determined || refit.Domain != nil {
				values[name] = e.Estimate
			}
		}
		if refit.Domain != nil {
			a.Evidence.OtherMesh = &MeshRefit{refit.Domain.Physics.Mesh.Elements, values}
		} else if refit.Part != nil && refit.Part.Kind == observe.Sensors && a.mean == nil {
			left := SensorRefit{Parameters: values}
			for _, i := range a.fit.Fold(*refit.Part) {
				left.Without = append(left.Without, model.Sensors[i].Name)
			}
			a.Evidence.LeaveOneOut = append(a.Evidence.LeaveOneOut, left)
		}
	}
}

// unbiasedShare is the share of the held-out sensors' root mean square miss that is left when each one's bias is taken out.
func (e *Evidence) unbiasedShare() float64 {
	var missed, biased float64
	for _, s := range e.Sensors {
		if s.Role == HeldOut {
			missed, biased = missed+float64(s.Readings)*s.Error*s.Error, biased+float64(s.Readings)*s.Bias*s.Bias
		}
	}
	return math.Sqrt(max(1-ratio(biased, missed), 0))
}

// caution says what looks wrong in the bands, and makes the one check that needs them.
func (a *Assimilated) caution() {
	// A sensor that reads only noise has a relative error of 1, however good the fit.
	const twiceTheMean, fair = 2, 0.7
	e := &a.Evidence
	switch held := e.Holdout; {
	case held == nil || a.rows < 20:
	// Where the band misses, a held-out sensor's own offset may be to blame, so only the rest of the miss counts.
	case held.RelativeError > twiceTheMean && (held.Coverage >= fair || held.RelativeError*e.unbiasedShare() > twiceTheMean):
		a.Report.fail(infer.Check{Name: "holdout", Detail: fmt.Sprintf("the held-out sensors are missed by %.2g times as much as by their own mean, "+
			"so the fit does not know the field between its sensors; try other boundaries, or a window in which the equation holds", held.RelativeError)})
	case held.Coverage < fair:
		a.note("only %.0f%% of the held-out readings lie in their 90%% band, so the bands between sensors are too narrow, "+
			"or a held-out sensor has a large offset (see its bias)", 100*held.Coverage)
	case held.RelativeError > 1:
		a.note("the held-out sensors are predicted worse than by their own mean")
	}
	if math.Abs(e.Autocorrelation) > max(0.2, 3/math.Sqrt(float64(e.Readings))) {
		a.note("the misses are autocorrelated (%.2f), so the model leaves something out", e.Autocorrelation)
	}
}
