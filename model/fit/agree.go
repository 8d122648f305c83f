package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// Two fits of real data never agree exactly. A difference within chance is ignored. One beyond it is an error
// of the model's, and widens that quantity's interval. One that is material too shows a wrong model, and fails the check.
const (
	// chance is in standard deviations. Nineteen differences in twenty are within it when the model is right.
	chance = 2
	// significant is in standard deviations too. Of some twenty comparisons in a right fit, one passes it once in twenty fits.
	significant = 3
	// material is a distance between positions, and so about a share of the value.
	material = 0.25
	// gross is the distance past which a part, taken alone, is no rough measure of the same quantity: a factor of two.
	gross = math.Ln2
)

// difference is how far a refit moves one parameter, and how far it would by chance.
type difference struct{ shift, sd float64 }

// compare uses Hausman's result, that the variance of the difference between an efficient estimate and another is the difference
// of their variances. Where those are nearly equal their difference is mostly error, so it is kept from vanishing.
func (x examiner) compare(other Refit, name string) difference {
	shift, spread := x.posterior.Distance(other.derived, name)
	own := x.posterior.Spread(name)
	return difference{shift, math.Sqrt(max(spread*spread-own*own, own*own/4))}
}

// excess is the part of the shift that chance does not explain.
func (d difference) excess() float64 {
	return math.Copysign(math.Sqrt(max(0, d.shift*d.shift-chance*chance*d.sd*d.sd)), d.shift)
}

func (d difference) contradicts() bool {
	return math.Abs(d.shift) > max(material, significant*d.sd)
}

func (x examiner) refit(ctx context.Context, variant observe.Variant) (Refit, error) {
	posterior, err := x.fitted.Refit(ctx, variant)
	if err != nil {
		return Refit{}, err
	}
	refit := Refit{variant, posterior, withDerived(x.domain, posterior)}
	for _, name := range x.learned {
		if !refit.derived.Has(name) {
			return refit, fmt.Errorf("it gave no value for %s", name)
		}
	}
	return refit, nil
}

// checkOpenLoop asks whether the equation explains the record without the forcing's help, and agrees with the fit when it must.
func (x examiner) checkOpenLoop(ctx context.Context, skill observe.Skill) outcome {
	const name, most, figure = "open loop", 0.5, "with no forcing, the equation explains %.0f%% of the record"
	explained := math.Floor(100 * max(skill.Explained, 0))
	switch {
	case skill.RandomlyForced:
		return passed(name, figure+", and the rest looks like the random forcing that the fit assumes", explained)
	case !(skill.Explained > most):
		return failed(name, figure+", so the forcing does the work; state what drives the system, try other boundaries or another equation, or fit a window in which it runs freely", explained)
	}
	o := passed(name, figure, explained)
	refit, err := x.refit(ctx, observe.Variant{OpenLoop: true})
	if errors.Is(err, observe.ErrNoVariant) {
		return o
	} else if err != nil {
		return failed(name, "the fit with no forcing failed (%v); try a shorter window", err)
	}
	// Neither fit is always right, so the truth may as well lie at either, which puts it 1/√2 of the way in the root mean square.
	shift := infer.Shift{}
	for _, parameter := range x.learned {
		d := x.compare(refit, parameter)
		if shift[parameter] = d.excess() / math.Sqrt2; d.contradicts() {
			o.fail(parameter, "with no forcing %s is %.4g, not %.4g, so the equation lacks something; try other boundaries or another equation",
				parameter, refit.derived.Values()[parameter], x.posterior.Values()[parameter])
		}
	}
	o.errors, o.refits = []infer.Shift{shift}, []Refit{refit}
	x.spreadFailure(&o, 0.01)
	return o
}

// spreadFailure extends a contradiction to the other quantities, as the fit may be on a false peak. It spares those whose spread stays
// sharp with the errors added, as a frequency's does when the law of its damping is wrong. The open loop is one witness, and must
// bear a quantity out to a hundredth. Parts are several, each with other data, and a tenth will do.
func (x examiner) spreadFailure(o *outcome, sharp float64) {
	for _, name := range x.learned {
		if !o.Passed && x.posterior.Widened(o.errors...).Spread(name) > sharp {
			o.fail(name, "")
		}
	}
}

// checkParts makes one check for each kind of part.
func (x examiner) checkParts(ctx context.Context) (outcomes []outcome) {
	var kinds []observe.PartKind
	parts := map[observe.PartKind][]observe.Part{}
	for _, part := range x.fitted.Parts() {
		if parts[part.Kind] == nil {
			kinds = append(kinds, part.Kind)
		}
		parts[part.Kind] = append(parts[part.Kind], part)
	}
	for _, kind := range kinds {
		outcomes = append(outcomes, x.checkAgreement(ctx, string(kind), parts[kind]))
	}
	return outcomes
}

// checkAgreement takes the parts for samples of a quantity that varies between them, as every real one does a little. Their variance
// is the jackknife's, from the shifts that chance does not explain. Each quantity is widened by its own, and withdrawn only if a part
// contradicts it.
func (x examiner) checkAgreement(ctx context.Context, name string, parts []observe.Part) outcome {
	refits, failures := make([]Refit, len(parts)), make([]error, len(parts))
	cores.Do(len(parts), func(i int) { refits[i], failures[i] = x.refit(ctx, observe.Variant{Part: &parts[i]}) })
	o, largest, count := passed(name, ""), 0.0, float64(len(parts))
	// To leave out one of n like parts moves the fit by 1/(n-1) of that part's own distance. Sensors are
	// not alike: the fit without the nearest is an extrapolation, and only that shift itself says anything.
	reach := count - 1
	if parts[0].Kind == observe.Sensors {
		reach = 1
	}
	for i, part := range parts {
		words := "from " + part.Name + " alone"
		if part.Omit {
			words = "without " + part.Name
		}
		if failures[i] != nil {
			for _, parameter := range x.learned {
				o.fail(parameter, "the fit %s failed (%v); try closer guesses, or bounds", words, failures[i])
			}
			continue
		}
		shift := infer.Shift{}
		for _, parameter := range x.learned {
			d := x.compare(refits[i], parameter)
			// Leaving it out would move the fit the other way, by its weight over that of the rest. A half that contradicts the
			// fit is a record of its own with another value, and counts for as much as the other half however much less it holds.
			if !part.Omit && (part.Kind != observe.Halves || !d.contradicts()) {
				_, spread := x.posterior.Distance(refits[i].derived, parameter)
				weight := min(math.Pow(x.posterior.Spread(parameter)/spread, 2), 0.5)
				d = difference{-d.shift * weight / (1 - weight), d.sd * weight / (1 - weight)}
			}
			shift[parameter], largest = d.excess()*math.Sqrt((count-1)/count), max(largest, math.Abs(d.excess()))
			if d.contradicts() && math.Abs(d.shift)*reach > gross {
				o.fail(parameter, "%s, %s is %.4g, not %.4g; look there for a fault, or for something that the equation lacks",
					words, parameter, refits[i].derived.Values()[parameter], x.posterior.Values()[parameter])
			}
		}
		o.errors, o.refits = append(o.errors, shift), append(o.refits, refits[i])
	}
	if x.spreadFailure(&o, 0.1); o.Passed {
		o.Detail = fmt.Sprintf("%d parts of the data agree to within chance", len(parts))
		if largest > 0 {
			o.Detail = fmt.Sprintf("leaving out one of %d parts of the data moves the fit by up to %.2g%% beyond chance, which the intervals include", len(parts), 100*largest)
		}
	}
	return o
}
