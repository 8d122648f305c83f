package mapping

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// slope is the log likelihood and its gradient at one value of the unknowns, with what its curvature needs.
type slope struct {
	*stated
	filtered
	at, gradient []float64
	misses       Misses
	paths        []*statfem.Path
	// explained has a column for each of the unknowns that were differenced: how much it lowers each whitened innovation.
	differenced []int
	explained   dense.Matrix
}

// nudge is the step of a difference, in a parameter's unit.
const nudge = 1e-5

// slope differentiates in the maps by the smoother's adjoint, and in the few other parameters by differences.
func (u *unknowns) slope(ctx context.Context, data Data, d *statfem.Domain, at []float64, modes int) (*slope, error) {
	trial, err := u.trial(d, at, modes)
	if err != nil {
		return nil, err
	}
	s := &slope{at: slices.Clone(at), gradient: make([]float64, u.count)}
	if s.stated, err = state(ctx, data, trial); err != nil {
		return nil, err
	}
	if s.filtered, err = s.filter(ctx); err != nil {
		return nil, err
	}
	s.misses = Misses{Modes: modes, Chi2: kernel.Dot(s.whitened, s.whitened), Count: len(s.whitened)}
	if err := u.adjoint(ctx, s); err != nil {
		return nil, err
	}
	differenced := u.parameters[len(u.maps):]
	if isDifferenced(data, d) {
		differenced, s.paths = u.parameters, nil
	}
	var steps []float64
	for _, p := range differenced {
		step, count := nudge*p.unit, 1
		if p.value(at[p.first]+step) == p.Max {
			step = -step
		}
		if p.mapped {
			count = len(u.wavenumber2)
		}
		for k := range count {
			s.differenced, steps = append(s.differenced, p.first+k), append(steps, step)
		}
	}
	s.explained = dense.New(len(s.whitened), len(steps))
	return s, cores.Each(len(steps), func(i int) error {
		unknown, step, moved := s.differenced[i], steps[i], slices.Clone(at)
		moved[unknown] += step
		trial, err := u.trial(d, moved, modes)
		if err != nil {
			return err
		}
		there, err := filter(ctx, data, trial)
		if err != nil {
			return err
		}
		// The difference of the likelihoods has a term in the step's square, which would pull on what is well determined.
		rise := there.logLikelihood - s.logLikelihood
		for k, whitened := range there.whitened {
			s.explained.Set(k, i, (s.whitened[k]-whitened)/step)
			rise += (s.whitened[k] - whitened) * (s.whitened[k] - whitened) / 2
		}
		s.gradient[unknown] = rise / step
		return nil
	})
}

// isDifferenced reports whether the maps' gradient is taken by differences too. The adjoint holds a nonlinear equation's tangents fixed,
// and needs many steps between rows to follow a beam's fast modes. On a line a map has so few modes that the exact way costs no more.
func isDifferenced(data Data, d *statfem.Domain) bool {
	return data.ReadsEquation() || d.Dim() == 1 && (!d.Linear() || d.Order() == 2)
}

// adjoint sets the gradient in the maps.
func (u *unknowns) adjoint(ctx context.Context, s *slope) error {
	var names []string
	var units []float64
	for _, p := range u.maps {
		names, units = append(names, p.Name), append(units, p.unit)
	}
	atVertices, err := s.smooth(ctx, names, units)
	for i := 0; err == nil && i < len(u.maps); i++ {
		dense.MulVecT(dense.Set, u.of(u.maps[i], s.gradient), u.modes[s.Domain.Mesh], atVertices.Row(i))
	}
	return err
}

// smooth returns the log likelihood's gradient in each named shape at each vertex, and sets the paths and the misses.
func (s *slope) smooth(ctx context.Context, names []string, units []float64) (dense.Matrix, error) {
	sensitivity, err := s.system.Sensitivity(ctx, names, units)
	if err != nil {
		return dense.Matrix{}, err
	}
	rank, alike := s.system.Rank(), make([]float64, len(s.records))
	var clocks [][]float64
	for i, r := range s.records {
		if clocks = append(clocks, r.Model.Times); s.system.Linear() {
			i = r.Like
		}
		alike[i]++
	}
	s.misses.Pull, s.misses.Weight, s.misses.Gap = dense.New(rank, rank), dense.New(rank, rank), stats.UsualGap(stats.Gaps(clocks...))
	s.paths = make([]*statfem.Path, len(s.records))
	gradient := sensitivity.NewGradient()
	// Records go a batch at a time, which bounds the memory and fixes the order of the sums.
	for first := 0; first < len(s.records); first += recordBatch {
		parts := make([]struct{ gradient, pull, weight dense.Matrix }, min(recordBatch, len(s.records)-first))
		err := cores.Each(len(parts), func(k int) error {
			i, part := first+k, &parts[k]
			r, path := s.records[i], sensitivity.NewPath(s.records[i].Model.Times)
			slopes := dense.New(len(r.Model.Times), rank)
			s.paths[i], part.weight = path, dense.New(rank, rank)
			_, err := r.Model.Smooth(ctx, r.Observer, kalman.Want{Brief: true, Weights: alike[i] > 0, Visit: path.Visit, Adjoint: func(a kalman.Adjoint) {
				path.Adjoint(a)
				if copy(slopes.Row(a.Row), a.Slope); alike[i] > 0 {
					part.weight.AddScaled(alike[i], a.Weight)
				}
			}})
			if err != nil {
				return err
			}
			if part.gradient, err = path.Gradient(ctx); err != nil {
				return err
			}
			part.pull = dense.Product(slopes.Transposed(), slopes)
			part.gradient.AddScaled(alike[i], path.CovarianceGradient())
			return nil
		})
		if err != nil {
			return gradient, err
		}
		for _, part := range parts {
			gradient.AddScaled(1, part.gradient)
			s.misses.Pull.AddScaled(1, part.pull)
			s.misses.Weight.AddScaled(1, part.weight)
		}
	}
	return gradient, nil
}

// recordBatch is the most records that are worked on at once.
const recordBatch = 4
