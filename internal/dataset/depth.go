package dataset

import (
	"math"
	"math/bits"
	"slices"
)

// depth is what a file's pixels are.
type depth int

const (
	eightBits depth = iota
	// counts are whole numbers from 0 to 65,535.
	counts
	// measures are numbers in any unit.
	measures
)

func (d depth) String() string { return [...]string{"8-bit", "16-bit", "float"}[d] }

// tally is a value and how many pixels have it.
type tally struct {
	value float32
	count int
}

// peak holds the two highest values that were seen.
type peak [2]tally

func (p *peak) add(t tally) {
	switch {
	case t.count == 0:
	case p[0].count == 0 || t.value > p[0].value:
		p[0], p[1] = t, p[0]
	case t.value == p[0].value:
		p[0].count += t.count
	case p[1].count == 0 || t.value > p[1].value:
		p[1] = t
	case t.value == p[1].value:
		p[1].count += t.count
	}
}

// piles reports whether the highest value is where the camera clips. Without clipping the tail thins
// out, so the highest value is no commoner than the next. The margin is five standard deviations of their counts' difference.
func (p *peak) piles() bool {
	return p[1].count > 0 && float64(p[0].count-p[1].count) > 5*math.Sqrt(float64(p[0].count+p[1].count))
}

// extremes tallies the ends of the stored pixels' range. The bottom holds negated values.
type extremes struct{ top, bottom peak }

func (e *extremes) merge(other extremes) {
	for i := range other.top {
		e.top.add(other.top[i])
		e.bottom.add(other.bottom[i])
	}
}

func (r raster[T]) survey(s *sampler, channel int) (e extremes) {
	// Values strictly between these change nothing.
	low, high := float32(math.Inf(1)), float32(math.Inf(-1))
	for _, run := range s.used {
		samples := r.samples[int(run.first)*r.stride+channel:]
		for i := 0; i < int(run.count)*r.stride; i += r.stride {
			if v := float32(samples[i]); (v <= low || v >= high) && !missing(v) {
				e.top.add(tally{v, 1})
				e.bottom.add(tally{-v, 1})
				if e.top[1].count > 0 {
					low, high = -e.bottom[1].value, e.top[1].value
				}
			}
		}
	}
	return e
}

// limits returns the values at which a deep camera clips.
func (e *extremes) limits(d depth) (low, high float32) {
	low, high = float32(math.Inf(-1)), float32(math.Inf(1))
	if d == counts {
		low, high = 0, float32(fullScale(float64(e.top[0].value)))
	}
	if e.bottom.piles() {
		low = 0 - e.bottom[0].value
	}
	if e.top.piles() {
		high = e.top[0].value
	}
	return low, high
}

// fullScale is the top of the fewest bits, and at least 8, that hold a count.
func fullScale(highest float64) float64 { return float64(int(1)<<max(8, bits.Len(uint(highest))) - 1) }

// units chooses what the bytes of deep frames stand for.
func (e *extremes) units(d depth, values []float32) *Units {
	units := new(Units)
	units.Low, units.High = e.limits(d)
	from, to := robustRange(values)
	// Floats from 0 to 1 are a picture by convention, whose bytes others can work out. That is kept if it costs under two bits.
	if d == measures && e.bottom[0].value <= overshoot && e.top[0].value <= 1+overshoot && to-from > 0.25 {
		from, to = 0, 1
	}
	units.Offset, units.Scale = from, (to-from)/math.MaxUint8
	return units
}

// overshoot is how far rounding may take a picture's floats outside 0..1.
const overshoot = 1e-3

// robustRange returns a span, never empty, that holds the values but for dead and hot pixels: those that
// lie further beyond the central 99.8% than its own width. A small bright object in a noiseless picture is kept.
func robustRange[T sample](values []T) (from, to float64) {
	const most = 1 << 18
	picked := make([]float32, 0, min(len(values), most))
	for i := range cap(picked) {
		if value := float32(values[scattered(i, most, len(values))]); !missing(value) {
			picked = append(picked, value)
		}
	}
	slices.Sort(picked)
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if tail := len(picked) / 1000; tail > 0 && picked[tail] < picked[len(picked)-1-tail] {
		low, high := float64(picked[tail]), float64(picked[len(picked)-1-tail])
		floor, ceiling = low-(high-low), high+(high-low)
	}
	from, to = math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if v := float64(value); (v < from || v > to) && v >= floor && v <= ceiling && !missing(float32(value)) {
			from, to = min(from, v), max(to, v)
		}
	}
	switch {
	case from > to:
		return 0, 1
	case from == to:
		return from, from + max(1, math.Abs(from))
	}
	return from, to
}

// scattered returns the i-th of at most so many picks from a list. Steps of the golden ratio share no period with rows, frames or swings.
func scattered(i, most, length int) int {
	if length <= most {
		return i
	}
	_, fraction := math.Modf(float64(i) * math.Phi)
	return int(fraction * float64(length))
}
