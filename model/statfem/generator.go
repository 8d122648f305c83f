package statfem

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// spectrum is each mode's variance under a unit kernel of this length, or nil where the kernel is white.
// Its far tail is lowered to exactly zero, and smoothly, so that dropping those modes leaves the likelihood continuous in the length.
func (s *System) spectrum(length float64) []float64 {
	if s.Domain.Mesh == nil {
		return slices.Repeat([]float64{1}, s.basis.vectors.Cols)
	}
	if length == 0 {
		return nil
	}
	variances := s.basis.modes.Smooth(length)
	cut := variances[0] * [...]float64{1: 1e-9, 2: 1e-5}[s.Domain.Mesh.Dim]
	for k, v := range variances {
		variances[k] = max(0, v-cut)
	}
	for k, frequency := range s.frequencies {
		variances[k] *= math.Exp(-min(30, squared(squared(frequency*s.Setting.Sampling/math.Pi))))
	}
	return variances
}

// reach is the number of leading modes to which a spectrum gives any variance.
func (s *System) reach(spectrum []float64) int {
	most := s.modes
	if s.coversFew() {
		most = min(most, s.Setting.Covered)
	}
	if end := slices.Index(spectrum, 0); end >= 0 {
		return min(end, most)
	}
	return most
}

// modalCov is the covariance of the forcing of the first count modes under a spectrum.
func (s *System) modalCov(spectrum []float64, count int) dense.Matrix {
	var cov dense.Matrix
	if spectrum == nil {
		cov = s.basis.white().Slice(0, count, 0, count).Clone()
	} else {
		cov = dense.Diagonal(spectrum[:count])
	}
	for k := 0; s.Setting.Fields != nil && k < count; k++ { // the modes of two fields are independent
		column(cov.Row(k)).Scale(squared(s.field(s.basis.owners[k]).Forcing))
	}
	return cov
}

// generator is the linear part of the equation in the coordinates, offsets included. It also sets the frequencies.
func (s *System) generator(ctx context.Context) (affine, error) {
	d, b, offsets := s.Domain, s.basis, len(s.Setting.Offsets)
	mass := s.nodal.newImplicit()
	if err := mass.factor(ctx, 0, s.nodal.A); err != nil {
		return affine{}, err
	}
	size := s.coordinates
	reduced := func(dst, forces dense.Matrix) {
		mass.solve(forces, make([]float64, len(forces.Data)))
		dense.Mul(dense.Set, dst, s.reduce(), forces)
	}
	s.motion = s.loadMotion(reduced)
	g := affine{move: dense.New(size, size), noise: dense.New(size, size), drive: dense.New(size, s.fringe.Cols), shift: append(make([]float64, offsets), s.motion.shift...)}
	g.move.Slice(offsets, size, offsets, size).CopyFrom(s.motion.move)
	g.drive.Slice(offsets, size, 0, g.drive.Cols).CopyFrom(s.motion.drive)
	for k := s.firstMode(); d.order == 2 && k < size; k += 2 {
		s.frequencies = append(s.frequencies, math.Sqrt(math.Abs(g.move.At(k+1, k))))
	}

	drivers, forced := d.swings(), 0
	spectrum := s.spectrum(s.Setting.Length)
	if s.Setting.Process > 0 {
		forced = s.reach(spectrum)
	}
	if drivers+forced == 0 {
		return g, nil
	}
	forces := dense.New(d.nodalSize(), drivers+forced)
	_, top, rates := d.split(forces)
	sources := dense.New(drivers+forced, drivers+forced)
	for j, w := range s.nodal.swings {
		rates.Set(d.rateIndex(j), j, 1)
		sources.Set(j, j, squared(w.jolt))
	}
	if forced > 0 {
		top.Slice(0, top.Rows, drivers, top.Cols).CopyFrom(sparseProduct(s.nodal.G, b.vectors.Slice(0, top.Rows, 0, forced)))
		sources.Slice(drivers, top.Cols, drivers, top.Cols).AddScaled(squared(s.Setting.Process), s.modalCov(spectrum, forced))
	}
	for _, held := range d.held {
		clear(top.Row(held.index))
	}
	loading := dense.New(size, forces.Cols)
	reduced(loading.Slice(offsets, size, 0, loading.Cols), forces)
	dense.Mul(dense.Set, g.noise, dense.Product(loading, sources), loading.Transposed())
	g.noise.Symmetrize()
	return g, nil
}

// uncoupledBlocks cuts the coordinates into runs that the generator does not couple beyond rounding.
func (s *System) uncoupledBlocks(g affine) (sizes []int) {
	offsets := len(s.Setting.Offsets)
	sizes = slices.Repeat([]int{1}, offsets)
	if s.Domain.swings() > 0 || s.Domain.Physics.Shapes != nil {
		return append(sizes, g.move.Rows-offsets)
	}
	return append(sizes, s.modeBlocks(g.move, g.noise)...)
}

// modeBlocks cuts the modes' coordinates into runs that none of some matrices couples beyond rounding.
// Entries are compared only with those in the same units: value with value, rate with value, and so on.
func (s *System) modeBlocks(matrices ...dense.Matrix) (sizes []int) {
	const rounding = 1e-11
	size, first, order := matrices[0].Rows, s.firstMode(), s.Domain.order
	// last[i] is the furthest coordinate that i is coupled to.
	last := make([]int, size-first)
	for _, whole := range matrices {
		m := whole.Slice(first, size, first, size)
		var largest [2][2]float64
		for i := range m.Rows {
			for j, v := range m.Row(i) {
				largest[i&(order-1)][j&(order-1)] = max(largest[i&(order-1)][j&(order-1)], math.Abs(v))
			}
		}
		for i := range m.Rows {
			for j, v := range m.Row(i) {
				if math.Abs(v) > rounding*largest[i&(order-1)][j&(order-1)] {
					last[min(i, j)] = max(last[min(i, j)], i, j)
				}
			}
		}
	}
	for first, end, i := 0, 0, 0; i < len(last); i++ {
		if end = max(end, last[i]); i >= end {
			sizes, first = append(sizes, i+1-first), i+1
		}
	}
	return sizes
}

func squared(v float64) float64 { return v * v }

// block returns the law of the coordinates from first up to end, with the rest left out.
func (a affine) block(first, end int) affine {
	return affine{
		move: a.move.Slice(first, end, first, end).Clone(), noise: a.noise.Slice(first, end, first, end).Clone(),
		drive: a.drive.Slice(first, end, 0, a.drive.Cols).Clone(), shift: a.shift[first:end],
	}
}
