package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// MaxOffsets is the most sensors of one kind that can each be given an offset.
const MaxOffsets = 1024

// fitter is what one fit knows before it starts. Only the choice of mesh and modes, which comes first, changes it.
type fitter struct {
	Model
	domain   *statfem.Domain
	record   *record
	columns  [][]int32
	gap      float64 // the usual one
	screened trust
	surveys  []survey // of the screened readings
	kinds    []kind
	kindOf   []*kind
	holds    []interval

	first          hypothesis // the guess
	steady         []float64  // the times as the search takes them
	work           workload
	whole, working stage // terms are chosen on the second
	// overview is the whole record, with the working stage's modes.
	overview stage
}

// Fit implements observe.Model. It screens the readings, finds the best peak, lets the evidence
// choose the instrument's terms and the events, and then climbs on the whole record.
func (m Model) Fit(ctx context.Context, d *statfem.Domain) (observe.Fitted, error) {
	f, h, err := m.prepare(d)
	if err != nil {
		return nil, err
	}
	if h = f.guess(h); len(h.knobs) > 0 {
		h, err = f.search(ctx, h)
	} else {
		h, err = f.accept(ctx, h)
	}
	if err != nil {
		return nil, err
	}
	fit := &Fit{f: f, h: h}
	fit.findings, fit.halves = f.findings(ctx, h), fit.halve(ctx)
	return fit, ctx.Err()
}

func (m Model) prepare(d *statfem.Domain) (f *fitter, h hypothesis, err error) {
	if err := Check(d, m.Sensors, m.Holdout); err != nil {
		return nil, h, err
	}
	f = &fitter{Model: m, domain: d}
	if f.record, err = newRecord(m.Clips, len(m.Sensors)); err != nil {
		return nil, h, err
	}
	var times [][]float64
	for _, clip := range m.Clips {
		times = append(times, clip.Times)
	}
	f.gap, f.columns, h.silent = stats.UsualGap(stats.Gaps(times...)), f.record.columns(len(m.Sensors)), make([]bool, len(m.Sensors))
	for _, name := range m.Holdout {
		h.silent[index(m.Sensors, name)] = true
	}
	h.doubts, h.groups = f.screen(h.silent)
	f.screened, f.surveys = h.trust, make([]survey, len(m.Sensors))
	for i, column := range f.columns {
		if f.surveys[i] = f.survey(column, h.trust); len(column) == 0 && f.drives(i) {
			return nil, h, fault.Invalid("dataset", "sensor %q drives a boundary but has no readings", m.Sensors[i].Name)
		}
	}
	if !slices.ContainsFunc(f.surveys, func(s survey) bool { return s.count > 0 }) {
		return nil, h, fault.Invalid("dataset", "the sensors that are not held out have no readings, or only ones too large to compute with")
	}
	f.sortKinds()
	f.markHolds(&h)
	f.screened = h.trust
	return f, h, nil
}

func (f *fitter) drives(sensor int) bool {
	return slices.Contains(f.domain.Drivers, f.Sensors[sensor].Name)
}

func (f *fitter) report(stage string, fraction float64) {
	if f.Progress != nil {
		f.Progress(stage, fraction)
	}
}

// accept is the fit where every number is given. Only what the screen suspects is looked into.
func (f *fitter) accept(ctx context.Context, h hypothesis) (_ hypothesis, err error) {
	if h.posterior, err = infer.NewPosterior(nil, nil, nil, 0, 0); err != nil || h.doubts == nil {
		return h, err
	}
	f.whole = stage{views: f.record.views(f.record.times)}
	f.working, f.overview = f.whole, f.whole
	h, _, err = f.reweigh(ctx, h, true)
	return h, err
}

// plan chooses the stages, and returns those on which the search begins.
func (f *fitter) plan(ctx context.Context, h hypothesis) (cheap []stage, err error) {
	if f.work, err = f.measureWork(ctx, h); err != nil {
		return nil, err
	}
	f.steady = f.steadied()
	f.whole = stage{views: f.record.views(f.steady)}
	stages := append(f.coarseStages(), f.whole)
	last := 0
	for last+1 < len(stages) && f.cost(stages[last+1]) <= mendWork {
		last++
	}
	if last == 0 && len(stages) > 2 && stages[0].maxRank > 0 && stages[0].maxRank < stages[1].maxRank {
		last = 1 // a term must not be chosen to make up for the modes that are missing
	}
	f.working, f.overview = stages[last], stage{views: f.whole.views, maxRank: stages[last].maxRank}
	return stages[:last+1], nil
}

