package statfem

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// judge scores the finished bands against the readings.
func (a *assimilation) judge(result *Assimilated) {
	e := &result.Evidence
	var count, covered int
	var squares, scatter float64
	for i := range e.Sensors {
		s := &e.Sensors[i]
		inside, missed := 0, 0.0
		for row, v := range a.scored(*s).column(i) {
			miss, sd := v-result.Sensors.Mean.At(row, i), result.Sensors.SD.At(row, i)
			s.Bias += miss / float64(s.Readings)
			if missed += miss * miss; miss*miss <= stats.Band90*stats.Band90*(sd*sd+s.Noise*s.Noise) {
				inside++
			}
		}
		s.Error, s.Coverage = rootMean(missed, s.Readings), float64(inside)/float64(max(s.Readings, 1))
		if s.Role == HeldOut {
			count, covered, squares, scatter = count+s.Readings, covered+inside, squares+missed, scatter+surveySensor(a.whole, i).scatter
		}
	}
	if count > 0 {
		e.Holdout = &HoldoutEvidence{Error: rootMean(squares, count), Coverage: float64(covered) / float64(count)}
		if scatter > 0 {
			e.Holdout.RelativeError = math.Sqrt(squares / scatter)
		}
	}
}

// caution says what looks wrong.
func (a *assimilation) caution(result *Assimilated) {
	e := &result.Evidence
	switch held := e.Holdout; {
	case held == nil || len(a.Times) < 20:
	case held.Coverage < 0.7:
		a.note("only %.0f%% of the held-out readings lie in their 90%% band, so the bands between sensors are too narrow, "+
			"or a held-out sensor has a large offset (see its bias)", 100*held.Coverage)
	case held.RelativeError > 1:
		a.note("the held-out sensors are predicted worse than by their own mean")
	}
	if math.Abs(e.Autocorrelation) > max(0.2, 3/math.Sqrt(float64(e.Readings))) {
		a.note("the misses are autocorrelated (%.2f), so the model leaves something out", e.Autocorrelation)
	}
	if e.PersistenceRatio != nil && *e.PersistenceRatio > 1.05 {
		a.note("the model forecasts the next reading worse than repeating the last one does")
	}
	if kept := result.System.VarianceKept(); kept < 0.9 {
		a.note("the covariance keeps %.0f%% of the forcing's variance, so the bands miss the finest scales", 100*kept)
	}
	e.Notes = a.notes
}
