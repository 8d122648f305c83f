package statfem

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Setting holds the numbers that a fit may vary. With its Physics, it is all that is needed to rebuild a System.
type Setting struct {
	// Params overrides the Physics' parameters.
	Params map[string]float64 `json:"params,omitempty"`
	// Process and Length describe the forcing, as in Noise.
	Process float64 `json:"process"`
	Length  float64 `json:"length"`
	Start   Start   `json:"start"`
	// Fields may set any of several fields apart.
	Fields map[string]FieldSetting `json:"fields,omitempty"`
	// Drivers has an entry for each of the Domain's.
	Drivers map[string]Driver `json:"drivers,omitempty"`
	// Edges has an entry for each of the Domain's.
	Edges map[string]Driver `json:"edges,omitempty"`
	// Offsets are the prior standard deviations of constant states that a caller can add to readings.
	Offsets []float64 `json:"offsets,omitempty"`
	// Sampling, if positive, is the time between readings whose errors last from one to the next. Modes that swing
	// too fast for it are given no variance: one that aliased to a standstill would pass for those errors, and make a false peak.
	Sampling float64 `json:"sampling,omitempty"`
	// Gap, if positive, is the usual time between rows. A step that is a full matrix is found several times sooner for that gap than for others.
	Gap float64 `json:"gap,omitempty"`
	// Covered, if positive, is the most modes that the covariance covers under the exact scheme. The mean keeps them all.
	// It suits a known first state, where only the forcing is uncertain and a fine mesh is for the mean's sake.
	Covered int `json:"covered,omitempty"`
	// MaxRank, if positive, lowers RankLimit. A linear system that is coupled, or on a large mesh, then
	// drops its rougher modes altogether, even from the mean. It suits a coarse search.
	MaxRank int `json:"max_rank,omitempty"`
}

// Start describes a first state that is not known.
type Start struct {
	// Level is its mean, away from boundaries with a fixed value.
	Level float64 `json:"level"`
	// SD is its standard deviation about that. With no SD, no Process, and no drivers or offsets, a System carries no covariance.
	SD float64 `json:"sd"`
	// Length is its correlation length, the Domain's DefaultLength if zero.
	Length float64 `json:"length,omitempty"`
}

// System is a Domain at one Setting, as dynamics for the filter. It is safe for concurrent use.
//
// Its state is the offsets, then the basis's coordinates, and then, where the mean
// is stepped on the mesh or a boundary's value changes, a nodal state that is added to what the coordinates give.
// Last comes a clock, if anything depends on the time.
type System struct {
	Domain  *Domain
	Setting Setting

	nodal       *nodal
	course      *pdes.Course
	basis       *basis
	fixed       []float64    // as the basis's, for this Setting
	fringe      dense.Matrix // what each amplitude adds to the nodal state
	onNodes     bool         // the mean is stepped on the mesh
	modes       int          // how many the generator covers
	coordinates int          // offsets included
	rank        int
	frequencies []float64   // of each mode, for a second-order equation
	propagator  *propagator // for a linear equation
	motion      *motion
	carrier     *carrier     // for its mean, where the propagator has only the covered modes
	noise       dense.Matrix // the generator's, for a nonlinear one
	rates       dense.Matrix // the generator's move, which a Sensitivity needs
	steppers    sync.Pool
}