func (f *fitter) search(ctx context.Context, guess hypothesis) (hypothesis, error) {
	f.first = guess
	cheap, err := f.plan(ctx, guess)
	if err != nil {
		return guess, err
	}
	search := infer.Search{Local: f.Local || len(f.domain.Physics.Learn) == 0, Progress: func(done float64) { f.report("calibrating", 0.4*done) }}
	h, err := f.maximise(ctx, guess, append(f.softened(guess, cheap[0]), cheap...), every, search)
	if err != nil {
		return h, err
	}
	others := slices.DeleteFunc(learnedAt(h, h.posterior.RivalPeaks()), func(peak infer.Values) bool { return f.isIdleAlias(ctx, h.at(peak)) })
	if h, err = f.unfold(ctx, h); err != nil {
		return h, err
	}
	if first := f.working.views[0]; first.steps[0].row > 0 { // what was fitted was the state at another time
		h.knobs, h.rig.Setting.Start = slices.DeleteFunc(h.knobs, func(k knob) bool { return k.term == startTerm }), guess.rig.Setting.Start
		if h, err = f.climb(ctx, h, f.working, every, trialSteps); err != nil {
			return h, err
		}
	}
	if plain, suffices := f.plain(ctx, h); suffices {
		return f.finishPlain(ctx, plain, others)
	}
	if h, err = f.refine(ctx, h); err != nil {
		return h, err
	}
	if f.Curved {
		if h, err = f.curveSites(ctx, h); err != nil {
			return h, err
		}
	}
	f.report("looking for faults", 0.4)
	if h, err = f.mend(ctx, h); err != nil {
		return h, err
	}
	f.report("looking for other peaks", 0.8)
	h, tied, err := f.tryOtherFrequencies(ctx, h)
	if err != nil || len(f.domain.Physics.Learn) == 0 && f.onNodes() { // the modes have settled the noise, and the mesh would cost far more
		return h, err
	}
	h, unforced := f.tryUnforced(ctx, h)
	h, slipped := f.trySlips(ctx, h)
	if tied = slices.Concat(tied, unforced, slipped); len(tied) > 0 { // the likelihood is not to choose between them again
		others = nil
	}
	f.report("calibrating", 0.9)
	return f.settle(ctx, f.withCycles(ctx, h), append(others, f.aliases(ctx, h)...), tied)
}

// learnedAt names the learned parameters' values at some of the peaks of a hypothesis's last climb.
func learnedAt(h hypothesis, peaks [][]float64) (all []infer.Values) {
	for _, peak := range peaks {
		values := infer.Values{}
		for j, p := range h.posterior.Parameters() {
			if !p.Noise {
				values[p.Name] = peak[j]
			}
		}
		all = append(all, values)
	}
	return all
}

// settle makes the last climb, on the whole record, from the hypothesis and from other peaks. tied are peaks known to fit as well.
func (f *fitter) settle(ctx context.Context, h hypothesis, others, tied []infer.Values) (hypothesis, error) {
	pick := h.lively(unshaped)
	picked := func(values infer.Values) (peak []float64) {
		for _, k := range h.at(values).knobs {
			if pick(k) {
				peak = append(peak, k.Start)
			}
		}
		return peak
	}
	search := infer.Search{Local: true, Steps: affordable(climbWork, f.stepWork(h, pick), 3, settleSteps)}
	for _, values := range others {
		search.Also = append(search.Also, picked(values))
	}
	best, err := f.maximise(ctx, h, []stage{f.whole}, pick, search)
	if err != nil {
		return best, err
	}
	peaks := learnedAt(best, append([][]float64{best.posterior.Peak()}, best.posterior.RivalPeaks()...))
	first, least := 0, math.Inf(1)
	for i, peak := range peaks {
		if rank := f.preference(ctx, best.at(peak)); rank < least {
			first, least = i, rank
		}
	}
	if first > 0 {
		if best, err = f.climb(ctx, best.at(peaks[first]), f.whole, pick, search.Steps); err != nil {
			return best, err
		}
	}
	best.posterior = best.posterior.WithoutRivals()
	for i, peak := range append(peaks, tied...) {
		if i != first && !f.isIdleAlias(ctx, best.at(peak)) {
			best.posterior = best.posterior.WithRival(picked(peak), 0)
		}
	}
	best.posterior = best.posterior.Widened(f.doubtOfSizes(ctx, best, pick)...)
	return best, nil
}

// doubtOfSizes allows for the sizes of the sensors' own errors being known only roughly, from a few sensors. Their errors then follow
// Student's law, whose 90% point is about that of a normal law with each size one standard deviation larger.
func (f *fitter) doubtOfSizes(ctx context.Context, h hypothesis, pick picker) (errors []infer.Shift) {
	larger := infer.Values{}
	for _, k := range h.knobs {
		if k.Name == sizeKnob+k.term && h.posterior.Has(k.Name) {
			larger[k.Name] = min(k.Start*math.Exp(min(h.posterior.Spread(k.Name), 0.5)), k.Max)
		}
	}
	if len(larger) == 0 || len(f.domain.Physics.Learn) == 0 {
		return nil
	}
	wide, err := f.climb(ctx, h.at(larger), f.whole, func(k knob) bool { return pick(k) && k.role == learnedKnob }, 1)
	for _, name := range f.domain.Physics.Learn {
		if err == nil {
			errors = append(errors, infer.Shift{name: math.Sqrt(max(0, math.Pow(wide.posterior.Spread(name), 2)-math.Pow(h.posterior.Spread(name), 2)))})
		}
	}
	return errors
}

// stepWork is the cost of one step of a climb on the whole record.
func (f *fitter) stepWork(h hypothesis, pick picker) float64 {
	runs := 2
	for _, k := range h.knobs {
		if pick(k) {
			runs++
		}
	}
	return float64(runs) * f.cost(f.whole)
}
