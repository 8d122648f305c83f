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
	// pixelRoots has the inverse Cholesky factor of each pixel's own terms, row by row.
	pixelRoots [][3]float64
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

func (f *Fit) factorShared() {
	precision := slices.Clone(f.shared.of(f.prior.precision))
	for j, u := range f.Unknowns {
		if _, slope := surprise(u, f.x[j]); f.held[j] {
			precision[j] = fixed
		} else {
			precision[j] = slope*slope + vagueness
		}
	}
	precision[f.level.from] = 1
	f.system.root = dense.New(len(precision), len(precision))
	dense.InverseRoot(f.system.root, f.system.left.Clone(), precision)
}

func (b *block) eliminatePixels(precision []float64) {
	b.pixelRoots = make([][3]float64, len(b.own))
	for pixel, own := range b.own {
		first := 1 / math.Sqrt(own[0]+precision[2*pixel])
		shared := own[1] * first
		second := 1 / math.Sqrt(max(own[2]-shared*shared, 0)+precision[2*pixel+1])
		b.pixelRoots[pixel] = [3]float64{first, -shared * first * second, second}
		top, bottom := b.coupling.Row(2*pixel), b.coupling.Row(2*pixel+1)
		for j, v := range top {
			top[j] = first * v
			bottom[j] = second * (bottom[j] - shared*top[j])
		}
	}
	dense.GramLower(dense.Subtract, b.information, b.coupling)
}

// solve returns the posterior covariance times a gradient, which is the Gauss-Newton step.
func (f *Fit) solve(slope []float64) []float64 {
	sys, shared := &f.system, f.shared.size()
	step, rest := make([]float64, len(slope)), slices.Clone(f.shared.of(slope))
	whitened := make([][]float64, len(f.shots))
	for i, s := range f.shots {
		b, pixels, by := &sys.blocks[i], s.pixels.of(step), s.pixels.of(slope)
		for pixel, r := range b.pixelRoots {
			pixels[2*pixel], pixels[2*pixel+1] = r[0]*by[2*pixel], r[1]*by[2*pixel]+r[2]*by[2*pixel+1]
		}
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
		for pixel, r := range b.pixelRoots {
			first, second := pixels[2*pixel]-taken[2*pixel], pixels[2*pixel+1]-taken[2*pixel+1]
			pixels[2*pixel], pixels[2*pixel+1] = r[0]*first+r[1]*second, r[2]*second
		}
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

// pixelVariances works out what the other unknowns add at a sample of the pixels, each of which stands for those that follow it.
func (b *block) pixelVariances(dst []float64, sharedRoot dense.Matrix) {
	const sample = 127
	stride, own := len(b.own)/sample+1, b.root.Rows
	picked := dense.New(2*((len(b.own)+stride-1)/stride), b.coupling.Cols)
	for k := range picked.Rows / 2 {
		pixel := k * stride
		r := b.pixelRoots[pixel]
		kernel.Axpy(r[0], b.coupling.Row(2*pixel), picked.Row(2*k))
		kernel.Axpy(r[1], b.coupling.Row(2*pixel+1), picked.Row(2*k))
		kernel.Axpy(r[2], b.coupling.Row(2*pixel+1), picked.Row(2*k+1))
	}
	picked = picked.Transposed()
	local, rest := dense.Product(b.root, picked.Slice(0, own, 0, picked.Cols)), picked.Slice(own, picked.Rows, 0, picked.Cols)
	dense.MulT(dense.Subtract, rest, b.reach, local)
	added := make([]float64, picked.Cols)
	addColumnSquares(added, local)
	addColumnSquares(added, dense.Product(sharedRoot, rest))
	for pixel, r := range b.pixelRoots {
		dst[2*pixel], dst[2*pixel+1] = r[0]*r[0]+r[1]*r[1]+added[pixel/stride*2], r[2]*r[2]+added[pixel/stride*2+1]
	}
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
		for pixel, r := range b.pixelRoots {
			sum += math.Log(r[0] * r[2] * math.Sqrt(precision[2*pixel]*precision[2*pixel+1]))
		}
	}
	return sum
}
