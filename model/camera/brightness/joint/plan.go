package joint

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// What a shot may cost. Its system has about mostAmplitudes + 4·mostFrames unknowns, and takes their cube to factor.
const (
	mostAmplitudes = 900
	mostFrames     = 128
)

// mostShots bounds the work on long footage, by dimension. The liveliest are kept.
var mostShots = [...]int{1: 48, 2: 4}

// ample multiplies the margin and the wavenumbers, by dimension. On a line they cost next to nothing, and its means of many rows are precise enough to need them.
var ample = [...]float64{1: 1.6, 2: 1}

// mostCut is the largest wavenumber that a box with these sides can afford.
func (p *Problem) mostCut(side [2]float64) float64 {
	return min(waves.CutFor(p.Dim(), side, mostAmplitudes/float64(2*p.Order)), p.Finest())
}

// headroom multiplies the travel. A box that is only just wide enough would stop a speed from rising.
const headroom = 1.3

// sides returns the box in which nothing can travel or spread out of one edge of the picture and in at the other within a span of time.
func (p *Problem) sides(dispersion pdes.Dispersion, cut, span float64) [2]float64 {
	if p.closed() {
		return p.Whole()
	}
	side := p.Extent
	for axis := range p.Dim() {
		var travel, spread float64
		for _, wavenumber := range []float64{math.Pi / p.Extent[axis], cut / 3} {
			speed, diffusivity := waves.Reach(dispersion, axis, wavenumber)
			travel, spread = max(travel, headroom*speed*span), max(spread, math.Sqrt(2*diffusivity*span))
		}
		// A wavelength is also needed to join the two edges smoothly.
		side[axis] += travel + ample[p.Dim()]*math.Hypot(2.5*spread, 2*math.Pi/cut)
	}
	return side
}

// divide cuts the takes into shots whose boxes are affordable.
func (p *Problem) divide(dispersion pdes.Dispersion, cut float64) (shots []Take) {
	affordable := func(t Take) bool {
		side := p.sides(dispersion, cut, t.span())
		widest := max(side[0]/p.Extent[0], side[1]/p.Extent[1])
		return len(t.Frames) <= mostFrames && (widest < 1.5 || widest < 4 && p.mostCut(side) >= cut)
	}
	const fewestFrames = 6
	for _, take := range p.Takes {
		moving := len(take.Frames) - take.Still
		piece := func(i, pieces int) Take {
			if i == 0 {
				return Take{take.Frames[:take.Still+moving/pieces], take.Still}
			}
			return Take{Frames: take.Frames[take.Still+i*moving/pieces : take.Still+(i+1)*moving/pieces]}
		}
		pieces := 1
		for moving/(pieces+1) >= fewestFrames && !affordable(piece(0, pieces)) {
			pieces++
		}
		for i := range pieces {
			shots = append(shots, piece(i, pieces))
		}
	}
	return p.liveliestOf(shots)
}

// misdivided reports whether the shots were cut for parameters that were far off: they could be half as long again, or are too long for any box.
func (f *Fit) misdivided() bool {
	dispersion, err := f.Dispersion(f.values(f.x))
	return err == nil && (f.outruns(headroom) || slices.ContainsFunc(f.divide(dispersion, f.box.Cut), func(t Take) bool { return t.span() > 1.5*f.longest }))
}

// widestBox is in pictures.
const widestBox = 6

// Wraps reports whether a pattern can cross the widest box within a shot, and so come round again. Its speed would then follow from the box.
func (f *Fit) Wraps() bool { return f.outruns(1) }

// Skips reports whether as much of a pattern comes into an open picture between two frames as a frame shows. Any speed then fits.
func (f *Fit) Skips() bool {
	s := f.shots[0]
	return !f.closed() && float64(f.Order)*f.pace()*s.span() >= float64(len(s.Frames)-s.Still-1)
}

func (f *Fit) outruns(spare float64) bool {
	return !f.closed() && spare*f.pace()*f.longest > widestBox-1
}

// pace is the speed of a pattern, in pictures.
func (f *Fit) pace() (pace float64) {
	dispersion, err := f.Dispersion(f.values(f.x))
	for axis := 0; axis < f.Dim() && err == nil; axis++ {
		speed, _ := waves.Reach(dispersion, axis, f.box.Cut/3)
		pace = max(pace, speed/f.Extent[axis])
	}
	return pace
}

// liveliestOf keeps as many shots as can be afforded, in order. One with a hundredth of another's changes adds nothing but unknowns.
func (p *Problem) liveliestOf(shots []Take) (kept []Take) {
	energies, order := make([]float64, len(shots)), make([]int, len(shots))
	for i, s := range shots {
		energies[i], order[i] = p.beyondNoise(p.newGlimpse(s.Frames[s.Still:])), i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(energies[j], energies[i]) })
	for _, i := range slices.Sorted(slices.Values(order[:min(len(order), mostShots[p.Dim()])])) {
		if i == order[0] || energies[i] > energies[order[0]]/100 {
			kept = append(kept, shots[i])
		}
	}
	return kept
}

// wantedSides is the box for the present parameters.
func (f *Fit) wantedSides(cut float64) ([2]float64, error) {
	dispersion, err := f.Dispersion(f.values(f.x))
	if err != nil {
		return [2]float64{}, err
	}
	side := f.sides(dispersion, cut, f.longest)
	for axis := range side {
		side[axis] = min(side[axis], widestBox*f.Extent[axis])
	}
	return side, nil
}

// setBox moves to another box, with the amplitudes that come closest to the field in the views.
func (f *Fit) setBox(side [2]float64, cut float64) error {
	fresh := f.box == nil
	f.side = side
	f.box, f.x = f.warpedBy(f.x, f.newBox(side, cut)), f.x[:f.shots[0].amplitudes.from]
	for _, s := range f.shots {
		if s.amplitudes, s.movedTo = f.grow(2*f.Order*len(f.box.Waves)), nil; !f.move(s, f.x) {
			return errEquationFails
		}
	}
	f.describe()
	f.continueSpectrum()
	for _, s := range f.shots {
		if !fresh {
			f.project(s)
		}
	}
	return nil
}

func (f *Fit) project(s *shot) {
	p, size, frames := f.newPainter(s), s.amplitudes.size(), len(s.Frames)
	weights, motion := f.box.NewWeights(frames), waves.Motion{Order: f.Order, Frames: frames, Factors: slices.Clone(s.motion.Factors)}
	t := tally{byAmplitude: make([]float64, size)}
	for frame, v := range s.views {
		p.turnTo(f.x, frame)
		for term := range motion.Terms() {
			motion.Of(term)[frame] *= p.phases[term/f.Order]
		}
		weight := float64(s.Frames[frame].Count) / f.noise.Usual
		weights.Set(frame, slices.Repeat([]float64{weight}, f.Pixels()), &p.sums)
		for pixel, field := range v.field {
			p.image[pixel] = weight * (float64(field) - f.base - f.x[f.level.from])
		}
		p.passBack(f.x, frame, &t, make([]float64, 2))
	}
	information, root, half := dense.New(size, size), dense.New(size, size), make([]float64, size)
	weights.Gram(information, motion)
	dense.InverseRoot(root, information, s.amplitudes.of(f.prior.precision))
	dense.MulVec(half, root, t.byAmplitude)
	dense.MulVecT(dense.Set, s.amplitudes.of(f.x), root, half)
}
