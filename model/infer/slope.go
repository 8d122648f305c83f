package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

// trial is one run of the filter.
type trial struct {
	innovation, variance []float64
	count                int
	misfit               float64 // mean of innovation² / variance
	logLikelihood        float64
	err                  error
}

func newTrial(ctx context.Context, evaluate Evaluator, values []float64) trial {
	failed := trial{logLikelihood: math.Inf(-1), err: ctx.Err()}
	if failed.err != nil {
		return failed
	}
	var t trial
	if t.innovation, t.variance, failed.err = evaluate(ctx, values); failed.err != nil {
		return failed
	}
	var squares, logs float64
	for i, v := range t.innovation {
		if !math.IsNaN(v) {
			t.count++
			squares += v * v / t.variance[i]
			logs += math.Log(t.variance[i])
		}
	}
	t.misfit = squares / float64(t.count)
	t.logLikelihood = -0.5 * (squares + logs + float64(t.count)*math.Log(2*math.Pi))
	if t.count == 0 || math.IsNaN(t.logLikelihood) || math.IsInf(t.logLikelihood, 0) {
		failed.err = errNoLikelihood
		return failed
	}
	return t
}

// distance is the root mean square change from base, in units of base's own errors.
func (t trial) distance(base trial) float64 {
	var sum float64
	for i, v := range base.innovation {
		if !math.IsNaN(v) {
			moved, widened := t.innovation[i]-v, math.Log(t.variance[i]/base.variance[i])
			sum += moved*moved/(base.variance[i]*max(base.misfit, 1e-12)) + widened*widened/2
		}
	}
	return math.Sqrt(sum / float64(base.count))
}

// landscape is the log posterior over the positions of the parameters.
type landscape struct {
	axes      []searchAxis
	evaluate  Evaluator
	tolerance float64
}

func (l *landscape) values(at []float64) []float64 {
	values := make([]float64, len(at))
	for i, a := range l.axes {
		values[i] = a.value(at[i])
	}
	return values
}

func (l *landscape) try(ctx context.Context, at []float64) (t trial, height float64) {
	values := l.values(at)
	t = newTrial(ctx, l.evaluate, values)
	height = t.logLikelihood
	for i, a := range l.axes {
		if a.PriorSD > 0 {
			z := (values[i] - a.PriorMean) / a.PriorSD
			height -= z * z / 2
		}
	}
	return t, height
}

// scoreBlocks is the number of stretches of the record whose scores are taken
// as independent: few, so that each outlasts the innovations' memory.
const scoreBlocks = 32

// slope is the landscape's shape at one place.
type slope struct {
	gradient []float64
	// information is Fisher's, from the data alone; prior is the priors' diagonal.
	information *mat.SymDense
	prior       []float64
	// curvature is what steps are taken by. Unlike the information it leads
	// straight to the right noise level from one that is far off.
	curvature *mat.SymDense
	// blocks holds the data's share of the gradient, by stretch of the record.
	blocks [][]float64
}

// response holds the derivatives of every innovation (over its standard
// deviation) and of its log variance. Single precision halves a long record's memory.
type response struct{ shift, widening []float32 }

// slopeAt differences the innovations, not the likelihood, so that one more
// run per parameter gives the information as well as the gradient.
func (l *landscape) slopeAt(ctx context.Context, c *climber) *slope {
	p := len(l.axes)
	responses := make([]response, p)
	cores.Do(p, func(j int) { responses[j] = l.respond(ctx, c, j) })
	s := newSlope(c.trial, responses)
	for j, a := range l.axes {
		if a.PriorSD > 0 {
			stretch := a.stretch(c.at[j]) / a.PriorSD
			s.gradient[j] -= (a.value(c.at[j]) - a.PriorMean) / a.PriorSD * stretch
			s.prior[j] = stretch * stretch
			s.curvature.SetSym(j, j, s.curvature.At(j, j)+s.prior[j])
		}
		if information := s.information.At(j, j); information > 0 {
			c.nudge[j] = min(max(0.01/math.Sqrt(information), 1e-8), firstNudge)
		}
	}
	return s
}

// respond returns the zero response if the model fails on both sides.
func (l *landscape) respond(ctx context.Context, c *climber, j int) response {
	for _, h := range []float64{c.nudge[j], -c.nudge[j]} {
		at := append([]float64(nil), c.at...)
		at[j] += h
		if l.axes[j].clamp(at[j]) != at[j] {
			continue
		}
		moved, _ := l.try(ctx, at)
		if moved.err != nil || moved.count != c.count {
			continue
		}
		r := response{make([]float32, len(c.innovation)), make([]float32, len(c.innovation))}
		for i, v := range c.innovation {
			if !math.IsNaN(v) {
				r.shift[i] = float32((moved.innovation[i] - v) / (h * math.Sqrt(c.variance[i])))
				r.widening[i] = float32(2 * (moved.variance[i] - c.variance[i]) / (h * (moved.variance[i] + c.variance[i])))
			}
		}
		return r
	}
	return response{}
}

func newSlope(t trial, responses []response) *slope {
	p := len(responses)
	s := &slope{gradient: make([]float64, p), prior: make([]float64, p), blocks: make([][]float64, min(scoreBlocks, t.count))}
	for b := range s.blocks {
		s.blocks[b] = make([]float64, p)
	}
	shifts, widenings := make([]float64, p*p), make([]float64, p*p)
	shift, widening, misfit := make([]float64, p), make([]float64, p), make([]float64, p)
	seen := 0
	for i, v := range t.innovation {
		if math.IsNaN(v) {
			continue
		}
		z := v / math.Sqrt(t.variance[i])
		block := s.blocks[seen*len(s.blocks)/t.count]
		seen++
		for j, r := range responses {
			if r.shift == nil {
				continue
			}
			shift[j], widening[j] = float64(r.shift[i]), float64(r.widening[i])
			block[j] += 0.5*(z*z-1)*widening[j] - z*shift[j]
			misfit[j] += 0.5 * widening[j] * widening[j] * z * z
			for k := range j + 1 {
				shifts[j*p+k] += shift[j] * shift[k]
				widenings[j*p+k] += 0.5 * widening[j] * widening[k]
			}
		}
	}
	if p == 0 {
		return s
	}
	s.information, s.curvature = mat.NewSymDense(p, nil), mat.NewSymDense(p, nil)
	for j := range p {
		for _, block := range s.blocks {
			s.gradient[j] += block[j]
		}
		misfit[j] = logStepWeight(misfit[j] / widenings[j*p+j])
		for k := range j + 1 {
			s.information.SetSym(j, k, shifts[j*p+k]+widenings[j*p+k])
			s.curvature.SetSym(j, k, shifts[j*p+k]+widenings[j*p+k]*math.Sqrt(misfit[j]*misfit[k]))
		}
	}
	return s
}

// logStepWeight turns scoring's step in a log variance, misfit − 1, into the exact one, log(misfit).
func logStepWeight(misfit float64) float64 {
	if !(math.Abs(misfit-1) > 1e-6) {
		return 1
	}
	return max((misfit-1)/math.Log(misfit), 0.1)
}
