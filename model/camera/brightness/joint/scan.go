package joint

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// scanner rates parameters by the evidence of a glimpse under its long waves and a straight response. That takes about a millisecond.
type scanner struct {
	*Problem
	glimpse
	box     *waves.Box
	weights *waves.Weights
	// seen and background are the sums of the glimpse's changes and of the pictures that it ignores.
	seen, background waves.Sums
	// ridge is the ratio of the noise's variance to an amplitude's.
	ridge float64
	// shorter is the wavenumber of the pattern's shorter waves.
	shorter float64
}

// detail is a wavenumber a little past most of a glimpse's pattern.
func (p *Problem) detail(g glimpse) float64 { return 1.2 * p.bandwidth(g, 0.9) }

func (p *Problem) newScanner(g glimpse) *scanner {
	// The box holds all that can come into the picture while its pattern changes once.
	side, most := [2]float64{8 * p.Extent[0], 1}, 96.0
	if p.Dim() == 2 {
		side = [2]float64{2 * p.Extent[0], 2 * p.Extent[1]}
	}
	if p.Periodic {
		side = p.Whole()
	}
	cut := min(p.detail(g), waves.CutFor(p.Dim(), side, most))
	s := &scanner{Problem: p, glimpse: g, shorter: cut}
	// A closed line has few waves, and the faint ones may be all that tells two speeds apart.
	if p.closed() && p.Dim() == 1 {
		cut = min(3*cut, p.Finest(), waves.CutFor(1, p.Extent, most/4))
	}
	s.box = p.newBox(side, max(cut, s.shorter))
	s.weights = s.box.NewWeights(len(g.Frames))
	for frame := range g.Frames {
		s.weights.Set(frame, slices.Repeat([]float64{1}, p.Pixels()), &s.seen)
	}
	s.box.Analyse(&s.seen, g.changes.Transposed())
	s.box.Analyse(&s.background, g.ignored.Transposed())
	// So rough a model leaves about a hundredth of the pattern unexplained, and that is noise to it too.
	signal := max(p.beyondNoise(g), 1e-6*p.Noise*p.Noise)
	s.ridge = (p.Noise*p.Noise/float64(g.Frames[0].Count)/signal + 0.01) * float64(len(s.box.Waves)) / 10
	return s
}

// evidence is the log marginal likelihood at some positions, over that of noise alone, with the noise at its best level.
// fit is the same before it has paid for the amplitudes.
func (s *scanner) evidence(at []float64) (evidence, fit float64) {
	var motion waves.Motion
	dispersion, err := s.Dispersion(s.values(at))
	if err != nil || !s.box.Move(&motion, dispersion, s.Order, s.exposures()) {
		return math.Inf(-1), math.Inf(-1)
	}
	size := 2 * motion.Terms()
	pull, flicker := make([]float64, size), dense.New(motion.Frames*s.ignored.Rows, size)
	for term := range motion.Terms() {
		factors, wave := motion.Of(term), s.box.Waves[term/s.Order]
		var mean, sum complex128
		for _, factor := range factors {
			mean += factor / complex(float64(len(factors)), 0)
		}
		for frame := range factors {
			factors[frame] -= mean
			sum += factors[frame] * s.seen.At(wave, frame)
			for k := range s.ignored.Rows {
				shared := cmplx.Conj(factors[frame] * s.background.At(wave, k))
				flicker.Set(k*motion.Frames+frame, 2*term, real(shared))
				flicker.Set(k*motion.Frames+frame, 2*term+1, imag(shared))
			}
		}
		pull[2*term], pull[2*term+1] = real(sum), -imag(sum)
	}
	information, root, whitened := dense.New(size, size), dense.New(size, size), make([]float64, size)
	s.weights.Gram(information, motion)
	dense.GramLower(dense.Subtract, information, flicker)
	ridges := slices.Repeat([]float64{s.ridge}, size)
	for i := 1; i < size && s.walled(); i += 2 {
		ridges[i] = fixed
	}
	dense.InverseRoot(root, information, ridges)
	dense.MulVec(whitened, root, pull)
	fit = -float64(len(s.changes.Data)) / 2 * math.Log(max(1-kernel.Dot(whitened, whitened)/s.energy, 1e-12))
	evidence = fit
	for i := range size {
		evidence += math.Log(root.At(i, i) * math.Sqrt(ridges[i]))
	}
	if math.IsNaN(evidence) {
		return math.Inf(-1), math.Inf(-1)
	}
	return evidence, fit
}

// scan moves one unknown at a time to its best guess, and then closes in, until none moves.
func (s *scanner) scan(ctx context.Context) []float64 {
	at := make([]float64, len(s.Unknowns))
	for j, u := range s.Unknowns {
		at[j] = u.Position(u.Start)
	}
	for sweep, moved := 0, true; moved && sweep < min(len(at)*2-1, 3) && ctx.Err() == nil; sweep++ {
		moved = false
		for j, u := range s.Unknowns {
			before, guesses := at[j], u.Guesses()
			if u.ManyPeaks {
				at[j] = u.Position(s.bestPeaks(ctx, s.glimpse, at, j)[0].value)
				moved = moved || math.Abs(at[j]-before) > 0.1
				continue
			}
			best := s.best(at, j, append([]float64{at[j]}, guesses...))
			place, _ := slices.BinarySearch(guesses, best)
			gap := (guesses[min(place+1, len(guesses)-1)] - guesses[max(place-1, 0)]) / 2
			for at[j] = best; gap > 0.1; gap /= 3 {
				at[j] = s.best(at, j, []float64{at[j], max(at[j]-gap/3, u.Low), min(at[j]+gap/3, u.High)})
			}
			moved = moved || math.Abs(at[j]-before) > 0.1
		}
	}
	return at
}

// best returns the likeliest of some positions of one unknown. Of those that tie, it prefers the smaller value.
func (s *scanner) best(at []float64, j int, positions []float64) float64 {
	heights, u := make([]float64, len(positions)), s.Unknowns[j]
	cores.Do(len(positions), func(i int) {
		there := slices.Clone(at)
		there[j] = positions[i]
		z, _ := surprise(u, there[j])
		evidence, _ := s.evidence(there)
		heights[i] = evidence - z*z/2 - math.Asinh(math.Abs(u.Value(there[j]))/u.Scale)
	})
	return positions[floats.MaxIdx(heights)]
}
