package joint

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/cores"
)

// A speed has a peak for each number of cycles that a wave may have made between frames, and
// the longer the footage, the narrower they are. So they are found in a short stretch, and followed through longer ones.

const (
	// alike is the share of the best peak's evidence by which another may fall short, and still tie.
	// Exact aliases differ by the rough model's faults, which grow with the pattern as the evidence does.
	alike = 0.05
	// mostWork bounds the values tried, times the square of the terms in each, and mostFollowed the peaks. The slowest come first.
	mostWork, mostFollowed = 512 * 96 * 96, 16
)

// peak is a value of one unknown, with its evidence and its fit.
type peak struct{ value, height, fit float64 }

func byHeight(p, q peak) int { return cmp.Compare(p.height, q.height) }
func bySpeed(p, q peak) int  { return cmp.Compare(math.Abs(p.value), math.Abs(q.value)) }

// line is a scanner along one unknown, with the others at some positions.
type line struct {
	*scanner
	at []float64
	j  int
}

// along scans frames that are picked at random. Those picked at even steps would have aliases that the footage has not.
func (p *Problem) along(g glimpse, at []float64, j int) line {
	picked := rand.New(rand.NewPCG(1, 1)).Perm(len(g.stretch))[:len(g.Frames)]
	slices.Sort(picked)
	var frames []Frame
	for _, i := range picked {
		frames = append(frames, g.stretch[i])
	}
	return line{p.newScanner(p.newGlimpse(frames)), at, j}
}

// bestPeaks returns the values of one unknown that fit about equally well, the slowest first.
func (p *Problem) bestPeaks(ctx context.Context, g glimpse, at []float64, j int) []peak {
	// Over fewer frames than fill a glimpse, a swing near two frames a period shares one peak with its mirror image.
	if p.closed() && len(g.stretch) < glimpseFrames {
		g = p.liveliest(glimpseFrames)
	}
	l := p.along(g, at, j)
	peaks := l.closeIn(l.crests())
	// An open picture has lost sight of a pattern soon after it has turned over.
	for length, most := len(g.stretch), min(longest(p.Takes), mostFrames); p.closed() && length < most && ctx.Err() == nil; {
		length = min(3*length, most)
		peaks = p.along(p.liveliest(length), at, j).closeIn(peaks)
	}
	// A faster pattern brings more of itself into an open picture and pays for that, although one that repeats has no more to it.
	best := slices.MaxFunc(peaks, byHeight)
	peaks = slices.DeleteFunc(peaks, func(q peak) bool {
		return q.height < best.height-alike*math.Abs(best.height) && q.fit < best.fit-alike*math.Abs(best.fit)
	})
	slices.SortStableFunc(peaks, bySpeed)
	return peaks
}

// Aliases returns all the unknowns' values at the other peaks of one of them that fit about as well as this fit's.
func (f *Fit) Aliases(ctx context.Context, j int) (aliases [][]float64) {
	at, g := f.clamped(f.x), f.turnover()
	l, own, first := f.along(g, at, j), f.values(at)[j], g.Frames[0]
	for _, q := range f.bestPeaks(ctx, g, at, j) {
		apart := l.turn(own, q.value)
		// The means of frames have aliases of their own. The frames' are a cycle a frame away, from the fit or its mirror image.
		ofMeans := first.Count > 1 && (apart+2*l.turn(0, own))/l.span()*first.gap() < 2*math.Pi
		if apart > math.Pi && !ofMeans {
			aliases = append(aliases, f.values(l.with(q.value)))
		}
	}
	return aliases
}

// gap is the time between the frames of a mean.
func (f Frame) gap() float64 { return f.Spread * math.Sqrt(12/float64(f.Count*f.Count-1)) }

func (l line) with(value float64) []float64 {
	there, u := slices.Clone(l.at), l.Unknowns[l.j]
	there[l.j] = u.Position(min(max(value, u.Min), u.Max))
	return there
}