// System assembles the equation at a Setting.
func (d *Domain) System(ctx context.Context, setting Setting) (*System, error) {
	d = d.withCycles(setting)
	s := &System{Domain: d, Setting: setting, onNodes: !d.Linear() || d.large() && setting.MaxRank == 0}
	var err error
	if s.nodal, s.course, err = d.assemble(ctx, setting); err != nil {
		return nil, err
	}
	s.steppers.New = func() any { return newStepper(s) }
	certain := setting.Process == 0 && setting.Start.SD == 0 && d.swings()+len(setting.Offsets) == 0
	if certain && s.onNodes {
		s.basis = &basis{expand: dense.New(d.nodalSize(), 0)}
		return s, nil
	}
	if s.basis, err = d.loadBasis(ctx); err != nil {
		return nil, err
	}
	if s.modes = s.basis.vectors.Cols; d.stepsNodes() {
		s.modes = s.mostUncertainModes()
	}
	s.coordinates = s.firstMode() + d.order*s.modes
	if s.fixed, err = s.basis.fixedFor(d, s.nodal.Held); err != nil {
		return nil, err
	}
	if !s.onNodes {
		if err := s.findFringe(); err != nil {
			return nil, err
		}
	}
	generator, err := s.generator(ctx)
	if err != nil {
		return nil, err
	}
	if !dense.Finite(generator.move.Data) || !dense.Finite(generator.noise.Data) {
		return nil, errors.New("the equation's coefficients overflow with these parameters")
	}
	sizes := s.chooseSize(s.uncoupledBlocks(generator))
	if certain {
		s.rank = 0
	}
	if d.Physics.Shapes != nil {
		s.rates = generator.block(0, s.rank).move
	}
	if covered := s.firstMode() + d.order*setting.Covered; s.coversFew() && slices.Max(sizes) > covered && !certain {
		s.carrier, s.rank = s.motion.carrier(), min(s.rank, covered)
		generator, sizes = generator.block(0, s.rank), leadingSizes(sizes, s.rank)
		generator.drive = dense.Matrix{Rows: s.rank}
	}
	if d.Linear() {
		s.propagator = newPropagator(generator, sizes, s.rank, d)
		s.propagator.usual = roundGap(setting.Gap)
		// The modes of a uniform medium answer to the boundaries' signals, which are few, and not to each other.
		if d.swings() > 0 && d.Physics.Shapes == nil && len(s.modeBlocks(generator.move)) == generator.move.Rows-s.firstMode() {
			s.propagator.signals = s.firstMode()
		}
	} else {
		s.noise = generator.block(0, s.rank).noise
	}
	return s, nil
}

func (d *Domain) assemble(ctx context.Context, setting Setting) (*nodal, *pdes.Course, error) {
	course, err := d.Problem.Course(ctx, setting.Params)
	if err != nil {
		return nil, nil, err
	}
	signals, err := d.newSignals(setting, course.Base.Incoming)
	return &nodal{Operators: course.Base, domain: d, signals: signals}, course, err
}

// chooseSize sets how many coordinates are kept and how many are uncertain, and returns the blocks of those kept.
func (s *System) chooseSize(sizes []int) []int {
	d, first := s.Domain, s.firstMode()
	s.rank = first + d.order*s.mostUncertainModes()
	if d.Linear() {
		// The modes past the last block that noise reaches are never uncertain, so leaving them out is exact.
		reached := s.reach(s.startSpectrum())
		if s.Setting.Process > 0 {
			reached = max(reached, s.reach(s.spectrum(s.Setting.Length)))
		}
		end := 0
		for i := 0; end < first+d.order*reached; i++ {
			end += sizes[i]
		}
		s.rank = min(s.rank, end)
	}
	coarse := s.Setting.MaxRank > 0 && slices.Max(sizes) > 2*d.order && !s.coversFew()
	if s.onNodes || coarse && !d.heldMoves() {
		s.coordinates = s.rank
	}
	return leadingSizes(sizes, s.coordinates)
}

// leadingSizes cuts blocks off at a number of coordinates.
func leadingSizes(sizes []int, coordinates int) []int {
	for end, i := 0, 0; ; i++ {
		if end += sizes[i]; end >= coordinates {
			return append(sizes[:i], sizes[i]-end+coordinates)
		}
	}
}

func (s *System) coversFew() bool {
	return s.Setting.Covered > 0 && s.Domain.Physics.Scheme == Exact && s.Domain.Physics.Shapes == nil
}

