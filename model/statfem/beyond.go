package statfem

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"gonum.org/v1/gonum/floats"
)

// dropped is some modes of about one wavenumber that the covariance does not cover, with the forcing's variance in them together.
type dropped struct{ wavenumber2, variance float64 }

// keptModes counts those that the covariance covers.
func (s *System) keptModes() int { return (s.rank - s.firstMode()) / s.Domain.order }

// forcingByMode returns the forcing's variance in each mode that is covered, and in the rest.
func (s *System) forcingByMode() (kept []float64, rest []dropped) {
	d, count, all := s.Domain, s.keptModes(), s.Domain.states()/s.Domain.order
	spectrum, wavenumber2 := s.spectrum(s.Setting.Length), s.basis.modes.Wavenumber2
	if spectrum == nil {
		spectrum = slices.Repeat([]float64{1}, len(wavenumber2))
	}
	for k := count; k < len(spectrum) && spectrum[k] > 0; k++ {
		rest = append(rest, dropped{wavenumber2[k], spectrum[k]})
	}
	// The modes that were never computed are counted by Weyl's law: their wavenumbers fill a ball evenly.
	last, power := len(spectrum)-1, float64(d.Dim())/2
	volume := func(k int) float64 { return math.Pow(wavenumber2[k], power) }
	for k := last + 1; k < all && spectrum[last] > 0; {
		together := min(1+k/16, all-k)
		k2 := math.Pow(volume(last)+(volume(last)-volume(last/2))/float64(last-last/2)*float64(k+together/2-last), 1/power)
		rest = append(rest, dropped{k2, float64(together) * spectrum[last] * math.Exp(-squared(s.Setting.Length)*(k2-wavenumber2[last])/2)})
		k += together
	}
	return spectrum[:count], rest
}

// VarianceKept is the share of the forcing's variance that lies in the modes which the covariance covers.
func (s *System) VarianceKept() float64 {
	if s.Setting.Process == 0 {
		return 1
	}
	kept, rest := s.forcingByMode()
	inside, outside := floats.Sum(kept), 0.0
	for _, modes := range rest {
		outside += modes.variance
	}
	if outside == 0 {
		return 1
	}
	return inside / (inside + outside)
}

// widen returns the function that adds, to the variances that a readout of a field's vertices gives, what the modes that
// are not covered would add. It is nil where they hold next to none of the forcing.
//
// A mode's variance is its forcing's times the time for which it remembers that. The time is read off the roughest
// quarter of the covered modes, and carried on as the power of the wavenumber that leads there from the quarter before.
func (s *System) widen(readout kalman.Readout, field int) func(variances []float64, cov kalman.Matrix) {
	d := s.Domain
	if d.Mesh == nil || s.rank == 0 || s.keptModes() < 16*len(d.Fields()) || s.VarianceKept() > 0.999 {
		return nil
	}
	kept, rest := s.forcingByMode()
	// reach is each vertex's mean square in the rough modes: zero at a held edge, and doubled at a free one.
	reach, roughest := make([]float64, readout.C.Rows), 0.0
	for k := len(kept) / 2; k < len(kept); k++ {
		if s.basis.owners[k] == field {
			roughest++
			for i := range reach {
				reach[i] += squared(readout.C.At(i, s.firstMode()+d.order*k))
			}
		}
	}
	return func(variances []float64, cov kalman.Matrix) {
		quarter := func(first int) (memory, wavenumber2 float64) {
			count := 0.0
			for k := first; k < first+len(kept)/4; k++ {
				if place := s.firstMode() + d.order*k; s.basis.owners[k] == field {
					memory, wavenumber2, count = memory+cov.At(place, place)/kept[k], wavenumber2+s.basis.modes.Wavenumber2[k], count+1
				}
			}
			return memory / count, wavenumber2 / count
		}
		before, from := quarter(len(kept) / 2)
		memory, to := quarter(len(kept) - len(kept)/4)
		if !(memory > 0 && before > 0 && to > from) {
			return
		}
		power, missing := min(max(math.Log(memory/before)/math.Log(to/from), -2), 0), 0.0
		for _, modes := range rest {
			missing += modes.variance * memory * math.Pow(modes.wavenumber2/to, power)
		}
		kernel.Axpy(missing/roughest/float64(len(d.Fields())), reach, variances)
	}
}
