package joint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

const (
	// tails is the degrees of freedom of the pixels' Student-t noise. On normal noise it costs 4% of the information.
	tails = 6
	// strands is the number of tasks that share a shot's frames. It is fixed, so that sums do not depend on the number of cores.
	strands = 4
)

// view is one frame under the unknowns that were last tried.
type view struct {
	// trust is one over a pixel's standard deviation, or zero where it is not used.
	trust []float32
	// miss is the pixel less the model's. pull and weight are the slope and the curvature of its log likelihood in the model's.
	field, miss, pull, weight []float32
	series                    [seriesCount]float64
	// extra, unless it is nil, is added to each miss in the gradient alone.
	extra []float32
	// rejected marks the pixels that lie among wild ones. It is replaced, and never changed.
	rejected []bool
}

func newView(pixels int) view {
	all := make([]float32, 5*pixels)
	part := func(i int) []float32 { return all[i*pixels:][:pixels] }
	return view{trust: part(0), field: part(1), miss: part(2), pull: part(3), weight: part(4)}
}

func (v view) clone() view {
	own := newView(len(v.trust))
	copy(own.trust, v.trust)
	copy(own.field, v.field)
	copy(own.miss, v.miss)
	own.series, own.rejected = v.series, v.rejected
	return own
}

func (f *Fit) warpedBy(x []float64, box *waves.Box) *waves.Box {
	if !f.warped {
		return box
	}
	moved := make([]float64, f.Pixels())
	dense.MulVec(moved, f.warps, f.warp.of(x))
	floats.Scale(f.Pitch(0), moved)
	return box.Warped(moved)
}

// move brings a shot's motions to these parameters. It fails where the equation does.
func (f *Fit) move(s *shot, at []float64) bool {
	if at = f.clamped(at); s.movedTo != nil && slices.Equal(at, s.movedTo) {
		return true
	}
	s.movedTo, s.nudges = nil, make([]float64, len(at))
	s.nudged = slices.Grow(s.nudged[:0], len(at))[:len(at)]
	exposures, failed := s.exposures(), make([]bool, len(at)+1)
	cores.Do(len(failed), func(j int) {
		there, motion := slices.Clone(at), &s.motion
		if j < len(at) {
			s.nudges[j], motion = math.Copysign(1e-6, f.Unknowns[j].High-1e-6-at[j]), &s.nudged[j]
			there[j] += s.nudges[j]
		}
		dispersion, err := f.Dispersion(f.values(there))
		failed[j] = err != nil || !f.box.Move(motion, dispersion, f.Order, exposures)
	})
	if slices.Contains(failed, true) {
		return false
	}
	s.movedTo = at
	return true
}

// painter is the scratch space for one frame at a time.
type painter struct {
	*Fit
	shot *shot
	// phases are the waves' turns by the shake, times the fading, and now their amplitudes in the frame.
	phases, now, change []complex128
	age                 [fades]float64
	// even is the field without its waves, and dimming what multiplies the light.
	even, dimming float64
	image         []float64
	canvas        waves.Canvas
	sums          waves.Sums
}

func (f *Fit) newPainter(s *shot) *painter {
	vector := func() []complex128 { return make([]complex128, len(f.box.Waves)) }
	return &painter{Fit: f, shot: s, phases: vector(), now: vector(), change: vector(), image: make([]float64, f.Pixels())}
}

// turnTo sets the phases and amplitudes of a frame.
func (p *painter) turnTo(x []float64, frame int) {
	series := p.shot.views[frame].series
	p.box.Phases(p.phases, fem.Vector{X: series[acrossSeries] * p.Pitch(0), Y: series[upSeries] * p.Pitch(1)})
	p.age = p.ages(p.shot, frame)
	fade, dimming := p.fadeAt(x, p.age)
	for i := range p.phases {
		p.phases[i] *= complex(fade, 0)
	}
	p.even, p.dimming = p.base+x[p.level.from], dimming
	p.amplitudesUnder(p.now, p.shot.motion, x, frame)
}

func (p *painter) amplitudesUnder(dst []complex128, motion waves.Motion, x []float64, frame int) {
	first := p.shot.amplitudes.of(x)
	for wave := range dst {
		var sum complex128
		for term := wave * p.Order; term < (wave+1)*p.Order; term++ {
			sum += complex(first[2*term], first[2*term+1]) * motion.Factors[term*motion.Frames+frame]
		}
		dst[wave] = sum * p.phases[wave]
	}
}

// differentiate sets change to the derivative of the frame's amplitudes in a parameter or, past those, in the shake along an axis.
func (p *painter) differentiate(x []float64, frame, unknown int) {
	if axis := unknown - p.params.size(); axis >= 0 {
		for i, w := range p.box.Waves {
			p.change[i] = p.now[i] * complex(0, [2]float64{w.K.X, w.K.Y}[axis]*p.Pitch(axis))
		}
		return
	}
	p.amplitudesUnder(p.change, p.shot.nudged[unknown], x, frame)
	for i, now := range p.now {
		p.change[i] = (p.change[i] - now) * complex(1/p.shot.nudges[unknown], 0)
	}
}

