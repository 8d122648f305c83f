package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// A likelihood of one step ahead can prefer a broad, wrong resonance, in which the forcing explains the record. The lines of
// the readings' own periodogram are what an open-loop fit would choose, so each that the fit has not matched is tried too.

const (
	// sameLine is the relative distance within which a mode is taken for a line.
	sameLine = 0.03
	// loudModes is how many of the lowest may be the strongest line.
	loudModes = 4
)

// pitch returns the knob that sets a free structure's frequencies, if there is one.
func (f *fitter) pitch(h hypothesis) (k knob, found bool) {
	i := slices.IndexFunc(h.knobs, func(k knob) bool { return k.ManyPeaks })
	if i < 0 || h.domain.Order() != 2 || len(h.domain.Drivers) > 0 {
		return k, false
	}
	return h.knobs[i], true
}

// modes returns the frequencies, in cycles, of those that swing, from the lowest up.
func (f *fitter) modes(ctx context.Context, h hypothesis) (frequencies []float64) {
	const rigid, lowest = 0.01, 8
	in, err := f.working.assemble(ctx, h.domain, h.rig)
	if err != nil {
		return nil
	}
	all := in.System.Frequencies()
	for _, angular := range all {
		if angular > rigid*all[min(2, len(all)-1)] {
			frequencies = append(frequencies, angular/(2*math.Pi))
		}
	}
	return frequencies[:min(len(frequencies), lowest)]
}

// tuned returns the pitch at which the lowest mode has a frequency, by the power law that ties them.
func (f *fitter) tuned(ctx context.Context, h hypothesis, k knob, frequency float64) (value float64, allowed bool) {
	now, lower := f.modes(ctx, h), f.modes(ctx, h.at(infer.Values{k.Name: k.Start / 2}))
	if len(now) == 0 || len(lower) == 0 {
		return 0, false
	}
	value = k.Start * math.Pow(frequency/now[0], 1/math.Log2(now[0]/lower[0]))
	return value, value > k.Min && value < k.Max
}

// tryOtherFrequencies fits afresh from the readings' strongest line, and from any tone that is lower than the fit's own mode.
// Of two fits that are about as good it keeps the lower. That is a tie, unless the lower is the strongest line.
func (f *fitter) tryOtherFrequencies(ctx context.Context, h hypothesis) (_ hypothesis, tied []infer.Values, err error) {
	k, found := f.pitch(h)
	if !found || f.Local {
		return h, nil, nil
	}
	lines, span := f.readingLines(h, &f.kinds[0])
	modes := f.modes(ctx, h)
	if len(lines) == 0 || len(modes) == 0 {
		return h, nil, nil
	}
	near := func(to float64) func(float64) bool {
		return func(frequency float64) bool {
			return math.Abs(frequency-to) < max(sameLine*min(to, 0.5/f.gap), 0.25/span)
		}
	}
	strongest := lines[0].frequency
	if f.domain.Physics.Bounds[k.Name] != nil {
		strongest = append(f.aliasesOf(ctx, h, k, strongest), strongest)[0]
	}
	seeds := []float64{strongest}
	for _, e := range h.rig.Errors {
		if e.Kind == Tone && e.Frequency < modes[0] && !slices.ContainsFunc(seeds, near(e.Frequency)) {
			seeds = append(seeds, e.Frequency)
		}
	}
	// A line that no low mode matches need not be the lowest's. A fit that takes it for a higher one must be clearly better, as many can tie.
	heard := len(seeds)
	if !slices.ContainsFunc(modes, near(strongest)) {
		for _, mode := range modes[1:min(len(modes), loudModes)] {
			seeds = append(seeds, strongest*modes[0]/mode)
		}
	}
	for i, seed := range seeds {
		value, allowed := f.tuned(ctx, h, k, seed)
		if !allowed || slices.ContainsFunc(modes, near(seed)) {
			continue
		}
		other, err := f.fitAt(ctx, k.Name, value)
		others := f.modes(ctx, other)
		if err != nil || len(others) == 0 {
			continue
		}
		lead, margin := f.lead(ctx, other, h), max(eventPrice(len(f.record.times)), slightGain*f.working.readings())
		if i >= heard && lead <= margin {
			continue
		}
		// A fit that has left its line is no lower mode, but a broad resonance beside a tone that does the equation's work.
		if lead > margin || lead > -margin && others[0] < modes[0] && near(seed)(others[0]) {
			h, other, modes = other, h, others
		}
		if math.Abs(lead) < margin && !near(strongest)(modes[0]) {
			tied = append(tied, learnedAt(other, [][]float64{other.posterior.Peak()})...)
		}
	}
	return h, tied, ctx.Err()
}

