package joint

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

const (
	// mostRounds is twice what a clip with every effect needs.
	mostRounds = 24
	// firstRounds find the response, after which the misses show whether there is a background.
	firstRounds = 5
	// A round's climb ends after roundSteps, or within about a standard deviation of the peak. A refit has refitSteps, which cost about as much as its system.
	roundSteps, refitSteps, roundSettled = 4, 12, 0.5
	// telling is the score, in standard deviations, from which a costly term is added.
	telling = 4
)

// Solve fits a problem.
func Solve(ctx context.Context, p *Problem) (*Fit, error) {
	g := p.turnover()
	at := p.newScanner(g).scan(ctx)
	f, err := begin(ctx, p, g, at, p.roughStill(g))
	for tries := 0; tries < 3 && err == nil && f.misdivided(); tries++ {
		at = f.clamped(f.x)
		f, err = begin(ctx, p, g, at, f.rough)
	}
	// Left to the field, a pattern that stands still soon brings the parameters to a stop, and the fit does not recover.
	if err == nil && !f.rough && (f.lastingTexture() > 2*telling || f.Shares().Stirred()) {
		f, err = begin(ctx, p, g, at, true)
	}
	if err == nil {
		err = f.finish(ctx)
	}
	if err == nil {
		f, err = f.simplest(ctx, g)
	}
	if err == nil && !f.plausible() {
		f, err = f.straightened(ctx)
	}
	if err != nil {
		return nil, err
	}
	return f, f.weighDoubt(ctx)
}

// finish takes a fit that has begun to its end.
func (f *Fit) finish(ctx context.Context) error {
	if err := f.settle(ctx, mostRounds); err != nil {
		return err
	}
	return f.polish(ctx)
}

// polish climbs to within a seventh of a standard deviation of the peak, and leaves the system factored there.
func (f *Fit) polish(ctx context.Context) error {
	for range 4 {
		gained, err := f.climb(ctx, 2*refitSteps, 0.01, 0)
		if err != nil {
			return err
		} else if gained < 2*roundSettled {
			break
		}
	}
	_, err := f.climb(ctx, 0, 0, 0)
	return err
}

// settle alternates between climbing the posterior and fitting the sizes of the priors and the noise, until the parameters stay put.
func (f *Fit) settle(ctx context.Context, end int) error {
	for ; f.round < mostRounds && f.calm < 2 && (f.round < end || f.astray); f.round++ {
		before := slices.Clone(f.params.of(f.x))
		_, err := f.climb(ctx, roundSteps, roundSettled, f.leeway())
		if err != nil {
			return err
		}
		variances := f.variances()
		if f.astray && f.round > 0 {
			f.calm = 0
			f.learnPrior(variances)
			continue
		}
		f.learnNoise(f.freedom(variances))
		added := (f.calm > 0 || f.round >= firstRounds) && f.addCostlyTerm(variances)
		if !added {
			f.learnPrior(variances)
		}
		f.readLamp()
		extended, err := f.extend()
		if err != nil {
			return err
		}
		f.trustPixels()
		if f.calm++; added || extended {
			f.calm = 0
		}
		for j, was := range before {
			if math.Abs(f.x[j]-was) > 0.25*math.Sqrt(variances[j]) {
				f.calm = 0
			}
		}
	}
	return nil
}

// leeway is how far up the side of a valley a round may end. At first that is misses of half the noise in every pixel. It falls, so that the rounds cannot cycle.
func (f *Fit) leeway() float64 {
	return float64(f.Frames()*f.Pixels()) / 8 * math.Pow(0.7, float64(f.round))
}

// begin lays out a fit at the parameters that a glimpse gave, and takes it through its first rounds.
func begin(ctx context.Context, p *Problem, g glimpse, at []float64, rough bool) (*Fit, error) {
	dispersion, err := p.Dispersion(p.values(at))
	if err != nil {
		return nil, err
	}
	// A Gaussian blot has a thousandth of its amplitude left at this many times the wavenumber within which most of its changes lie.
	cut := min(1.55*ample[p.Dim()]*p.bandwidth(g, 0.97), p.Finest())
	f := newFit(p, p.divide(dispersion, cut), at, g)
	f.prior = prior{sizes: map[term]float64{}, shell: cut / 10, slack: 10}
	if p.flicker > 0 {
		f.prior.sizes[flicker] = p.flicker
	}
	f.noise = noise{Noise: Noise{Usual: max(p.beyondNoise(g), 0) + p.Noise*p.Noise}}
	side, err := f.wantedSides(cut)
	if err != nil {
		return nil, err
	}
	f.rough = rough
	if f.rough || p.Dim() == 1 {
		f.owned = f.usualOwned()
	}
	if f.rough {
		f.prior.sizes[background] = 1e4 * (stat.Variance(g.mean, nil) + p.Noise*p.Noise)
		for _, s := range f.shots {
			own := newChanges(s.Frames)
			for pixel, mean := range own.mean {
				s.own(ownBackground).of(f.x)[pixel] = mean - f.base
			}
			s.anchor = own.nearest(f.base)
			s.own(ownBackground).of(f.x)[s.anchor] = 0
		}
	}
	if err := f.setBox(side, min(cut, f.mostCut(side))); err != nil {
		return nil, err
	}
	// A pattern that runs along a line shows an uneven scale clearly. A wandering shake would do nearly as well, and must not get there first.
	if speed, _ := waves.Reach(dispersion, 0, cut/3); p.Dim() == 1 && !p.closed() && speed*f.shots[0].span() > p.Extent[0]/2 {
		f.warped = true
		f.resize(isWarp, 100*awake)
		f.resize(func(t term) bool { return t == term{kind: wander, which: acrossSeries} }, 1e-4)
	}
	f.trustPixels()
	if err := f.firstField(ctx); err != nil {
		return nil, err
	}
	f.readLamp()
	return f, f.settle(ctx, firstRounds)
}

