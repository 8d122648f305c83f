package statfem

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// A load that changes with time keeps the exact step. Over each piece of a gap its amplitudes are taken to be
// cubics, and a flow holds its answer to each power of the time.

const (
	// powers is the number of terms of that polynomial.
	powers = 4
	// driveTolerance is how far the polynomial may miss at the ends of a piece, against the amplitude's size.
	// The miss averages out, so the field's error is far smaller.
	driveTolerance = 1e-5
	// mostHalvings stops the search where an amplitude is not smooth, as √t is not at zero, or a narrow source that crosses the cells.
	mostHalvings, mostMovingHalvings = 24, 5
	// inside keeps a sample off the end of its piece, where the amplitudes may jump.
	inside = 1e-7
)

// cubic samples a piece at Gauss's points, and gives the matrix that turns the samples into the factors of sᵏ/k!, for s from 0 to 1.
var cubic = sync.OnceValues(func() ([]float64, dense.Matrix) {
	points, design := make([]float64, powers), dense.New(powers, powers)
	quad.Legendre{}.FixedLocations(points, make([]float64, powers), 0, 1)
	for i, s := range points {
		taylorTerms(design.Row(i), s)
	}
	fit, _ := dense.Inverse(design) // the points differ
	return points, fit
})

// taylorTerms overwrites dst with sᵏ/k!.
func taylorTerms(dst []float64, s float64) {
	term := 1.0
	for k := range dst {
		dst[k], term = term, term*s/float64(k+1)
	}
}

// drive is the scratch space in which a linear system's coordinates answer to the amplitudes.
type drive struct {
	course            *pdes.Course
	cuts              []float64
	samples, factors  dense.Matrix // a row for each point, or each power
	size, first, last []float64    // of each amplitude
	answer, moved     []float64
}

func (s *System) newDrive() *drive {
	count := s.course.Loads.Cols
	vector := func(n int) []float64 { return make([]float64, n) }
	return &drive{
		course: s.course.Clone(), samples: dense.New(powers, count), factors: dense.New(powers, count),
		size: vector(count), first: vector(count), last: vector(count), answer: vector(s.coordinates), moved: vector(s.coordinates),
	}
}

// addDrive adds to the coordinates what the amplitudes do between two times; a carrier moves them on as well. It overwrites nodes, if there are any, with
// what the modes cannot hold of the boundaries' values at the end.
func (s *System) addDrive(ctx context.Context, w *drive, coordinates, nodes []float64, from, to float64) (err error) {
	if w.cuts, err = w.course.Cuts(w.cuts[:0], from, to); err != nil {
		return err
	}
	clear(w.answer)
	clear(w.size)
	halvings := mostHalvings
	if s.Domain.Problem.Timing == pdes.Moving {
		halvings = mostMovingHalvings
	}
	var cross func(from, to float64, halvings int) error
	cross = func(from, to float64, halvings int) error {
		fits, err := w.fit(ctx, from, to, s.Domain.Problem)
		if err != nil {
			return err
		}
		if middle := from + (to-from)/2; !fits && halvings > 0 && from < middle && middle < to {
			if err := cross(from, middle, halvings-1); err != nil {
				return err
			}
			return cross(middle, to, halvings-1)
		}
		length := to - from
		for k := 1; k < powers; k++ {
			w.factors.Slice(k, powers, 0, w.factors.Cols).Scale(1 / length)
		}
		if s.carrier != nil {
			return s.carrier.carry(ctx, coordinates[len(s.Setting.Offsets):], w.factors, roundGap(length), w.moved)
		}
		flow, err := s.propagator.over(ctx, roundGap(length))
		if err != nil {
			return err
		}
		flow.move.MulVec(w.moved, w.answer, false)
		dense.MulVec(w.answer, flow.drive, w.factors.Data)
		kernel.Axpy(1, w.moved, w.answer)
		if len(nodes) > 0 {
			advance(w.factors, length)
		}
		return nil
	}
	for _, cut := range w.cuts {
		if err := cross(from, cut, halvings); err != nil {
			return err
		}
		from = cut
	}
	kernel.Axpy(1, w.answer, coordinates)
	if len(nodes) == 0 {
		return nil
	}
	dense.MulVec(nodes, s.fringe, w.last)
	if n := s.Domain.Problem.Size; s.Domain.order == 2 {
		dense.MulVec(nodes[n:], s.fringe.Slice(0, n, 0, s.fringe.Cols), w.factors.Row(1))
	}
	kernel.Axpy(1, s.fixed, nodes)
	return nil
}