// fitAt chooses the terms with a parameter held at a value, and then lets it go.
func (f *fitter) fitAt(ctx context.Context, name string, value float64) (hypothesis, error) {
	h := f.first.at(infer.Values{name: value})
	h.pinned = name
	h, err := f.climb(ctx, h, f.working, every, settleSteps)
	if err == nil {
		h, err = f.mend(ctx, h)
	}
	if h.pinned = ""; err == nil {
		h, err = f.climb(ctx, h, f.working, h.lively(every), settleSteps)
	}
	if err == nil {
		h, err = f.mend(ctx, h)
	}
	return h, err
}

// lead is how much higher one hypothesis stands than another, on the readings that both believe.
func (f *fitter) lead(ctx context.Context, p, q hypothesis) float64 {
	doubts := make([]doubt, len(f.record.value))
	copy(doubts, p.doubts)
	for k, d := range q.doubts {
		doubts[k] = max(doubts[k], d)
	}
	p.doubts, q.doubts = doubts, doubts
	return f.try(ctx, p, f.working) - p.price() - f.try(ctx, q, f.working) + q.price()
}

// aliasesOf returns the lowest two frequencies that the bounds on a pitch allow, and that read as this one does at evenly spaced rows.
func (f *fitter) aliasesOf(ctx context.Context, h hypothesis, k knob, frequency float64) (all []float64) {
	lowest, folded := math.Inf(1), math.Abs(math.Remainder(frequency, 1/f.gap))
	for _, bound := range []float64{k.Min, k.Max} {
		lowest = min(lowest, append(f.modes(ctx, h.at(infer.Values{k.Name: bound})), 0)[0])
	}
	for fold := range 3 {
		middle := (math.Floor(lowest*f.gap) + float64(fold)) / f.gap
		for _, alias := range []float64{middle - folded, middle + folded} {
			if _, allowed := f.tuned(ctx, h, k, alias); allowed && len(all) < 2 {
				all = append(all, alias)
			}
		}
	}
	return all
}

// aliases returns the pitches of the fit's aliases, where the user has given bounds that may ask for them.
func (f *fitter) aliases(ctx context.Context, h hypothesis) (all []infer.Values) {
	k, found := f.pitch(h)
	if !found || f.domain.Physics.Bounds[k.Name] == nil {
		return nil
	}
	if modes := f.modes(ctx, h); len(modes) > 0 {
		for _, alias := range f.aliasesOf(ctx, h, k, modes[0]) {
			if value, _ := f.tuned(ctx, h, k, alias); math.Abs(value/k.Start-1) > 1e-6 {
				all = append(all, infer.Values{k.Name: value})
			}
		}
	}
	return all
}

// isIdleAlias reports whether a peak swings too fast for the rows to show, where the user has given no bounds that ask for it.
func (f *fitter) isIdleAlias(ctx context.Context, h hypothesis) bool {
	k, found := f.pitch(h)
	if !found || f.domain.Physics.Bounds[k.Name] != nil {
		return false
	}
	modes := f.modes(ctx, h)
	return len(modes) > 0 && modes[0] > 0.5/f.gap && f.evenlySpaced()
}

// evenlySpaced reports whether nearly every gap is a whole number of the usual one, to within the rounding of time stamps.
func (f *fitter) evenlySpaced() bool {
	const rounding = 0.05
	times, uneven := f.record.times, 0
	for row := 1; row < len(times); row++ {
		if math.Abs(math.Remainder(times[row]-times[row-1], f.gap)) > rounding*f.gap {
			uneven++
		}
	}
	return 10*uneven < len(times)
}

// unfold moves an idle alias down to the frequency that the rows show, whatever the likelihood says.
// The two differ only in how the forcing enters, which any slight misfit can tip.
func (f *fitter) unfold(ctx context.Context, h hypothesis) (hypothesis, error) {
	if !f.isIdleAlias(ctx, h) {
		return h, nil
	}
	k, _ := f.pitch(h)
	value, allowed := f.tuned(ctx, h, k, math.Abs(math.Remainder(f.modes(ctx, h)[0], 1/f.gap)))
	if !allowed {
		return h, nil
	}
	return f.climb(ctx, f.first.at(infer.Values{k.Name: value}), f.working, every, settleSteps)
}

// preference is least for the peak to report among some that fit alike: the lowest frequency, or the shortest delay.
func (f *fitter) preference(ctx context.Context, h hypothesis) float64 {
	if _, free := f.pitch(h); free {
		return append(f.modes(ctx, h), math.Inf(1))[0]
	}
	var speeds float64
	for _, k := range h.knobs {
		if k.ManyPeaks {
			speeds += math.Abs(k.Start)
		}
	}
	return -speeds
}
