package statfem

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Path gathers one record's smoothed states and adjoint, and from them differentiates its likelihood in the shapes.
// The state is taken to be linear between rows, so the error falls as the square of their gap.
type Path struct {
	*Sensitivity
	times  []float64
	states dense.Matrix
	// pulls has, for each row, the likelihood's gradient in a force on the coordinates that peaks at that row.
	pulls dense.Matrix
	// spread is the gradient in the generator that comes through the covariances.
	spread, ahead, product dense.Matrix
}

// NewPath has room for a record at these times.
func (v *Sensitivity) NewPath(times []float64) *Path {
	rank := v.system.rank
	return &Path{Sensitivity: v, times: times, states: dense.New(len(times), v.system.Size()), pulls: dense.New(len(times), rank)}
}

// Visit is for kalman.Want.
func (p *Path) Visit(row kalman.Smoothed) { copy(p.states.Row(row.Row), row.Mean) }

// Adjoint is for kalman.Want.
func (p *Path) Adjoint(a kalman.Adjoint) {
	w := p.over(p.times[a.Row] - p.times[a.Row-1])
	dense.MulVecT(dense.Add, p.pulls.Row(a.Row-1), w.first, a.Slope)
	dense.MulVecT(dense.Add, p.pulls.Row(a.Row), w.last, a.Slope)
	if a.Weight.Rows == 0 {
		return
	}
	rank := a.Cov.Rows
	if p.spread.Rows == 0 {
		p.spread, p.ahead, p.product = dense.New(rank, rank), dense.New(rank, rank), dense.New(rank, rank)
	}
	// The state at the step's end has the covariance F·P with that at its start, and F·P·Fᵀ + Q with itself.
	a.F.Sandwich(p.ahead, a.Cov, p.product, false)
	a.Q.AddTo(p.ahead)
	dense.Mul(dense.Set, p.product, a.Weight, p.ahead)
	dense.MulT(dense.Subtract, p.spread, w.last, p.product)
	dense.Mul(dense.Set, p.product, a.Weight, dense.Product(a.F.Full(), a.Cov))
	dense.MulT(dense.Subtract, p.spread, w.first, p.product)
}

// Gradient is that of −χ²/2, as NewGradient lays it out.
func (p *Path) Gradient(ctx context.Context) (dense.Matrix, error) {
	gradient, forces := p.NewGradient(), p.newForces()
	var tests dense.Matrix
	for row := range p.times {
		if row%pathBatch == 0 {
			tests = dense.Product(p.pulls.Slice(row, min(row+pathBatch, len(p.times)), 0, p.pulls.Cols), p.project)
		}
		slopes, err := forces.at(ctx, row)
		if err != nil {
			return gradient, err
		}
		test := tests.Row(row % pathBatch)
		for i, n := range p.nudges {
			own := gradient.Row(n.shape)
			for k, slope := range slopes.Row(i) {
				if n.cause[k] >= 0 {
					own[n.cause[k]] += test[k] * slope
				}
			}
		}
	}
	return gradient, nil
}

// CovarianceGradient is the rest of the log likelihood's gradient, which does not depend on the readings. It needs the adjoint's weights.
func (p *Path) CovarianceGradient() dense.Matrix {
	gradient := p.NewGradient()
	if p.spread.Rows > 0 {
		p.addCovariance(gradient, p.spread)
	}
	return gradient
}

// pathBatch is the number of rows that are taken to the mesh in one product.
const pathBatch = 32

// pathForces differentiates the forces along a path, quickly if the rows come in order.
type pathForces struct {
	*Path
	work   *imbalance
	first  int
	fields dense.Matrix // the nodal states of some rows from first on
	rate   []float64
}

func (p *Path) newForces() *pathForces {
	return &pathForces{Path: p, work: p.newImbalance(), rate: make([]float64, p.expand.Cols)}
}