// rate gives the evidence at a value, with its prior.
func (l line) rate(value float64) peak {
	there := l.with(value)
	z, _ := surprise(l.Unknowns[l.j], there[l.j])
	evidence, fit := l.evidence(there)
	return peak{l.Unknowns[l.j].Value(there[l.j]), evidence - z*z/2, fit - z*z/2}
}

// turn is the phase by which two values put the pattern's shorter waves apart, from the first frame to the last.
func (l line) turn(from, to float64) (phase float64) {
	before, err := l.Dispersion(l.values(l.with(from)))
	after, other := l.Dispersion(l.values(l.with(to)))
	for axis := 0; axis < l.Dim() && err == nil && other == nil; axis++ {
		k := [2]fem.Vector{{X: l.shorter}, {Y: l.shorter}}[axis]
		phase = max(phase, math.Abs(imag(after(k)[0]-before(k)[0]))*l.span())
	}
	return phase
}

// grid has the unknown's guesses, and between them and out to its bounds a value for each radian of turn.
func (l line) grid() []float64 {
	u := l.Unknowns[l.j]
	values := []float64{u.Value(l.at[l.j])}
	for _, position := range u.Guesses() {
		values = append(values, u.Value(position))
	}
	marks := append(slices.Clone(values), min(max(0, u.Min), u.Max))
	for _, bound := range []float64{u.Min, u.Max} {
		if u.Within(bound) {
			marks = append(marks, bound)
		}
	}
	slices.SortFunc(marks, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	terms := max(len(l.box.Waves)*l.Order, 24)
	most := mostWork / (terms * terms)
	last := map[bool]float64{false: marks[0], true: marks[0]}
	for _, to := range marks {
		from := last[to < 0]
		steps := math.Ceil(l.turn(from, to))
		for i := 1.0; i < steps && len(values) < most; i++ {
			values = append(values, from+(to-from)*i/steps)
		}
		last[to < 0] = to
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// crests returns the highest value of the grid, and the slowest others that stand above their neighbours and could overtake it.
func (l line) crests() (found []peak) {
	values := l.grid()
	rated := make([]peak, len(values))
	cores.Do(len(values), func(i int) { rated[i] = l.rate(values[i]) })
	best := slices.MaxFunc(rated, byHeight)
	for i, q := range rated {
		if q != best && q.height > best.height/2 && (i == 0 || q.height > rated[i-1].height) && q.height >= rated[min(i+1, len(rated)-1)].height {
			found = append(found, q)
		}
	}
	slices.SortStableFunc(found, bySpeed)
	return append(found[:min(len(found), mostFollowed-1)], best)
}

// closeIn climbs from each value to the top of its peak, by steps that halve where they gain nothing.
// The first is four radians, which clears the small bumps where one faint wave is the alias of another.
func (l line) closeIn(from []peak) []peak {
	const halvings, mostSteps, nudge = 8, 32, 1e-3
	tops, u := make([]peak, len(from)), l.Unknowns[l.j]
	cores.Do(len(from), func(i int) {
		top := l.rate(from[i].value)
		size := u.Stretch(u.Position(top.value))
		step := min(8*nudge/l.turn(top.value-nudge*size, top.value+nudge*size), 0.1) * size
		for tries, halved := 0, 0; tries < mostSteps && halved < halvings; tries++ {
			from := top
			if top = slices.MaxFunc([]peak{top, l.rate(top.value - step), l.rate(top.value + step)}, byHeight); top == from {
				step, halved = step/2, halved+1
			}
		}
		tops[i] = top
	})
	return tops
}

// Disguised reports whether the camera's terms could be making up for a speed on a false peak. A shake by a radian of the shorter
// waves sets each frame's phase as it likes, and light that varies by more than its mean turns one standing wave into another.
func (f *Fit) Disguised() bool {
	e := f.Effects()
	return f.Travels && (e.Shake*f.Pitch(0)*f.detail(f.turnover()) > 1 || f.walled() && e.Flat > 1)
}
