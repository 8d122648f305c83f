// Package render draws results: plots as PNG, and videos as GIF.
//
// Plots go through gonum/plot. Videos are too many frames for that, so they are
// painted straight into paletted images, over a background that is drawn once.
package render

import (
	"math"
	"sort"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

func finite(v float64) bool { return math.Abs(v) < 1e300 }

// span is a range of values.
type span struct{ low, high float64 }

func emptySpan() span { return span{math.Inf(1), math.Inf(-1)} }

func (s span) empty() bool { return s.low > s.high }

func (s *span) include(v float64) {
	if v < s.low && finite(v) {
		s.low = v
	}
	if v > s.high && finite(v) {
		s.high = v
	}
}

func spanOf(lists ...[]float64) span {
	s := emptySpan()
	for _, values := range lists {
		for _, v := range values {
			s.include(v)
		}
	}
	return s
}

// withBand widens the span for a band, but never so far that a vague start hides the mean.
func (s span) withBand(mean, sd []float64) span {
	wide := s
	for i, v := range sd {
		wide.include(mean[i] - stats.Band90*v)
		wide.include(mean[i] + stats.Band90*v)
	}
	if most := 4 * (s.high - s.low); most > (wide.high-wide.low)/100 {
		return span{max(wide.low, s.low-most), min(wide.high, s.high+most)}
	}
	return wide
}

// padded adds a share of its width at each end, and gives a span of no width some.
func (s span) padded(share float64) span {
	size := max(-s.low, s.high)
	switch width := s.high - s.low; {
	case s.empty() || size < 1e-300:
		return span{0, 1}
	case width <= 1e-12*size:
		return span{s.low - size/10, s.high + size/10}
	default:
		return span{s.low - share*width, s.high + share*width}
	}
}

// position is 0 at the low end and 1 at the high one.
func (s span) position(v float64) float64 { return (v - s.low) / (s.high - s.low) }

func (s span) at(position float64) float64 { return s.low + position*(s.high-s.low) }

// level returns which of count equal parts a value falls in.
func (s span) level(v float64, count int) int {
	if part := s.position(v) * float64(count); part > 0 {
		return int(min(part, float64(count-1)))
	}
	return 0
}

// ticks returns at most about count round values, with labels.
func (s span) ticks(count int) []plot.Tick {
	rough := (s.high - s.low) / float64(count)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough*0.999 {
			step *= factor
			break
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(s.low/step - 1e-9); i*step <= s.high+1e-9*step && len(ticks) <= count+1; i++ {
		ticks = append(ticks, plot.Tick{Value: min(max(i*step, s.low), s.high), Label: label(i*step, step, max(-s.low, s.high))})
	}
	return ticks
}

// label writes a value to the nearest step, in the notation that suits values up to size.
func label(v, step, size float64) string {
	if math.Abs(v) < step/1e3 {
		v = 0
	}
	last := int(math.Floor(math.Log10(step) + 1e-9))
	if size >= 1e-3 && (size < 1e6 || last < 3) {
		return strconv.FormatFloat(v, 'f', max(0, -last), 64)
	}
	if v == 0 {
		return "0"
	}
	digits := int(math.Floor(math.Log10(math.Abs(v))+1e-9)) - last
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(v, 'e', max(0, digits), 64))
}

// timeLabeller returns a function that writes times finely enough to tell neighbours apart.
func timeLabeller(times []float64, unit string) func(float64) string {
	s := spanOf(times).padded(0)
	step := (s.high - s.low) / float64(max(1, len(times)-1))
	if len(times) == 1 {
		step /= 100
	}
	return func(time float64) string {
		return strings.TrimSpace("t = " + label(time, step, max(-s.low, s.high)) + " " + unit)
	}
}

// locate finds a value among sorted ones: it lies the given share of the way from index to next.
func locate(sorted []float64, v float64) (index, next int, share float64) {
	next = min(sort.SearchFloat64s(sorted, v), len(sorted)-1)
	index = max(0, next-1)
	if gap := sorted[next] - sorted[index]; gap > 0 {
		share = min(1, (v-sorted[index])/gap)
	}
	return index, next, share
}

func between(from, to, share float64) float64 {
	switch share {
	case 0:
		return from
	case 1:
		return to
	}
	return from + share*(to-from)
}
