package tune

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Search looks far and wide for the likeliest tuning, from each guess at the scale. Its last climb takes at most so many steps.
// It returns a second one, of the other sign, where that is so close that only a fuller model can tell them apart.
func (p *Problem) Search(ctx context.Context, from Tuning, records []Record, steps int) (best []Tuning, err error) {
	// A tenth of a nat for each reading is a miss that is a tenth larger, which the terms that are left out here can well make up.
	const natsPerReading = 0.1
	seeks, peaks := len(from.Params) > 0 || p.Starts == nil && p.EquationFixesScale(), []*infer.Posterior(nil)
	for _, guess := range p.guessScales(from) {
		if found, peak, failure := p.maximise(ctx, guess, records, infer.Search{Local: !seeks, Steps: steps}); failure != nil {
			err = failure
		} else {
			best, peaks = append(best, found), append(peaks, peak)
		}
	}
	if len(best) == 0 {
		return nil, err
	}
	if len(best) == 2 {
		lead := func() float64 {
			if peaks[0].LogLikelihood() < peaks[1].LogLikelihood() {
				slices.Reverse(best)
				slices.Reverse(peaks)
			}
			return peaks[0].LogLikelihood() - peaks[1].LogLikelihood()
		}
		// The loser may only have started too far off, so it tries again from the winner's mirror image.
		lead()
		mirrored := best[0]
		mirrored.Scale = -mirrored.Scale
		if found, peak, err := p.maximise(ctx, mirrored, records, infer.Search{Local: true, Steps: 2 * steps}); err == nil && peak.LogLikelihood() > peaks[1].LogLikelihood() {
			best[1], peaks[1] = found, peak
		}
		// Coupled fields share one first state and one forcing here, which can cost the right sign far more.
		if lead() > natsPerReading*float64(peaks[0].Readings()) && len(p.Domain.Fields()) < 2 {
			best = best[:1]
		}
	}
	return best, ctx.Err()
}

// Climb goes uphill from a tuning, by at most so many steps.
func (p *Problem) Climb(ctx context.Context, from Tuning, records []Record, steps int) (Tuning, error) {
	found, _, err := p.maximise(ctx, from, records, infer.Search{Local: true, Steps: steps})
	return found, err
}

func (p *Problem) maximise(ctx context.Context, from Tuning, records []Record, search infer.Search) (Tuning, *infer.Posterior, error) {
	knobs, resolved := p.knobs(from), !p.aliased(nil)
	evaluator := func(records []Record, rank int) infer.Evaluator {
		return func(ctx context.Context, values []float64) ([]float64, []float64, error) {
			tried := turned(from, knobs, values)
			if resolved && p.aliased(tried.Params) {
				return nil, nil, errAliased
			}
			return p.innovations(ctx, tried, records, rank)
		}
	}
	for _, k := range knobs {
		search.Parameters = append(search.Parameters, k.Parameter)
	}
	if search.Evaluate = evaluator(records, p.Rank()); !search.Local {
		search.Coarse = []infer.Evaluator{evaluator(records[:(len(records)+3)/4], coarseRank)}
	}
	posterior, err := infer.Maximise(ctx, search)
	if err != nil {
		return from, nil, err
	}
	return turned(from, knobs, posterior.Peak()), posterior, nil
}

var errAliased = errors.New("it swings faster than the frames can show")

// aliased reports whether an equation with no mesh takes under two frames for its slowest swing, with these parameters
// in place of the given ones. Such a swing fits the frames as well as a slow one, so it is sought only from a guess that is as fast.
func (p *Problem) aliased(params map[string]float64) bool {
	if p.Domain.Mesh != nil || p.Domain.Order() == 1 {
		return false
	}
	operators, err := p.Domain.Problem.Assemble(params)
	if err != nil {
		return false
	}
	for i := range p.Domain.Problem.Size {
		own := operators.M.Find(i, i)
		if operators.A.Values[own]*p.Step*p.Step <= math.Pi*math.Pi*operators.M.Values[own] {
			return false
		}
	}
	return true
}

// innovations filters the records, and returns their innovations and variances end to end.
func (p *Problem) innovations(ctx context.Context, t Tuning, records []Record, rank int) (innovation, variance []float64, err error) {
	s, err := p.space(ctx, t, rank)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Share(ctx, records); err != nil {
		return nil, nil, err
	}
	innovations, variances := make([][]float64, len(records)), make([][]float64, len(records))
	err = cores.Each(len(records), func(i int) error {
		filtered, err := kalman.Filter(ctx, s.Model(records[i]), records[i].Readings)
		innovations[i], variances[i] = filtered.Innovation, filtered.Variance
		return err
	})
	return slices.Concat(innovations...), slices.Concat(variances...), err
}