// fit finds the factors of the amplitudes' polynomials over a piece, and reports whether they hold at its ends.
func (w *drive) fit(ctx context.Context, from, to float64, problem *pdes.Problem) (bool, error) {
	if problem.Straight {
		return true, w.fitLine(ctx, from, to)
	}
	points, fit := cubic()
	for i, share := range points {
		if err := w.course.Amplitudes(ctx, w.samples.Row(i), from+share*(to-from)); err != nil {
			return false, err
		}
		for j, v := range w.samples.Row(i) {
			w.size[j] = max(w.size[j], math.Abs(v))
		}
	}
	if problem.Timing == pdes.Moving { // the entries of one field are judged together
		for _, group := range [][]float64{w.size[:problem.Size], w.size[problem.Size:]} {
			if len(group) > 0 {
				column(group).Fill(slices.Max(group))
			}
		}
	}
	dense.Mul(dense.Set, w.factors, fit, w.samples)
	fits := true
	for end, amplitudes := range [][]float64{w.first, w.last} {
		time := within(from, to, float64(end))
		if err := w.course.Amplitudes(ctx, amplitudes, time); err != nil {
			return false, err
		}
		var terms [powers]float64
		taylorTerms(terms[:], (time-from)/(to-from))
		for j, miss := range amplitudes {
			for k, term := range terms {
				miss -= term * w.factors.At(k, j)
			}
			fits = fits && math.Abs(miss) <= driveTolerance*w.size[j]
		}
	}
	return fits, ctx.Err()
}

// fitLine is fit for amplitudes that are linear.
func (w *drive) fitLine(ctx context.Context, from, to float64) error {
	err := cmp.Or(w.course.Amplitudes(ctx, w.first, within(from, to, 0.25)), w.course.Amplitudes(ctx, w.last, within(from, to, 0.75)))
	clear(w.factors.Data)
	for j, early := range w.first {
		rise := 2 * (w.last[j] - early)
		w.factors.Row(0)[j], w.factors.Row(1)[j], w.last[j] = early-rise/4, rise, w.last[j]+rise/4
	}
	return err
}

// within is the time at a share of a piece, kept just off its ends.
func within(from, to, share float64) float64 {
	margin := min(max(inside*(to-from), 0x1p-47*max(to, -from)), (to-from)/2)
	return min(max(from+share*(to-from), from+margin), to-margin)
}

// findFringe sets what each amplitude adds to the nodal state, beyond what the modes can hold.
// The coordinates are then the field's projection on the modes, which does not jump when a boundary's value does.
func (s *System) findFringe() error {
	d, held := s.Domain, s.course.Held
	s.fringe = dense.New(d.nodalSize(), held.Cols)
	if !d.heldMoves() {
		return nil
	}
	lifts, err := d.lift(held.Cols, func(i int, values []float64) {
		amplitudes, weights := held.Row(i)
		for k, j := range amplitudes {
			values[j] = weights[k]
		}
	})
	if err != nil {
		return err
	}
	s.fringe.Slice(0, lifts.Rows, 0, lifts.Cols).CopyFrom(lifts)
	dense.Mul(dense.Subtract, s.fringe, s.expand(), dense.Product(s.reduce(), s.fringe))
	return nil
}

// heldMoves reports whether any boundary's value changes with time.
func (d *Domain) heldMoves() bool {
	return slices.ContainsFunc(d.Problem.Held, func(h pdes.Held) bool { return h.Timed })
}
