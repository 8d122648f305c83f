package pdes

import (
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
)

const (
	// mostSurveys bounds the work of one call to Cuts. It allows for some 20,000 steps, or 100,000 turns of a sine.
	mostSurveys = 2_000_000
	// finestCut is the share of a gap to which a step is located, and within which it counts as at the gap's end.
	finestCut = 0x1p-36
)

// Cuts appends to dst the times, after from and up to to, that cut the gap into pieces in each of which every formula
// is smooth and has no feature much narrower than the piece. The last is to.
func (c *Course) Cuts(dst []float64, from, to float64) ([]float64, error) {
	s := &c.problem.coefficients.scope
	first, margin := len(dst), max(finestCut*(to-from), 0x1p-50*max(to, -from))
	for i, in := range s.inputs {
		if c.problem.followed[i] {
			dst = append(dst, in.Times[in.after(from):in.after(to)]...)
		}
	}
	dst = append(dst, to)
	if slices.Sort(dst[first:]); c.problem.Straight && dst[first] == to {
		return dst[:first+1], nil
	}
	k := cutter{Course: c, margin: margin, cuts: dst}
	// Steps are found first, so that the halvings of what swings start from them.
	for _, find := range [...]func(k *cutter, from, to float64){(*cutter).findSwitches, (*cutter).findSwings} {
		start := from
		for _, end := range k.cuts[first:] {
			if end-start > 4*margin && !c.problem.Straight {
				find(&k, start, end)
			}
			start = end
		}
		slices.Sort(k.cuts[first:])
		kept, last := k.cuts[:first], from
		for _, cut := range k.cuts[first:] {
			if cut-last > 4*margin && to-cut > 4*margin {
				kept, last = append(kept, cut), cut
			}
		}
		k.cuts = append(k.cuts[:len(kept)], to)
	}
	if k.surveys > mostSurveys {
		return nil, fault.Invalid(k.culprit, "the formula changes too often between t = %g and %g to be followed", from, to)
	}
	return k.cuts, nil
}

type cutter struct {
	*Course
	margin  float64
	cuts    []float64
	surveys int
	culprit string
}

func (k *cutter) findSwitches(from, to float64) { k.locate(from+k.margin, to-k.margin) }

func (k *cutter) locate(from, to float64) {
	if middle := from + (to-from)/2; !k.survey(from, to).Switches {
		return
	} else if to-from <= k.margin {
		k.cuts = append(k.cuts, middle)
	} else {
		// The halves overlap, or a corner at the very middle would lie in neither.
		k.locate(from, middle+k.margin/4)
		k.locate(middle, to)
	}
}

func (k *cutter) findSwings(from, to float64) {
	if middle := from + (to-from)/2; to-from > 64*k.margin && k.survey(from+k.margin, to-k.margin).Swings {
		k.cuts = append(k.cuts, middle)
		k.findSwings(from, middle)
		k.findSwings(middle, to)
	}
}

// survey judges every formula between two times. Those in which time and place are entwined are judged at a few places.
func (k *cutter) survey(from, to float64) (all formula.Roughness) {
	if k.surveys++; k.surveys > mostSurveys {
		return all
	}
	s := &k.problem.coefficients.scope
	if k.spans == nil {
		for _, v := range k.variables {
			k.spans = append(k.spans, formula.Span{Low: v, High: v})
		}
	}
	k.spans[timeVariable] = formula.Span{Low: from, High: to}
	for i, in := range s.inputs {
		k.spans[s.firstInput()+i] = in.span(from, to)
	}
	formulas, places := s.parts, []fem.Point{{}}
	if space := k.problem.Space; k.problem.Timing > Scaled && space != nil {
		vertices := space.Mesh.Vertices
		formulas, places = s.timed, []fem.Point{vertices[0], vertices[len(vertices)/3], vertices[len(vertices)/2], vertices[len(vertices)-1]}
	}
	for _, place := range places {
		for axis, v := range place {
			k.spans[axis] = formula.Span{Low: v, High: v}
		}
		for _, f := range formulas {
			if r := f.Survey(k.spans); r.Switches || r.Swings {
				all, k.culprit = formula.Roughness{Switches: all.Switches || r.Switches, Swings: all.Swings || r.Swings}, f.field
			}
		}
	}
	return all
}
