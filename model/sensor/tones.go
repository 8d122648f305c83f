package sensor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/model/infer"
)

// mostTones is enough for hum with a harmonic, and two more modes.
const mostTones = 4

func isTone(term string) bool { return strings.Contains(term, "tone near") }

// tones offers a sine at the strongest line in the innovations: hum, or a mode that the equation lacks.
//
// All sensors may share it. Each may have its own only where no boundary is inferred, since
// sines of their own would pass for any wave that enters there, and leave the physics nothing.
func (f *fitter) tones(ctx context.Context, h hypothesis, k *kind, d diagnosis, surprise float64) (offers []hypothesis) {
	var taken []float64
	for _, e := range h.rig.Errors {
		if e.Kind == Tone && !slices.Contains(taken, e.Frequency) {
			taken = append(taken, e.Frequency)
		}
	}
	lines, span := f.lines(k.own, func(reading int) float64 { return d.innovation[reading] })
	if len(taken) >= mostTones || len(lines) == 0 {
		return nil
	}
	// A tone must not take the equation's place. It keeps clear of the modes, and of the readings' strongest line unless the fit is held elsewhere.
	reserved := f.modes(ctx, h)
	if strongest, _ := f.readingLines(h, k); len(strongest) > 0 && len(reserved) > 0 && h.pinned == "" {
		reserved = append(reserved, strongest[0].frequency)
	}
	lines = slices.DeleteFunc(lines, func(l line) bool {
		return slices.ContainsFunc(taken, func(frequency float64) bool { return math.Abs(frequency-l.frequency)*span < 2 }) ||
			slices.ContainsFunc(reserved, func(frequency float64) bool {
				return math.Abs(frequency-l.frequency) < max(2/span, 2*sameLine*frequency)
			})
	})
	if len(lines) == 0 {
		return nil
	}
	if len(k.own) > 1 {
		offers = append(offers, f.withTone(h, k, "shared tone", [][]int{k.own}, lines[0].frequency, span, surprise))
	}
	if !hasSignals(h.domain) {
		offers = append(offers, f.withTone(h, k, "tone", slices.Collect(slices.Chunk(k.own, 1)), lines[0].frequency, span, surprise))
	}
	return offers
}

func (f *fitter) withTone(h hypothesis, k *kind, name string, sharing [][]int, frequency, span, surprise float64) hypothesis {
	// Its name is that of its place in the periodogram, so that one which is refused is not soon offered again.
	name = f.termName(fmt.Sprintf("%s near %.2g", name, frequency), k)
	h = h.clone()
	h.terms = append(h.terms, term{name: name, price: f.price(3) + eventPrice(len(f.record.times))})
	for _, sensors := range sharing {
		h.rig.Errors = append(h.rig.Errors, Error{Kind: Tone, Sensors: sensors, SD: k.swing(), term: name})
	}
	// The frequency is turned in cycles over the record, in which the likelihood's peak is about one wide.
	reach := min(8, frequency*span/2)
	h.add(knob{infer.Parameter{Name: "detuning of the " + name, Min: -reach, Max: reach, Scale: 1, Noise: true}, errorKnob, name,
		setErrors(name, func(e *Error, cycles float64) { e.Frequency = frequency + cycles/span })})
	h.add(knob{infer.Parameter{Name: "decay of the " + name, Start: 0.5 / span, Max: frequency, Scale: 1 / span, Noise: true}, errorKnob, name,
		setErrors(name, func(e *Error, v float64) { e.Decay = v })})
	wander := surprise / math.Sqrt(f.gap)
	h.addLevel(errorKnob, name, "wander of the "+name, wander/10, 1e-6*wander, 10*wander, setErrors(name, func(e *Error, v float64) { e.Wander = v }))
	return h
}
