package kvae

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// calibration is a Tuning at the peak of the likelihood.
type calibration struct {
	tuning Tuning
	// from and knobs give the tuning at other values.
	from  Tuning
	knobs []knob
	fit   *infer.Posterior
}

// effort says how hard a calibration tries.
type effort struct {
	// global looks for other peaks than the nearest.
	global bool
	// steps limits the climb, unless it is zero.
	steps int
}

// calibrate turns the knobs, from t, to where the records are likeliest.
func (f *footage) calibrate(ctx context.Context, t Tuning, knobs []knob, records []record, e effort) (*calibration, error) {
	resolved := !f.aliased(nil)
	evaluator := func(records []record, maxRank int) infer.Evaluator {
		return func(ctx context.Context, values []float64) ([]float64, []float64, error) {
			tried := turned(t, knobs, values)
			if resolved && f.aliased(tried.Params) {
				return nil, nil, errAliased
			}
			return f.innovations(ctx, tried, records, maxRank)
		}
	}
	search := infer.Search{Evaluate: evaluator(records, f.searchRank()), Local: !e.global, Steps: e.steps}
	for _, k := range knobs {
		search.Parameters = append(search.Parameters, k.Parameter)
	}
	if e.global {
		search.Coarse = []infer.Evaluator{evaluator(records[:ceilDiv(len(records), 4)], coarseRank)}
	}
	fit, err := infer.Maximise(ctx, search)
	if err != nil {
		return nil, err
	}
	return &calibration{tuning: turned(t, knobs, fit.Peak()), from: t, knobs: knobs, fit: fit}, nil
}

var errAliased = errors.New("it swings faster than the frames can show")

// aliased reports whether an equation with no mesh takes under two frames for its slowest swing, with these parameters
// in place of the given ones. Such a swing fits the frames as well as a slow one, so it is sought only from a guess that is as fast.
func (f *footage) aliased(params map[string]float64) bool {
	if f.Domain.Mesh != nil || f.Domain.Order() == 1 {
		return false
	}
	operators, err := f.Domain.Problem.Assemble(params)
	if err != nil {
		return false
	}
	for i := range f.Domain.Problem.Size {
		own := operators.M.Find(i, i)
		if operators.A.Values[own]*f.step*f.step <= math.Pi*math.Pi*operators.M.Values[own] {
			return false
		}
	}
	return true
}

// coarseRank is enough states to tell one peak of the likelihood from another.
const coarseRank = 32

// searchRank keeps no more uncertain modes than the sites could tell apart.
func (f *footage) searchRank() int {
	if f.Domain.Linear() && f.Domain.Dim() < 2 {
		return 0
	}
	return f.Domain.Order() * max(f.sites.count, coarseRank)
}

// innovations filters the records, and returns their innovations and variances end to end.
func (f *footage) innovations(ctx context.Context, t Tuning, records []record, maxRank int) (innovation, variance []float64, err error) {
	s, err := f.space(ctx, t, maxRank)
	if err != nil {
		return nil, nil, err
	}
	if err := s.share(ctx, records); err != nil {
		return nil, nil, err
	}
	innovations, variances := make([][]float64, len(records)), make([][]float64, len(records))
	err = cores.Each(len(records), func(i int) error {
		filtered, err := kalman.Filter(ctx, s.model(records[i]), records[i].readings)
		innovations[i], variances[i] = filtered.Innovation, filtered.Variance
		return err
	})
	return slices.Concat(innovations...), slices.Concat(variances...), err
}
