package mapping

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// quadratic is a log likelihood near a point: it rises by gradient·δ − δ·information·δ/2.
type quadratic struct {
	at, gradient []float64
	information  dense.Matrix
}

func newQuadratic(at []float64) quadratic {
	return quadratic{at, make([]float64, len(at)), dense.New(len(at), len(at))}
}

// slopeAt is the gradient at another point.
func (q quadratic) slopeAt(at []float64) []float64 {
	back, slope := slices.Clone(q.at), slices.Clone(q.gradient)
	kernel.Axpy(-1, at, back)
	dense.MulVecT(dense.Add, slope, q.information, back)
	return slope
}

// tempered is the likelihood with its evidence divided by a factor.
func (q quadratic) tempered(factor float64) quadratic {
	weaker := newQuadratic(q.at)
	kernel.Axpy(1/factor, q.gradient, weaker.gradient)
	weaker.information.AddScaled(1/factor, q.information)
	return weaker
}

// stretchCount is the number of stretches of the data whose pulls on the maps are compared.
const stretchCount = 16

// curvature is Gauss and Newton's, in the first modes of each map. It also returns that of each stretch of the data.
func (u *unknowns) curvature(ctx context.Context, s *slope, modes int) (whole quadratic, stretches []quadratic, err error) {
	basis := u.modes[s.Domain.Mesh]
	modes = min(modes, basis.Cols)
	directions := slices.Repeat([]dense.Matrix{basis.Slice(0, basis.Rows, 0, modes)}, len(u.maps))
	// Each record is cut into equal stretches, and many records share one.
	each := max(1, stretchCount/len(s.records))
	for range min(stretchCount, each*len(s.records)) {
		stretches = append(stretches, newQuadratic(s.at))
	}
	for first := 0; first < len(s.records); first += recordBatch {
		err := cores.Each(min(recordBatch, len(s.records)-first), func(k int) error {
			i := first + k
			r, reading, end := s.records[i], s.firstReading[i], s.firstReading[i+1]
			var columns dense.Matrix
			// add takes the next readings, and what the maps explain of them if the adjoint was used.
			add := func(_ int, whitened []float64, explained dense.Matrix) {
				columns.Resize(len(whitened), u.count)
				columns.Fill(0)
				for j, p := range u.maps[:explained.Cols/modes] {
					columns.Slice(0, columns.Rows, p.first, p.first+modes).CopyFrom(explained.Slice(0, columns.Rows, j*modes, (j+1)*modes))
				}
				for j, unknown := range s.differenced {
					columns.Slice(0, columns.Rows, unknown, unknown+1).CopyFrom(s.explained.Slice(reading, reading+columns.Rows, j, j+1))
				}
				stretch := stretches[(i*each+(reading-s.firstReading[i])*each/(end-s.firstReading[i]))%len(stretches)]
				dense.MulVecT(dense.Add, stretch.gradient, columns, whitened)
				dense.MulT(dense.Add, stretch.information, columns, columns)
				reading += len(whitened)
			}
			if s.paths != nil {
				return r.Model.Regress(ctx, r.Observer, modes*len(u.maps), s.paths[i].Push(ctx, directions), add)
			}
			for whitened := range slices.Chunk(s.whitened[reading:end], 8) {
				add(0, whitened, dense.Matrix{})
			}
			return nil
		})
		if err != nil {
			return whole, nil, err
		}
	}
	whole = newQuadratic(s.at)
	copy(whole.gradient, s.gradient)
	for _, p := range u.maps {
		clear(u.of(p, whole.gradient)[modes:])
	}
	for _, stretch := range stretches {
		whole.information.AddScaled(1, stretch.information)
	}
	return whole, stretches, nil
}

// discord compares how far the stretches of the data pull the unknowns from their peak with how far they would under the model,
// as the sandwich estimate does. It is 1 where they agree, and errors that last or that the model lacks raise it.
func discord(peak *belief, stretches []quadratic) float64 {
	cov := peak.cov()
	pulls, total := make([][]float64, len(stretches)), make([]float64, len(peak.mean))
	for i, stretch := range stretches {
		pulls[i] = stretch.slopeAt(peak.mean)
		kernel.Axpy(1, pulls[i], total)
	}
	var found, expected float64
	moved, centre := make([]float64, len(total)), make([]float64, len(total))
	dense.MulVec(centre, cov, total)
	for i, stretch := range stretches {
		// The prior's pull is shared among the stretches as their information is, and is no sign of discord.
		dense.MulVecT(dense.Subtract, pulls[i], stretch.information, centre)
		dense.MulVec(moved, cov, pulls[i])
		found += kernel.Dot(moved, pulls[i])
		share := dense.Product(cov, stretch.information)
		expected += kernel.Dot(cov.Data, stretch.information.Data) - kernel.Dot(share.Data, share.Transposed().Data)
	}
	if !(found > expected && expected > 0) {
		return 1
	}
	return found / expected
}