// firstField solves for the field and the background with the parameters held. Until there is a field, the pixels say nothing of them.
func (f *Fit) firstField(ctx context.Context) error {
	slope := make([]float64, len(f.x))
	if math.IsInf(f.cost(f.x, slope), 1) {
		return errEquationFails
	}
	for j := range f.held {
		f.held[j] = true
	}
	f.factor()
	floats.Add(f.x, f.solve(slope))
	f.cost(f.x, slope)
	f.learnNoise(1)
	f.trustPixels()
	return ctx.Err()
}

// roughStill reports whether the mean picture differs more from pixel to pixel than its noise and its smooth parts explain:
// all over, or along a few hard edges by half the size of the field.
func (p *Problem) roughStill(g glimpse) bool {
	var bends []float64
	for pixel := 1; pixel+1 < len(g.mean); pixel++ {
		bends = append(bends, math.Abs(g.mean[pixel-1]-2*g.mean[pixel]+g.mean[pixel+1]))
	}
	slices.Sort(bends)
	fromNoise := 0.6745 * p.Noise * math.Sqrt(6/float64(len(g.Frames)*g.Frames[0].Count))
	return bends[len(bends)/2] > 3*fromNoise || bends[len(bends)*99/100] > max(20*fromNoise, 0.5)
}

// freedom is the share of the pixels that the unknowns have not used up.
func (f *Fit) freedom(variances []float64) float64 {
	var used, pixels float64
	for i, precision := range f.prior.precision {
		if precision < fixed {
			used += max(1-precision*variances[i], 0)
		}
	}
	for _, s := range f.shots {
		pixels += float64(len(s.Frames) * f.Pixels())
	}
	return max(1-used/pixels, 0.1)
}

// extend frees what should wait for a first fit of the field, and adds what the misses call for. It reports whether the model has changed.
func (f *Fit) extend() (changed bool, err error) {
	switch {
	case f.round == 0:
		f.freeResponse()
		return true, nil
	case !f.noise.wary:
		f.noise.wary, changed = true, true
	}
	cut := f.box.Cut
	if f.wantsShorterWaves() {
		cut *= 1.2
	}
	side, err := f.wantedSides(cut)
	if err != nil {
		return false, err
	}
	fits := true
	for axis, length := range side {
		margin := (length - f.Extent[axis]) / (f.side[axis] - f.Extent[axis])
		fits = fits && !(margin < 0.6 || margin > 1.15)
	}
	if fits {
		side = f.side
	}
	if cut = min(cut, f.mostCut(side)); fits && cut < 1.05*f.box.Cut {
		return changed, nil
	}
	return true, f.setBox(side, cut)
}

// usualOwned is the number of the pixels' own terms that a textured scene starts with.
func (f *Fit) usualOwned() int {
	if f.Linear {
		return ownBackground + 1
	}
	return ownCount
}

// addCostlyTerm adds a term that costs much time or precision, if the misses of a fit that has settled call for one.
func (f *Fit) addCostlyTerm(variances []float64) bool {
	// Each of these tests is of a few skewed scores, so chance takes it further than a normal one.
	switch {
	case f.owned == 0 && f.lastingTexture() > telling:
		f.owned = f.usualOwned()
		f.describe()
	case !f.warped && f.wants(isWarp, variances)/2 > telling:
		f.warped = true
		f.resize(isWarp, awake)
	case !f.offset && !f.fadeless && !f.Effects().fades() && f.wants(isOffset, variances)/2 > telling:
		f.offset = true
		f.resize(isOffset, awake)
	default:
		return false
	}
	return true
}

// freeResponse lays the curve over the range of the field as it now stands.
func (f *Fit) freeResponse() {
	var lights []float64
	for _, s := range f.shots {
		for i, v := range s.views {
			for pixel := i % 7; pixel < len(v.field); pixel += 7 {
				if v.trust[pixel] > 0 && !s.Frames[i].clipped(pixel) {
					lights = append(lights, float64(v.field[pixel]))
				}
			}
		}
	}
	slices.Sort(lights)
	if len(lights) == 0 {
		return
	}
	all, most, last := len(lights)/2000, len(lights)/100, len(lights)-1
	r := lightRange{dark: lights[all], bright: lights[last-all], from: lights[most], to: lights[last-most]}
	if f.curved = !f.Linear && r.to > r.from; f.curved {
		f.curve, f.fading = newCurve(r), true
		f.describe()
	}
}
