package mapping

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// conclude takes out the mesh's error, averages over the textures, and checks the result.
func (s *search) conclude(ctx context.Context, d *statfem.Domain, m meshes, modes size) (*Result, error) {
	logLikelihood, readings := s.slope.logLikelihood, s.slope.misses.Count
	fine, process := s.slope.gradient, s.slope.system.Setting.Process
	s.slope = nil
	coarse, err := s.unknowns.slope(ctx, s.data, m.coarse, s.at, modes.field)
	if err != nil {
		return nil, fmt.Errorf("measuring the mesh's error: %w", err)
	}
	// The error falls as the square of the cells' size, so the finer mesh is left with a third of the difference.
	correction := slices.Clone(fine)
	kernel.Axpy(-1, coarse.gradient, correction)
	dense.From(1, s.count, correction).Scale(1 / (3 * s.discord))
	corrected := s.likelihood.tempered(1)
	kernel.Axpy(1, correction, corrected.gradient)
	s.textures = s.likeliest(corrected, s.textures)

	result, at, meshError := &Result{Maps: map[string]*Map{}, Process: process}, make([]float64, s.count), make([]float64, s.count)
	var cov dense.Matrix
	var worstMeshError float64
	for which, p := range s.maps {
		average := s.newLattice(corrected, s.textures, which).average()
		dense.MulVec(meshError, average.cov, correction)
		if copy(s.of(p, at), s.of(p, average.mean)); which == 0 {
			cov = average.cov
			copy(at, average.mean)
		}
		own := average.cov.Slice(p.first, p.first+len(s.wavenumber2), p.first, p.first+len(s.wavenumber2))
		drawing := drawing{
			parameter: p, mesh: d.Mesh, modes: s.modes[d.Mesh], root: dense.Root(own), varies: average.varies, reach: 1,
			mean: s.spread(d.Mesh, s.of(p, average.mean)), meshError: s.spread(d.Mesh, s.of(p, meshError)),
		}
		if !p.log {
			drawing.reach = max(slices.Max(drawing.mean), -slices.Min(drawing.mean), 100*math.Sqrt(own.At(0, 0)))
		}
		drawing.hidden = s.hidden(d.Mesh, which, drawing.reach)
		found := drawing.draw()
		found.Size, found.Length = s.textures[which].size, s.textures[which].length
		if found.Uniform && average.varies > 1-doubt && found.Size > material*drawing.reach {
			found.Uniform, found.Note = false, "it varies, but the data do not say where"
		}
		result.Maps[p.Name] = found
		worstMeshError = max(worstMeshError, max(slices.Max(drawing.meshError), -slices.Min(drawing.meshError))/drawing.reach)
	}
	trial, err := s.trial(d, at, modes.field)
	if err != nil {
		return nil, err
	}
	best, flat := s.prior(s.textures).update(corrected), s.prior(make([]texture, len(s.maps))).update(corrected)
	result.Domain, result.Params, result.at = trial.Domain, trial.Params, at
	result.price = corrected.rise(best.mean) - best.logEvidence - (corrected.rise(flat.mean) - flat.logEvidence)
	if result.Posterior, err = s.posterior(trial.Params, cov, meshError, logLikelihood, readings); err != nil {
		return nil, err
	}
	misfit, err := s.checkMisfit(ctx, m.fine, modes, result.Maps)
	result.Checks = []infer.Check{s.checkSettled(), checkMesh(worstMeshError), misfit}
	result.judge(result.Checks)
	return result, err
}

// hidden is the share of a broad flaw at each vertex that the data would miss: the variance that the
// posterior mean fails to follow, over the prior's. That flaw is a fifth of reach, and a sixth of the mesh across.
func (s *search) hidden(mesh *fem.Mesh, which int, reach float64) []float64 {
	p, textures, modes := s.maps[which], slices.Clone(s.textures), s.modes[mesh]
	textures[which] = texture{size: reach / 5, length: s.home.Extent() / 6, smoothness: 2}
	prior := s.prior(textures)
	sd := s.of(p, prior.sd)
	missed := prior.update(s.likelihood).cov().Slice(p.first, p.first+len(sd), p.first+1, p.first+len(sd))
	errors, shares := dense.Product(modes, missed), make([]float64, modes.Rows)
	for i := range shares {
		var lost, whole float64
		for k, deviation := range sd[1:] {
			lost += math.Pow(errors.At(i, k)/deviation, 2)
			whole += math.Pow(modes.At(i, 1+k)*deviation, 2)
		}
		// The field's modes reach everywhere, which lets a film seem to glimpse what lies far outside its picture.
		if f, filmed := s.data.(film); filmed && !f.seesNear(mesh.Vertices[i], textures[which].length) {
			lost = whole
		}
		shares[i] = min(lost/whole, 1)
	}
	return shares
}

// posterior is that of the parameters' own numbers.
func (s *search) posterior(values infer.Values, cov dense.Matrix, meshError []float64, logLikelihood float64, readings int) (*infer.Posterior, error) {
	var described []infer.Parameter
	var peak, stretch []float64
	for _, p := range s.parameters {
		described, peak, stretch = append(described, p.Parameter), append(peak, values[p.Name]), append(stretch, 1)
		if p.log {
			stretch[len(stretch)-1] = values[p.Name]
		}
	}
	own := make([][]float64, len(peak))
	for i, p := range s.parameters {
		for j, q := range s.parameters {
			own[i] = append(own[i], (cov.At(p.first, q.first)+meshError[p.first]*meshError[q.first])*stretch[i]*stretch[j])
		}
	}
	return infer.NewPosterior(described, peak, own, logLikelihood, readings)
}
