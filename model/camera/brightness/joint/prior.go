package joint

import (
	"math"
	"slices"
)

// termKind names a thing whose size is fitted.
type termKind int

const (
	fieldShell termKind = iota // the first amplitudes of the waves within a ring of wavenumbers
	convexity
	waviness
	fading
	shading
	backdrop
	likeness
	warp
	blotchShell
	pixelTerm // one of the pixels' own
	jitter    // of a series, from frame to frame
	wander
	trend
)

// term is one of them. The shakes along both axes are one series here.
type term struct {
	kind              termKind
	shot, which, ring int
}

var background, flicker = term{kind: pixelTerm, which: ownBackground}, term{kind: jitter, which: gainSeries}

// share is the part of one unknown's variance that a term gives, for each unit of its own.
type share struct {
	unknown int
	weight  float64
}

// component is a term with the unknowns that it bears on.
type component struct {
	term
	// usual is its variance before anything is known.
	usual  float64
	shares []share
}

// prior is normal about zero, with independent unknowns whose variances are sums over components.
type prior struct {
	sizes      map[term]float64
	components []component
	// precision has an entry for each unknown. It is zero for those that are free.
	precision []float64
	// shell is the width of a ring of wavenumbers.
	shell float64
	// slack multiplies the variance of the field's amplitudes and the pixels' own terms.
	slack float64
}

// fixed is the precision of an unknown that is switched off.
const fixed = 1e20

// describe lists the components for the present box. The usual sizes only start the search for their own.
func (f *Fit) describe() {
	p := &f.prior
	p.components = p.components[:0]
	index := map[term]int{}
	add := func(t term, usualSD float64, unknown int, weight float64) {
		i, listed := index[t]
		if !listed {
			i, index[t] = len(p.components), len(p.components)
			p.components = append(p.components, component{term: t, usual: usualSD * usualSD})
		}
		p.components[i].shares = append(p.components[i].shares, share{unknown, weight})
	}
	for j := 0; j < bends && f.curved; j++ {
		add(term{kind: []termKind{convexity, waviness}[min(j, 1)]}, f.curve.usualBend(), f.bend.from+j, math.Pow(float64(j+1), -3))
	}
	for j := 0; j < fades && (f.fading || f.filled) && !f.fadeless; j++ {
		if j > 0 || !f.loses || f.filled {
			add(term{kind: fading}, 0.1, f.fade.from+j, math.Pow(float64(j+1), -4))
		}
	}
	for j := range slopes {
		weight := math.Pow(float64(degree(f.Dim(), j)), -4)
		if !f.rough {
			add(term{kind: backdrop}, 0.03, f.backdrop.from+j, weight)
		}
		if !f.Linear {
			add(term{kind: shading}, 0.03, f.shading.from+j, weight)
		}
	}
	for j := 0; j < f.likeness.size() && f.rough && !f.Linear; j++ {
		add(term{kind: likeness}, 1, f.likeness.from+j, 1)
	}
	for j := range f.warp.size() {
		add(term{kind: warp}, 1e-5, f.warp.from+j, math.Pow(float64(j+1), -4))
	}
	for n, s := range f.shots {
		for i := range s.amplitudes.size() {
			if f.walled() && i%2 == 1 {
				continue
			}
			ring := int(f.box.Waves[i/(2*f.Order)].Number() / p.shell)
			add(term{kind: fieldShell, shot: n, ring: ring}, 1/math.Pow(float64(ring+1), float64(f.Dim()+1)/2), s.amplitudes.from+i, f.density())
		}
		for which := range f.owned {
			for pixel := range f.Pixels() {
				if !f.rough || which != ownBackground || pixel != s.anchor {
					add(term{kind: pixelTerm, which: which}, 0.05, s.own(which).from+pixel, 1)
				}
			}
		}
		for i, which := range f.blotched() {
			for j, order := range f.coarseness {
				add(term{kind: blotchShell, which: which, ring: int(math.Log2(order))}, 0.01, f.blotchesOf(s, i).from+j, 1)
			}
		}
		for which := range acrossSeries + f.Dim() {
			if which == gainSeries && f.Linear {
				continue
			}
			first, kind := s.oneSeries(which).from, min(which, acrossSeries)
			usual := [...]float64{0.02, 1e-5, 0.3}[kind]
			// A shake that wanders would take the place of a flow.
			drifts := (which != gainSeries || f.flicker == 0) && (which < acrossSeries || !f.Travels || f.Order > 1)
			if which < acrossSeries && drifts {
				add(term{kind: trend, which: kind}, 10*usual, first, 1)
			}
			for j := 1; j < len(s.Frames); j++ {
				add(term{kind: jitter, which: kind}, usual, first+j, 1)
				if drifts { // a random walk's covariance is diagonal in these cosines
					add(term{kind: wander, which: kind}, usual/3, first+j, math.Pow(2*math.Sin(math.Pi*float64(j)/float64(2*len(s.Frames))), -2))
				}
			}
		}
	}
	f.weighPrior()
}

