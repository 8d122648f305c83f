package still

import "math"

// The noise is Student's t with 8 degrees of freedom, whose weight halves at 3 standard deviations.
// That keeps 97% of the precision of least squares where the noise is really normal.
const halving = 3 * 3

// Weight is what a pixel counts for in a step of least squares, given its squared residual over the noise's variance.
func Weight(square float64) float64 { return halving / (halving + square) }

// Costs sums the negative log likelihoods that Weight belongs to. It multiplies as far as it can, to spare logarithms.
type Costs struct{ grown, sum float64 }

// Add counts a squared residual over the noise's variance.
func (c *Costs) Add(square float64) {
	if c.grown += (1 + c.grown) * square * (1.0 / halving); c.grown > 1e100 {
		*c = Costs{sum: c.Sum()}
	}
}

// Sum is in nats.
func (c *Costs) Sum() float64 { return c.sum + halving/2.0*math.Log1p(c.grown) }

// These shares of a normal variable's values lie within these many standard deviations.
const mostShare, mostReach, nearShare, nearReach = 0.8, 1.2816, 0.3, 0.3853

// Quantile reorders values, of which none may be NaN. It is NaN if there are none.
func Quantile[T float32 | float64](values []T, share float64) T {
	if len(values) == 0 {
		return T(math.NaN())
	}
	k := int(share*float64(len(values)-1) + 0.5)
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return values[k]
}

// Median is the Quantile at a half.
func Median[T float32 | float64](values []T) T { return Quantile(values, 0.5) }

// MostUnknowns is the size of the largest Normal.
const MostUnknowns = 8

// Normal holds the normal equations of a few unknowns. Millions are solved, so it allocates nothing.
type Normal struct {
	Size   int
	matrix [MostUnknowns][MostUnknowns]float64
	right  [MostUnknowns]float64
}

// Add counts one residual, whose prediction has these slopes in the unknowns.
func (n *Normal) Add(slopes []float64, residual, weight float64) {
	for i, slope := range slopes {
		weighted, row := weight*slope, &n.matrix[i]
		n.right[i] += weighted * residual
		for j, other := range slopes[:i+1] {
			row[j] += weighted * other
		}
	}
}

// Prior says that an unknown's step is about this, with a standard deviation. Each unknown needs one, or data of its own.
func (n *Normal) Prior(i int, step, deviation float64) {
	n.matrix[i][i] += 1 / (deviation * deviation)
	n.right[i] += step / (deviation * deviation)
}

// Solve returns the step. It leaves the matrix's Cholesky factor in its place, for Variance.
func (n *Normal) Solve() (step [MostUnknowns]float64) {
	l := &n.matrix
	for i := range n.Size {
		for j := range i + 1 {
			for k := range j {
				l[i][j] -= l[i][k] * l[j][k]
			}
			if j < i {
				l[i][j] /= l[j][j]
			}
		}
		l[i][i] = math.Sqrt(l[i][i])
	}
	step = n.whiten(n.right)
	for i := n.Size - 1; i >= 0; i-- {
		for k := i + 1; k < n.Size; k++ {
			step[i] -= l[k][i] * step[k]
		}
		step[i] /= l[i][i]
	}
	return step
}

// Variance is that of a weighted sum of the unknowns, after Solve.
func (n *Normal) Variance(weights [MostUnknowns]float64) (variance float64) {
	for _, v := range n.whiten(weights) {
		variance += v * v
	}
	return variance
}

func (n *Normal) whiten(v [MostUnknowns]float64) [MostUnknowns]float64 {
	for i := range n.Size {
		for k := range i {
			v[i] -= n.matrix[i][k] * v[k]
		}
		v[i] /= n.matrix[i][i]
	}
	return v
}
