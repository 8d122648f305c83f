package studio

import (
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"gonum.org/v1/gonum/stat"
)

// Score compares a reading with the truth, after the one straight line that best maps the truth to it.
type Score struct {
	// Gain is that line's slope. Seen is the share of the readings that there are, of those that there could be.
	Gain, Seen float64
	// Error is the root-mean-square error and Worst the greatest, and Stated the root of the mean variance, all in the truth's units.
	Error, Worst, Stated float64
	// Covered is the share of the truth within the stated 90% intervals.
	Covered float64
}

func (s Score) String() string {
	return fmt.Sprintf("gain %.4f, seen %.3f, error %.3f (stated %.3f, worst %.2f), covered %.2f", s.Gain, s.Seen, s.Error, s.Stated, s.Worst, s.Covered)
}

// Compare takes the truth at a frame and site, and whether it is in plain view.
func Compare(reading *camera.Reading, truth func(frame, site int) (value float64, inView bool)) (s Score) {
	var want, got, variances []float64
	var possible float64
	for frame := range reading.Values.Rows {
		for site, v := range reading.Values.Row(frame) {
			value, inView := truth(frame, site)
			if !math.IsNaN(v) {
				want, got, variances = append(want, value), append(got, v), append(variances, reading.Variances.At(frame, site))
			}
			if inView {
				if possible++; !math.IsNaN(v) {
					s.Seen++
				}
			}
		}
	}
	offset, gain := stat.LinearRegression(want, got, nil, false)
	s.Gain, s.Seen = gain, s.Seen/possible
	for i, v := range got {
		miss, variance, share := math.Abs((v-offset)/gain-want[i]), variances[i]/gain/gain, 1/float64(len(got))
		s.Error, s.Stated, s.Worst = s.Error+miss*miss*share, s.Stated+variance*share, max(s.Worst, miss)
		if miss < stats.Band90*math.Sqrt(variance) {
			s.Covered += share
		}
	}
	s.Error, s.Stated = math.Sqrt(s.Error), math.Sqrt(s.Stated)
	return s
}