func (f *pathForces) at(ctx context.Context, row int) (slopes dense.Matrix, err error) {
	s := f.system
	before, after := max(row-1, 0), min(row+1, len(f.times)-1)
	if before < f.first || after >= f.first+f.fields.Rows {
		states := f.states.Slice(before, min(before+pathBatch, len(f.times)), 0, f.states.Cols)
		f.fields.Resize(states.Rows, f.expand.Cols)
		f.first = before
		dense.Mul(dense.Set, f.fields, states.Slice(0, states.Rows, len(s.Setting.Offsets), s.coordinates), f.expand)
		for i := range states.Rows {
			_, nodes, _ := s.parts(states.Row(i))
			if !s.hasNodes() {
				nodes = s.fixed
			}
			kernel.Axpy(1, nodes, f.fields.Row(i))
		}
	}
	clear(f.rate)
	if gap := f.times[after] - f.times[before]; gap > 0 {
		kernel.Axpy(1/gap, f.fields.Row(after-f.first), f.rate)
		kernel.Axpy(-1/gap, f.fields.Row(before-f.first), f.rate)
	}
	return f.work.slopes, f.differentiate(ctx, f.work, f.fields.Row(row-f.first), f.rate, f.times[row])
}

// Push is for kalman's Regress. Each shape has a matrix of directions, with a row for each vertex, whose columns are the unknowns in turn.
// It is for after Gradient has succeeded.
func (p *Path) Push(ctx context.Context, directions []dense.Matrix) func(row int, effects kalman.Matrix) {
	m := &pathMemory{pathForces: p.newForces(), directions: directions}
	for _, d := range directions {
		m.count += d.Cols
	}
	before, after, known := dense.New(p.system.rank, m.count), dense.New(p.system.rank, m.count), -1
	return func(row int, effects kalman.Matrix) {
		if before, after = after, before; known != row-1 {
			m.tendencies(ctx, before, row-1)
		}
		m.tendencies(ctx, after, row)
		w := p.over(p.times[row] - p.times[row-1])
		dense.Mul(dense.Add, effects, w.first, before)
		dense.Mul(dense.Add, effects, w.last, after)
		known = row
	}
}

// pathMemory saves taking every row's forces from the mesh to the coordinates, which on a plane costs ten times all the rest.
// A smooth path's forces are nearly combinations of a few earlier ones, so it keeps those, made orthonormal, with their images.
type pathMemory struct {
	*pathForces
	directions []dense.Matrix
	count      int
	seen       [][]float64
	images     []dense.Matrix
	spread     dense.Matrix
}

// tendencies overwrites dst with how fast each direction moves the coordinates at a row.
func (m *pathMemory) tendencies(ctx context.Context, dst dense.Matrix, row int) {
	const most, tolerance = 32, 0.05
	slopes, _ := m.at(ctx, row) // Gradient has been this way
	if m.system.Domain.Dim() == 1 {
		m.image(dst, slopes)
		return
	}
	if len(m.seen) == most {
		m.seen, m.images = m.seen[:0], m.images[:0]
	}
	dst.Fill(0)
	whole := kernel.Dot(slopes.Data, slopes.Data)
	for i, old := range m.seen {
		share := kernel.Dot(old, slopes.Data)
		kernel.Axpy(-share, old, slopes.Data)
		dst.AddScaled(share, m.images[i])
	}
	if left := kernel.Dot(slopes.Data, slopes.Data); left > tolerance*tolerance*whole {
		novel, image := slopes.Clone(), dense.New(dst.Rows, dst.Cols)
		novel.Scale(1 / math.Sqrt(left))
		m.image(image, novel)
		m.seen, m.images = append(m.seen, novel.Data), append(m.images, image)
		dst.AddScaled(math.Sqrt(left), image)
	}
}

func (m *pathMemory) image(dst, slopes dense.Matrix) {
	m.spread.Resize(slopes.Cols, m.count)
	m.spread.Fill(0)
	firsts := []int{0}
	for i, d := range m.directions {
		firsts = append(firsts, firsts[i]+d.Cols)
	}
	for k := range slopes.Cols {
		for i, n := range m.nudges {
			if n.cause[k] >= 0 {
				kernel.Axpy(slopes.At(i, k), m.directions[n.shape].Row(n.cause[k]), m.spread.Row(k)[firsts[n.shape]:])
			}
		}
	}
	dense.Mul(dense.Set, dst, m.project, m.spread)
}
