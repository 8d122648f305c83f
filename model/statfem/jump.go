package statfem

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// JumpedCov is Cov for a field just after a sudden change. It may then have sharp edges,
// whose modes fall off as a power and not as a Gaussian, and a driven boundary may have jumped.
func (s *System) JumpedCov(sd float64) kalman.Matrix {
	d, cov := s.Domain, s.Cov(sd, sd)
	if d.Mesh == nil || s.Setting.Start.SD == 0 {
		return cov
	}
	length := d.DefaultLength()
	smoothest := s.spectrum(length)[0]
	for k := range s.keptModes() {
		variance := squared(sd*s.field(s.basis.owners[k]).Size) * smoothest * math.Pow(1+length*length*s.basis.modes.Wavenumber2[k], -float64(d.Dim()+1)/2)
		place := s.firstMode() + d.order*k
		if cov.Set(place, place, max(cov.At(place, place), variance)); d.order == 2 {
			cov.Set(place+1, place+1, max(cov.At(place+1, place+1), variance*squared(s.frequencies[k])))
		}
	}
	jumps := dense.New(s.rank, s.rank)
	s.freeDrivers(jumps)
	cov.AddScaled(squared(sd/s.Setting.Start.SD), jumps)
	return cov
}
