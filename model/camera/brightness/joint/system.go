package joint

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// vagueness is the precision that keeps a free unknown's variance finite where the pixels say nothing of it.
const vagueness = 1e-4

// system is the posterior's precision, factored. The pixels' own terms are eliminated
// first, then each shot's amplitudes and series, which leaves the few unknowns that all share.
type system struct {
	blocks []block
	// left is the information on the shared unknowns with all others free, and root the inverse of its Cholesky factor, priors included.
	left, root dense.Matrix
}

// block is one shot's part of a system. Its coupling has been whitened by pixelRoots.
type block struct {
	curvature
	// pixelRoots has the inverse Cholesky factor of each pixel's own terms.
	pixelRoots []small
	// root is that of the amplitudes and series, and reach is it times their information with the shared unknowns.
	root, reach dense.Matrix
}

// gather lists a shot's entries in the order of its curvature, with zeros for the shared ones.
func (f *Fit) gather(s *shot, values []float64) []float64 {
	return slices.Concat(s.amplitudes.of(values), f.local(s).of(values), make([]float64, f.shared.size()))
}

func (f *Fit) scatter(s *shot, dst, gathered []float64) {
	copy(f.local(s).of(dst), gathered[copy(s.amplitudes.of(dst), gathered):])
}

// factor rebuilds the system at x, where the views must be.
func (f *Fit) factor() {
	sys, shared := &f.system, f.shared.size()
	sys.blocks = slices.Grow(sys.blocks[:0], len(f.shots))[:len(f.shots)]
	sys.left = dense.New(shared, shared)
	for i, s := range f.shots {
		b := &sys.blocks[i]
		f.measure(&b.curvature, s)
		b.eliminatePixels(s.pixels.of(f.prior.precision))
		h, own := b.information, b.information.Rows-shared
		b.root.Resize(own, own)
		dense.InverseRoot(b.root, h.Slice(0, own, 0, own), f.gather(s, f.prior.precision))
		b.reach = dense.Product(b.root, h.Slice(own, h.Rows, 0, own).Transposed())
		sys.left.AddScaled(1, h.Slice(own, h.Rows, own, h.Rows))
		dense.GramLower(dense.Subtract, sys.left, b.reach)
	}
	f.factorShared()
}

func (f *Fit) factorShared() { f.system.root = f.system.sharedRoot(f.sharedPrecision()) }

func (s *system) sharedRoot(precision []float64) dense.Matrix {
	root := dense.New(len(precision), len(precision))
	dense.InverseRoot(root, s.left.Clone(), precision)
	return root
}

// sharedPrecision is the prior's for the shared unknowns.
func (f *Fit) sharedPrecision() []float64 {
	precision := slices.Clone(f.shared.of(f.prior.precision))
	for j, u := range f.Unknowns {
		if _, slope := surprise(u, f.x[j]); f.held[j] {
			precision[j] = fixed
		} else {
			precision[j] = slope*slope + vagueness
		}
	}
	return precision
}

// solve returns the posterior covariance times a gradient, which is the Gauss-Newton step.
func (f *Fit) solve(slope []float64) []float64 {
	sys, shared := &f.system, f.shared.size()
	step, rest := make([]float64, len(slope)), slices.Clone(f.shared.of(slope))
	whitened := make([][]float64, len(f.shots))
	for i, s := range f.shots {
		b, pixels := &sys.blocks[i], s.pixels.of(step)
		copy(pixels[:b.coupling.Rows], s.pixels.of(slope))
		b.whiten(pixels, false)
		own := f.gather(s, slope)
		dense.MulVecT(dense.Subtract, own, b.coupling, pixels)
		whitened[i] = make([]float64, b.root.Rows)
		dense.MulVec(whitened[i], b.root, own)
		kernel.Axpy(1, own[b.root.Rows:], rest)
		dense.MulVecT(dense.Subtract, rest, b.reach, whitened[i])
	}
	half := make([]float64, shared)
	dense.MulVec(half, sys.root, rest)
	dense.MulVecT(dense.Set, f.shared.of(step), sys.root, half)
	for i, s := range f.shots {
		b, pixels := &sys.blocks[i], s.pixels.of(step)
		own, taken := make([]float64, b.information.Rows), make([]float64, max(b.root.Rows, b.coupling.Rows))
		dense.MulVec(taken, b.reach, step)
		kernel.Axpy(-1, taken[:b.root.Rows], whitened[i])
		dense.MulVecT(dense.Set, own, b.root, whitened[i])
		copy(own[b.root.Rows:], step)
		f.scatter(s, step, own)
		dense.MulVec(taken, b.coupling, own)
		kernel.Axpy(-1, taken[:b.coupling.Rows], pixels)
		b.whiten(pixels, true)
	}
	return step
}

// variances is the diagonal of the posterior covariance.
func (f *Fit) variances() []float64 {
	sys, all := &f.system, make([]float64, len(f.x))
	addColumnSquares(all, sys.root)
	for i, s := range f.shots {
		b := &sys.blocks[i]
		own, carried := make([]float64, b.root.Rows), dense.New(f.shared.size(), b.root.Rows)
		dense.MulT(dense.Set, carried, b.reach, b.root)
		addColumnSquares(own, b.root)
		addColumnSquares(own, dense.Product(sys.root, carried))
		f.scatter(s, all, own)
		b.pixelVariances(s.pixels.of(all), sys.root)
	}
	return all
}

func addColumnSquares(dst []float64, m dense.Matrix) {
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			dst[j] += v * v
		}
	}
}

// evidence is Laplace's log marginal likelihood after a climb, but for terms that depend on the noise alone.
func (f *Fit) evidence() float64 {
	sum := f.height
	addRoot := func(root dense.Matrix, precision []float64) {
		for i := range root.Rows {
			if sum += math.Log(root.At(i, i)); precision[i] > 0 {
				sum += math.Log(precision[i]) / 2
			} else if i < len(f.held) && f.held[i] {
				sum -= math.Log(root.At(i, i))
			}
		}
	}
	addRoot(f.system.root, f.prior.precision)
	for i, s := range f.shots {
		b, precision := &f.system.blocks[i], s.pixels.of(f.prior.precision)
		addRoot(b.root, f.gather(s, f.prior.precision))
		sum += s.integral // the roots below have it too
		for pixel, r := range b.pixelRoots {
			for k := range f.owned {
				sum += math.Log(r[k][k] * math.Sqrt(precision[k*f.Pixels()+pixel]))
			}
		}
	}
	return sum
}
