// Package stats has the small statistical facts that the readers, the fits and the pictures must agree on.
package stats

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Band90 is the half-width of a normal 90% band, in standard deviations.
const Band90 = 1.6448536269514722

// Deviation is a normal variable's standard deviation over the median of its size.
const Deviation = 1.4826

// RootMean is the root mean square of so many values, given the sum of their squares. It is zero for none.
func RootMean(squares float64, count int) float64 { return math.Sqrt(squares / float64(max(count, 1))) }

// Gaps returns the gaps within lists of sorted times, least first, without those that are zero.
func Gaps(lists ...[]float64) (gaps []float64) {
	for _, times := range lists {
		for i := 1; i < len(times); i++ {
			if gap := times[i] - times[i-1]; gap > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	slices.Sort(gaps)
	return gaps
}

// UsualGap is the median of what Gaps returned, or 1 if that is empty. It is always one of them.
func UsualGap(gaps []float64) float64 {
	if len(gaps) == 0 {
		return 1
	}
	return gaps[(len(gaps)-1)/2]
}

// Directions splits the uncertainty of the picked variables into independent parts.
// It has a row for each part, which says by how many standard deviations that moves each of them.
func Directions(cov [][]float64, picked []int) dense.Matrix {
	correlation := dense.New(len(picked), len(picked))
	for a, i := range picked {
		for b, j := range picked {
			correlation.Set(a, b, cov[i][j]/math.Sqrt(cov[i][i])/math.Sqrt(cov[j][j]))
		}
	}
	return dense.Root(correlation)
}
