package sensor

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// Fit is a Model at its peak. It implements observe.Fitted.
type Fit struct {
	f        *fitter
	h        hypothesis
	findings observe.Findings
	halves   []interval
}

// Posterior implements observe.Fitted. Beside the learned parameters it holds the hyperparameters that matter.
func (fit *Fit) Posterior() *infer.Posterior { return fit.h.posterior }

// Findings implements observe.Fitted.
func (fit *Fit) Findings() observe.Findings { return fit.findings }

// Rig returns the fitted rig, with any of the posterior's parameters moved to other values.
func (fit *Fit) Rig(values infer.Values) Rig { return fit.h.at(values).rig }

// Instrument assembles the Rig at those values.
func (fit *Fit) Instrument(ctx context.Context, values infer.Values) (*Instrument, error) {
	return fit.Rig(values).assemble(ctx, fit.h.domain)
}

// StateSpace is that of a clip as it was fitted, with its events and without what was set aside, under one of the fit's instruments.
// It has a forecast at the times ahead. Its readouts are the field at the vertices, and the Instrument's Readout.
func (fit *Fit) StateSpace(ctx context.Context, in *Instrument, clip int, ahead []float64) (observe.StateSpace, error) {
	return in.stateSpace(ctx, fit.f.record, clip, fit.f.shown(fit.h.trust), ahead)
}

// StateSpaces gives StateSpace at any values.
func (fit *Fit) StateSpaces(clip int, ahead []float64) observe.StateSpaces {
	return func(ctx context.Context, values infer.Values) (observe.StateSpace, error) {
		in, err := fit.Instrument(ctx, values)
		if err != nil {
			return observe.StateSpace{}, err
		}
		return fit.StateSpace(ctx, in, clip, ahead)
	}
}

// Reading is one of a clip's.
type Reading struct {
	// Index counts the clip's readings from zero.
	Index, Sensor int
	// Variance is relative, as it was given.
	Value, Variance float64
	// SetAside says that the fit did not believe it.
	SetAside bool
}

// Row yields the readings of a row of a clip.
func (fit *Fit) Row(clip, row int) iter.Seq[Reading] {
	r := fit.f.record
	return func(yield func(Reading) bool) {
		first, row := r.starts[r.first[clip]], r.first[clip]+row
		for k := r.starts[row]; k < r.starts[row+1]; k++ {
			if !yield(Reading{k - first, int(r.sensor[k]), r.value[k], float64(r.variance[k]), fit.h.doubts != nil && fit.h.doubts[k].disbelieved()}) {
				return
			}
		}
	}
}

const (
	stretchCount = 4
	// mostFolds is the most groups in which sensors are left out, unless each can be afforded its own.
	mostFolds = 8
	siteFolds = 4
	// refitTolerance ends a refit once a step is under one standard deviation, which leaves it a small part of one from its peak.
	refitTolerance = 0.5
)

// stretches cuts the record into quarters, if each then has rows enough to say something.
func (fit *Fit) stretches() []interval {
	const fewestRows = 5
	if len(fit.f.record.times) < stretchCount*fewestRows {
		return nil
	}
	return slices.DeleteFunc(fit.f.cut(interval{0, len(fit.f.record.times)}, stretchCount), func(rows interval) bool {
		r, taken := fit.f.record, 0
		for k := r.starts[rows.first]; k < r.starts[rows.end]; k++ {
			if fit.h.takes(r, k) {
				taken++
			}
		}
		return taken < fewestRows
	})
}

// free returns the sites, or the other sensors, that are fitted and drive no boundary.
func (f *fitter) free(h hypothesis, sites bool) (sensors []int) {
	for i, column := range f.columns {
		if f.Sensors[i].Site == sites && !f.drives(i) && slices.ContainsFunc(column, func(k int32) bool { return h.takes(f.record, int(k)) }) {
			sensors = append(sensors, i)
		}
	}
	return sensors
}

// Fold returns the sensors in a part of the kind Sensors or Pixels.
func (fit *Fit) Fold(part observe.Part) []int { return fit.folds(part.Kind)[part.Index] }

// folds groups neighbours together, as they share their errors.
func (fit *Fit) folds(kind observe.PartKind) (folds [][]int) {
	free, count := fit.f.free(fit.h, kind == observe.Pixels), siteFolds
	if kind == observe.Sensors {
		count = affordable(refitWork, 2*fit.f.stepWork(fit.h, fit.refitted()), mostFolds, mostStates)
	}
	if len(free) > mostStates {
		count = min(count, mostFolds)
	}
	if count = min(count, len(free)); count < 2 {
		return nil
	}
	for i := range count {
		folds = append(folds, free[i*len(free)/count:(i+1)*len(free)/count])
	}
	return folds
}