// continueSpectrum starts each new ring of waves no larger than the one within it. Waves that are free to fit the noise bend the response, and pass for a fading.
func (f *Fit) continueSpectrum() {
	p := &f.prior
	rings := slices.DeleteFunc(slices.Clone(p.components), func(c component) bool { return c.kind != fieldShell })
	slices.SortStableFunc(rings, func(a, b component) int { return a.ring - b.ring })
	for _, c := range rings {
		inner, known := p.sizes[term{kind: fieldShell, shot: c.shot, ring: c.ring - 1}]
		if _, fitted := p.sizes[c.term]; known && !fitted {
			p.sizes[c.term] = min(inner, c.usual)
		}
	}
	f.weighPrior()
}

// density is the picture's share of the box. An amplitude's variance falls with it, so that the field's stays the same.
func (f *Fit) density() float64 {
	if f.Dim() == 1 {
		return f.Extent[0] / f.side[0]
	}
	return f.Extent[0] * f.Extent[1] / (f.side[0] * f.side[1])
}

func (p *prior) size(c component) float64 {
	if size, fitted := p.sizes[c.term]; fitted {
		return size
	}
	return c.usual
}

func (f *Fit) weighPrior() {
	p := &f.prior
	p.precision = make([]float64, len(f.x))
	for _, c := range p.components {
		size := p.size(c)
		for _, s := range c.shares {
			p.precision[s.unknown] += size * s.weight
		}
	}
	for i, variance := range p.precision {
		p.precision[i] = min(1/variance, fixed)
	}
	clear(f.params.of(p.precision))
	p.precision[f.level.from] = 1
}

// balance compares a component's unknowns with what its size leads one to expect. The evidence peaks where found
// equals determined. Their difference would scatter by the root of twice chance if the size were right.
type balance struct{ found, determined, information, chance float64 }

func (f *Fit) balance(c component, variances []float64) (b balance) {
	size := f.prior.size(c)
	for _, s := range c.shares {
		precision, value := f.prior.precision[s.unknown], f.peak[s.unknown]
		part, share := size*s.weight*precision, max(1-precision*variances[s.unknown], 1e-9)
		b = balance{b.found + part*precision*value*value, b.determined + part*share, b.information + part*share*share, b.chance + part*part*share*share}
	}
	return b
}

// learnPrior takes MacKay's step towards the sizes that maximise the evidence, given the unknowns' posterior variances.
// That step is slow to take a needless term to nothing, so a term of the camera's goes further down, towards Fisher scoring's.
func (f *Fit) learnPrior(variances []float64) {
	const fastest, smallest = 1000, 1e-4
	p := &f.prior
	f.averageSizes()
	for _, c := range p.components {
		b := f.balance(c, variances)
		factor := b.found / b.determined
		switch {
		case c.averaged(), c.kind == likeness, c.term == background && f.rough, c.term == flicker && f.flicker > 0, isOffset(c.term) && !f.offset, isWarp(c.term) && !f.warped:
			continue
		case c.loose():
			factor *= p.slack
		case factor < 1 && c.kind != pixelTerm && c.kind != blotchShell:
			factor = max(1+(b.found-b.determined)/b.information, factor/4)
		}
		p.sizes[c.term] = min(max(p.size(c)*min(max(factor, 1.0/fastest), fastest), smallest*c.usual), c.most())
	}
	f.weighPrior()
}

// most bounds the sizes of the terms that multiply the field. Where the field is faint, the peak of the
// posterior gains by making them large, since more waves can then be fitted to the noise. Clear pixels overrule the bound.
func (c component) most() float64 {
	switch {
	case c.kind == fieldShell:
		return 1 // the field's own size
	case c.kind == shading, (c.kind == blotchShell || c.kind == pixelTerm) && c.which == ownGain:
		return 50 * c.usual
	}
	return math.Inf(1)
}

// These pick the terms that stay next to nothing until they are called for.
func isOffset(t term) bool { return t.kind >= jitter && t.which == offsetSeries }
func isWarp(t term) bool   { return t.kind == warp }

// wants is the score test for terms that are not in use, in standard deviations.
func (f *Fit) wants(picks func(term) bool, variances []float64) (score float64) {
	for _, c := range f.prior.components {
		if b := f.balance(c, variances); picks(c.term) {
			score = max(score, (b.found-b.determined)/math.Sqrt(2*b.chance))
		}
	}
	return score
}

func (c component) loose() bool {
	return c.kind == fieldShell
}

// awake is how many times its usual variance a term starts with when it comes into use, from which its own is soon found.
const awake = 1e6

// resize sets some terms' variances to a multiple of the usual ones.
func (f *Fit) resize(picks func(term) bool, multiple float64) {
	for _, c := range f.prior.components {
		if picks(c.term) {
			f.prior.sizes[c.term] = multiple * c.usual
		}
	}
	f.weighPrior()
}
