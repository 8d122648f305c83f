// Package mapping learns a coefficient or a source at every place, with a band, and says where it differs from uniform.
//
// A map is a sum of the mesh's smoothest modes under a Matérn prior. The smoother's adjoint gives the likelihood's gradient
// at every vertex in one pass, and Gauss-Newton steps find the peak. The prior's size, length and smoothness are
// averaged over by their evidence, beside the chance that the sample is uniform.
package mapping

import (
	"context"
	"fmt"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Data are readings, with the noise levels that have been found for them so far. They do not change.
type Data interface {
	// Records states the readings for the filter.
	Records(ctx context.Context, trial Trial) (*statfem.System, []Record, error)
	// Retuned returns the data with noise levels that suit a trial, and whether they hardly moved. The misses are those of the latest pass.
	Retuned(ctx context.Context, trial Trial, misses Misses) (data Data, settled bool, err error)
	// ReadsEquation reports whether a reading may depend on a map other than through the state, as a flux or an acceleration
	// does. The adjoint does not see that, so the gradient is then taken by differences.
	ReadsEquation() bool
}

// Trial is the physics at one guess of the maps.
type Trial struct {
	// Domain has the maps' shapes, and Params the numbers that they shape, with the other learned parameters.
	Domain *statfem.Domain
	Params infer.Values
	// Modes is how many the field keeps.
	Modes int
	// OpenLoop allows no random forcing.
	OpenLoop bool
}

// Record is one unbroken stretch of readings. Its state is the System's.
type Record struct {
	Model    kalman.Model
	Observer kalman.Observer
	// Like is the index of the first record with the same gaps, sensors and first covariance, which may be its own.
	Like int
}

// Misses sums what a pass of the smoother found over all records.
type Misses struct {
	// Modes is how many the field kept.
	Modes int
	// Chi2 is the sum of the squares of Count whitened innovations.
	Chi2  float64
	Count int
	// The log likelihood's gradient in the covariance that a step of Gap gains is (Pull − Weight)/2.
	Pull, Weight kalman.Matrix
	Gap          float64
}

// Result is the maps that a physics asks for.
type Result struct {
	Maps map[string]*Map
	// Domain is the one that was given, with the maps' shapes, and Params are the numbers that go with it.
	Domain *statfem.Domain
	Params infer.Values
	// Posterior has the learned parameters, whose doubts include the maps'. That of a map is its mean over the mesh.
	Posterior *infer.Posterior
	Checks    []infer.Check
	// Process is the level of random forcing that the maps leave a need for.
	Process float64

	// at is the unknowns, and price the log likelihood that the maps' freedom costs in evidence.
	at    []float64
	price float64
}

// Fit learns the domain's maps. start holds the learned parameters of a uniform fit, or failing that guesses.
// progress, if not nil, is told the fraction done.
func Fit(ctx context.Context, domain *statfem.Domain, data Data, start infer.Values, progress func(float64)) (*Result, error) {
	return learn(ctx, domain, data, start, nil, progress)
}

// learn climbs from an earlier result on the same mesh, if there is one.
func learn(ctx context.Context, domain *statfem.Domain, data Data, start infer.Values, earlier *Result, progress func(float64)) (*Result, error) {
	meshes, err := chooseMeshes(domain)
	if err != nil {
		return nil, err
	}
	unknowns, err := newUnknowns(ctx, domain, meshes, start)
	if err != nil {
		return nil, err
	}
	s := &search{unknowns: unknowns, data: data, at: unknowns.first(), progress: progress}
	if earlier != nil {
		s.at = earlier.at
	}
	// A few modes find the maps roughly, at a tenth of the cost of all.
	full := resolution(domain)
	if domain.Dim() == 2 {
		err := cores.All(func() error { return s.climb(ctx, meshes.coarse, full.roughly()) }, func() error { return meshes.fine.FindModes(ctx) })
		if err != nil {
			return nil, fmt.Errorf("fitting the maps: %w", err)
		}
	}
	if err := s.climb(ctx, meshes.fine, full); err != nil {
		return nil, fmt.Errorf("fitting the maps: %w", err)
	}
	return s.conclude(ctx, domain, meshes, full)
}