// Parts implements observe.Fitted.
func (fit *Fit) Parts() (parts []observe.Part) {
	r := fit.f.record
	for i, rows := range fit.stretches() {
		name := fmt.Sprintf("the rows from t = %.6g to %.6g", r.times[rows.first], r.times[rows.end-1])
		if len(r.clips) > 1 {
			name = fmt.Sprintf("quarter %d of the clips", 1+(rows.first+1)*stretchCount/len(r.times))
		}
		parts = append(parts, observe.Part{Kind: observe.Stretches, Name: name, Index: i, Omit: fit.h.plain})
	}
	for i, rows := range fit.halves {
		parts = append(parts, observe.Part{Kind: observe.Halves, Name: fmt.Sprintf("the rows from t = %.6g to %.6g", r.times[rows.first], r.times[rows.end-1]), Index: i})
	}
	for i, fold := range fit.folds(observe.Sensors) {
		name := fmt.Sprintf("sensor %.60q", fit.f.Sensors[fold[0]].Name)
		if len(fold) > 1 {
			name = fmt.Sprintf("sensors %.60q to %.60q", fit.f.Sensors[fold[0]].Name, fit.f.Sensors[fold[len(fold)-1]].Name)
		}
		parts = append(parts, observe.Part{Kind: observe.Sensors, Name: name, Index: i, Omit: true})
	}
	for i := range fit.folds(observe.Pixels) {
		parts = append(parts, observe.Part{Kind: observe.Pixels, Name: fmt.Sprintf("quarter %d of the picture", i+1), Index: i, Omit: true})
	}
	return parts
}

// refitted chooses what the refit of a part turns: the noise levels too, where that can be afforded.
func (fit *Fit) refitted() picker {
	pick := fit.h.lively(roles(learnedKnob, noiseKnob, forcingKnob))
	if 2*mostFolds*fit.f.stepWork(fit.h, pick) > refitWork {
		return roles(learnedKnob)
	}
	return pick
}

// Refit implements observe.Fitted.
func (fit *Fit) Refit(ctx context.Context, variant observe.Variant) (_ *infer.Posterior, err error) {
	f, h, on, pick := fit.f, fit.h, fit.f.whole, fit.refitted()
	steps := affordable(refitWork, mostFolds*f.stepWork(h, pick), 1, trialSteps)
	switch part := variant.Part; {
	case part != nil && part.Kind == observe.Stretches && part.Omit:
		h.trust = f.withoutRows(h.trust, fit.stretches()[part.Index])
	case part != nil && part.Kind == observe.Stretches:
		// The earlier rows still lead up to the stretch, so that the stretches' likelihoods multiply to the whole's.
		rows := fit.stretches()[part.Index]
		on = stage{scoredFrom: rows.first}
		for clip := f.record.clipOf(rows.first); clip <= f.record.clipOf(rows.end-1); clip++ {
			on.views = append(on.views, f.record.view(f.steady, f.record.first[clip], min(f.record.first[clip+1], rows.end), 1))
		}
	case part != nil && part.Kind == observe.Halves:
		return fit.refitHalf(ctx, fit.halves[part.Index])
	case part != nil:
		h.trust = h.without(fit.Fold(*part)...)
	case variant.Domain != nil:
		if h.domain, err = h.rig.domain(variant.Domain); err != nil {
			return nil, err
		}
		pick, steps, on.maxRank = roles(learnedKnob), 2*steps, max(int(f.work.rank), f.domain.Order()*f.domain.Problem.Size)
	case variant.OpenLoop:
		h = f.openLoop(h)
		if f.try(ctx, h, on) > fit.h.posterior.LogLikelihood()-promising { // the fit is one already
			return fit.h.posterior, nil
		}
		pick, steps = h.lively(func(k knob) bool { return k.role != shapeKnob && k.Name != lengthKnob }), 3*steps
	default:
		return nil, observe.ErrNoVariant
	}
	search := infer.Search{Local: true, Steps: steps}
	if variant.Domain == nil {
		search.Tolerance = refitTolerance
	}
	h, err = f.maximise(ctx, h, []stage{on}, pick, search)
	return h.posterior, err
}

// openLoop takes the random forcing away. Events and inferred boundaries stay.
func (f *fitter) openLoop(h hypothesis) hypothesis {
	h = h.clone()
	h.knobs = slices.DeleteFunc(h.knobs, func(k knob) bool { return k.Name == processKnob })
	h.rig.Setting.Process = min(h.rig.Setting.Process, f.leastForcing())
	return h
}
