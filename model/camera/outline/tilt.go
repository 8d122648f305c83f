package outline

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// heldLevel reports whether the physics holds both ends at one height.
func heldLevel(domain *statfem.Domain) bool {
	left, right := domain.Physics.Boundary["left"], domain.Physics.Boundary["right"]
	return left.Value != nil && right.Value != nil && *left.Value == *right.Value && left.Formulas.Value+right.Formulas.Value == ""
}

// tiltOf is the slope, in rows to a column, from one end of the outline to the other. It is zero
// if an end is not seen, or if they differ by no more than a pattern hidden behind them could make it seem.
func tiltOf(traces [][]column) float64 {
	const least = 0.3
	width := len(traces[0])
	// A held end is straight, so the columns nearest to it point to where it is.
	near := min(max(width/12, 4), width)
	end := func(first int, at float64) float64 {
		var rows []float64
		for _, trace := range traces {
			normal, seen := still.Normal{Size: 2}, 0
			for x := first; x < first+near; x++ {
				if c := trace[x]; c.seen {
					normal.Add([]float64{1, float64(x) - at}, c.crossing[row], 1/c.variances[row])
					seen++
				}
			}
			if 4*seen >= 3*near {
				rows = append(rows, normal.Solve()[0])
			}
		}
		return still.Median(rows)
	}
	if drop := end(width-near, float64(width)-0.5) - end(0, -0.5); math.Abs(drop) > least {
		return drop / float64(width)
	}
	return 0
}