// cost is minus the log posterior at x, or infinity where the equation fails. It overwrites slope with
// the gradient of the log posterior, and leaves every view at x.
func (f *Fit) cost(x, slope []float64) (cost float64) {
	clear(slope)
	f.curve.bend(f.bend.of(x))
	f.box = f.warpedBy(x, f.box)
	for _, s := range f.shots {
		if !f.move(s, f.params.of(x)) {
			return math.Inf(1)
		}
		cost += f.shotCost(s, x, slope)
	}
	for i, precision := range f.prior.precision {
		cost += precision * x[i] * x[i] / 2
		slope[i] -= precision * x[i]
	}
	for j, u := range f.Unknowns {
		if x[j] < u.Low || x[j] > u.High {
			slope[j] = 0
		}
		z, dz := surprise(u, x[j])
		cost, slope[j] = cost+z*z/2, slope[j]-z*dz
	}
	if math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

// tally is what one strand of frames adds to the cost and its gradient.
type tally struct {
	cost, byLevel                float64
	byParam, byAmplitude, byWarp []float64
	byFade                       [fades]float64
	byLight                      []float64 // in each entry of the response's table
	byLighting                   lighting
}

func (f *Fit) newTally(s *shot) tally {
	return tally{
		byParam: make([]float64, f.params.size()), byAmplitude: make([]float64, s.amplitudes.size()),
		byWarp: make([]float64, f.warp.size()), byLight: make([]float64, cells+1), byLighting: f.newLighting(),
	}
}

func (f *Fit) shotCost(s *shot, x, slope []float64) (cost float64) {
	frames, light := len(s.Frames), f.lightingAt(x, s)
	series, bySeries := dense.New(seriesCount, frames), dense.New(seriesCount, frames)
	dense.Mul(dense.Set, series, dense.From(seriesCount, frames, s.series.of(x)), s.basis)
	var tallies [strands]tally
	var painters [strands]*painter
	images := dense.New(frames, f.Pixels())
	eachFrame := func(visit func(p *painter, t *tally, frame int)) {
		cores.Do(strands, func(strand int) {
			for frame := strand; frame < frames; frame += strands {
				painters[strand].image = images.Row(frame)
				painters[strand].turnTo(x, frame)
				visit(painters[strand], &tallies[strand], frame)
			}
		})
	}
	for strand := range strands {
		painters[strand], tallies[strand] = f.newPainter(s), f.newTally(s)
	}
	for frame := range frames {
		for which := range seriesCount {
			s.views[frame].series[which] = series.At(which, frame)
		}
	}
	by := make([][seriesCount]float64, frames)
	eachFrame(func(p *painter, t *tally, frame int) {
		f.box.Draw(p.image, p.now, &p.canvas)
		by[frame] = p.compare(frame, light, t)
	})
	var doubts []gainDoubt
	if s.integral = 0; f.integrates() {
		doubts, s.integral = f.integrate(s, x, light)
	}
	cost = s.integral
	eachFrame(func(p *painter, t *tally, frame int) {
		if doubts != nil {
			by[frame][gainSeries] += p.payForIntegral(frame, light, doubts, t)
		}
		p.passBack(x, frame, t, by[frame][acrossSeries:])
		p.passToWarp(x, frame, t)
		for which, v := range by[frame] {
			bySeries.Set(which, frame, v)
		}
	})
	for which := range seriesCount {
		dense.MulVec(s.oneSeries(which).of(slope), s.basis, bySeries.Row(which))
	}
	for _, t := range tallies {
		cost += t.cost
		slope[f.level.from] += t.byLevel
		kernel.Axpy(1, t.byFade[:], f.fade.of(slope))
		kernel.Axpy(1, t.byWarp, f.warp.of(slope))
		kernel.Axpy(1, t.byParam, f.params.of(slope))
		kernel.Axpy(1, t.byAmplitude, s.amplitudes.of(slope))
		dense.MulVecT(dense.Add, f.bend.of(slope), f.curve.byBend, t.byLight)
		dense.MulVecT(dense.Add, f.shading.of(slope), f.polynomials, t.byLighting.flat)
		dense.MulVecT(dense.Add, f.backdrop.of(slope), f.polynomials, t.byLighting.back)
		dense.MulVecT(dense.Add, f.likeness.of(slope), f.lamp, t.byLighting.flat)
		for n, which := range f.blotched() {
			dense.MulVecT(dense.Add, f.blotchesOf(s, n).of(slope), f.blotches, t.byLighting.of(which))
		}
		for which := range f.owned {
			kernel.Axpy(1, t.byLighting.of(which), s.own(which).of(slope))
		}
	}
	return cost
}

// compare scores a frame against the field in image, which it replaces with the gradient in that field.
// It returns the gradient in the frame's gain and offset.
func (p *painter) compare(frame int, l lighting, t *tally) (by [seriesCount]float64) {
	v, filmed := &p.shot.views[frame], p.shot.Frames[frame]
	gain, offset := 1+v.series[gainSeries], v.series[offsetSeries]
	response, product, logs := &p.curve.Response, 1.0, 0.0
	var byGain, byOffset, byFade, byLevel float64
	for pixel, field := range p.image {
		field += p.even
		light, slope, cell, share := response.At(field)
		varying := p.dimming*light - p.base
		lit := l.flat[pixel]*varying + l.back[pixel]
		miss, trust := float64(filmed.Pixels[pixel])-gain*lit-offset, float64(v.trust[pixel])
		v.field[pixel], v.miss[pixel] = float32(field), float32(miss)
		if trust == 0 {
			v.pull[pixel], v.weight[pixel], p.image[pixel] = 0, 0, 0
			continue
		}
		z := miss * trust
		if filmed.Clipped != nil && filmed.Clipped[pixel] != 0 {
			side := float64(filmed.Clipped[pixel])
			shortfall, steepness := censored(side * z)
			z, trust = side*shortfall, trust*steepness
		}
		swell := 1 + z*z*(1.0/tails)
		if product *= swell; product > 1e200 {
			logs, product = logs+math.Log(product), 1
		}
		weight := (1 + 1.0/tails) * trust / swell
		pull := weight * z
		if v.extra != nil {
			pull += weight * trust * float64(v.extra[pixel])
		}
		v.pull[pixel], v.weight[pixel] = float32(pull), float32(weight*trust)
		byGain, byOffset = byGain+pull*lit, byOffset+pull
		pull *= gain
		t.byLighting.back[pixel] += pull
		pull *= l.flat[pixel]
		t.byLighting.flat[pixel] += pull * varying
		pull *= p.dimming
		t.byLight[cell] += pull * (1 - share)
		t.byLight[cell+1] += pull * share
		p.image[pixel] = pull * slope
		byLevel, byFade = byLevel+pull*slope, byFade+pull*p.byFading(field, light, slope)
	}
	t.cost += (tails + 1) / 2.0 * (logs + math.Log(product))
	t.byLevel += byLevel
	kernel.Axpy(byFade, p.age[:], t.byFade[:])
	return [seriesCount]float64{gainSeries: byGain, offsetSeries: byOffset}
}

// censored takes the number of standard deviations by which the model falls short of a bound that the pixel reached. It returns
// the miss of an ordinary pixel that would be as unlikely, and that miss's derivative.
func censored(short float64) (miss, slope float64) {
	switch {
	case short < -6:
		return 0, 0
	case short > 30:
		return short, 1
	}
	chance := math.Erfc(short/math.Sqrt2) / 2
	miss = math.Sqrt(-2 * math.Log(chance))
	return miss, math.Exp(-short*short/2) / (math.Sqrt(2*math.Pi) * chance * miss)
}

// passBack carries the gradient in image over to the first amplitudes, the parameters and the shake.
func (p *painter) passBack(x []float64, frame int, t *tally, byShake []float64) {
	p.box.Analyse(&p.sums, dense.From(len(p.image), 1, p.image))
	motion := p.shot.motion
	for i, w := range p.box.Waves {
		sum := p.sums.At(w, 0)
		turned := -imag(sum * p.now[i])
		byShake[0], byShake[1] = byShake[0]+turned*w.K.X*p.Pitch(0), byShake[1]+turned*w.K.Y*p.Pitch(1)
		sum *= p.phases[i]
		for term := i * p.Order; term < (i+1)*p.Order; term++ {
			by := sum * motion.Factors[term*motion.Frames+frame]
			t.byAmplitude[2*term] += real(by)
			t.byAmplitude[2*term+1] -= imag(by)
		}
	}
	for j := range t.byParam {
		p.differentiate(x, frame, j)
		for i, w := range p.box.Waves {
			t.byParam[j] += real(p.change[i] * p.sums.At(w, 0))
		}
	}
}

// passToWarp carries the gradient in image over to the warp.
func (p *painter) passToWarp(x []float64, frame int, t *tally) {
	if len(t.byWarp) == 0 {
		return
	}
	rise := make([]float64, p.Pixels())
	p.differentiate(x, frame, p.params.size())
	p.box.Draw(rise, p.change, &p.canvas)
	floats.Mul(rise, p.image)
	dense.MulVecT(dense.Add, t.byWarp, p.warps, rise)
}
