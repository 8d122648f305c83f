package kalman

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// WildLevel is how many standard deviations a reading must lie from what all else says of it, to be taken for a fault. Noise has
// heavy tails: if one reading in a thousand is a fault, spread over a thousand standard deviations, the two are as likely at this distance.
const WildLevel = 5

// Wild returns the places in o of the readings that neither the belief before them nor the row's other readings bear out, the worst
// first. A change that several sensors confirm is thus kept, where the belief's covariance allows it any room.
// A filter that leaves them out is the forward half of the robust fit.
func Wild(cov Matrix, o *Observation) (wild []int) {
	count := len(o.Seen)
	s, whitener, precision := dense.Product(dense.Product(o.C, cov), o.C.Transposed()), dense.New(count, count), dense.New(count, count)
	dense.Whitener(whitener, s, o.Noise)
	dense.MulT(dense.Set, precision, whitener, whitener)
	miss, pull, gone := append([]float64(nil), o.Miss...), make([]float64, count), make([]bool, count)
	for range count {
		dense.MulVec(pull, precision, miss)
		worst, most := -1, float64(WildLevel)
		for i, v := range pull {
			if z := math.Abs(v) / math.Sqrt(precision.At(i, i)); !gone[i] && !(z <= most) {
				worst, most = i, z
			}
		}
		if worst < 0 {
			break
		}
		// The precision of the rest is a Schur complement.
		row := append([]float64(nil), precision.Row(worst)...)
		for i, v := range row {
			kernel.Axpy(-v/row[worst], row, precision.Row(i))
		}
		wild, gone[worst], miss[worst] = append(wild, worst), true, 0
	}
	return wild
}