func (s *System) mostUncertainModes() int {
	d := s.Domain
	return min(s.basis.vectors.Cols, max(1, min(d.rankLimit, cmp.Or(s.Setting.MaxRank, d.rankLimit))/d.order))
}

func (s *System) firstMode() int { return len(s.Setting.Offsets) + 2*s.Domain.swings() }

// expand is the basis for the coordinates that are kept.
func (s *System) expand() dense.Matrix {
	return s.basis.expand.Slice(0, s.basis.expand.Rows, 0, s.coordinates-len(s.Setting.Offsets))
}

// reduce is the left inverse of expand.
func (s *System) reduce() dense.Matrix {
	return s.basis.reduce.Slice(0, s.coordinates-len(s.Setting.Offsets), 0, s.basis.reduce.Cols)
}

// Size is the length of the state's mean.
func (s *System) Size() int {
	size := s.coordinates
	if s.hasNodes() {
		size += s.Domain.nodalSize()
	}
	if s.Domain.Timed() {
		size += 2
	}
	return size
}

func (s *System) hasNodes() bool { return s.onNodes || s.Domain.heldMoves() }

// parts views those of a mean. The clock is its time, and the gap across which it came.
func (s *System) parts(mean []float64) (coordinates, nodes, clock []float64) {
	end := s.coordinates
	if s.hasNodes() {
		end += s.Domain.nodalSize()
	}
	return mean[:s.coordinates], mean[s.coordinates:end], mean[end:]
}

// Nodal overwrites y with the nodal state that a mean stands for: the problem's unknowns, then
// their rates if the equation is second order, then what moves the boundaries.
func (s *System) Nodal(y, mean []float64) {
	coordinates, nodes, _ := s.parts(mean)
	if !s.hasNodes() {
		nodes = s.fixed
	}
	dense.MulVec(y, s.expand(), coordinates[len(s.Setting.Offsets):])
	kernel.Axpy(1, nodes, y)
}

// Rank is the number of leading entries of the state that the covariance covers. The first are the Setting's Offsets.
func (s *System) Rank() int { return s.rank }

// Frequencies returns each mode's angular frequency, from the smoothest up. A first-order equation has none.
func (s *System) Frequencies() []float64 { return s.frequencies }

// Linear implements kalman.Dynamics.
func (s *System) Linear() bool { return s.Domain.Linear() }

// Step implements kalman.Dynamics.
func (s *System) Step(ctx context.Context, mean []float64, from, to float64) (kalman.Transition, error) {
	work := s.steppers.Get().(*stepper)
	defer s.steppers.Put(work)
	coordinates, nodes, clock := s.parts(mean)
	if len(clock) > 0 {
		clock[0], clock[1] = to, to-from
	}
	if !s.Linear() {
		s.Nodal(work.scratch, mean)
		copy(nodes, work.scratch)
		clear(coordinates[len(s.Setting.Offsets):])
		return work.crossWithTangent(ctx, nodes, from, to)
	}
	if s.onNodes {
		if err := work.cross(ctx, nodes, from, to, nil); err != nil || s.propagator == nil {
			return kalman.Transition{}, err
		}
	}
	flow, err := s.propagator.over(ctx, roundGap(to-from))
	if err != nil {
		return kalman.Transition{}, err
	}
	if s.carrier == nil {
		copy(work.scratch, coordinates)
		flow.move.MulVec(coordinates, work.scratch, false)
		kernel.Axpy(1, flow.shift, coordinates)
	}
	if work.drive != nil {
		err = s.addDrive(ctx, work.drive, coordinates, nodes, from, to)
	} else if s.carrier != nil {
		err = s.carrier.carry(ctx, coordinates[len(s.Setting.Offsets):], dense.Matrix{}, roundGap(to-from), work.scratch)
	}
	dense.FlushTiny(coordinates)
	return flow.transition, err
}
