package still

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"gonum.org/v1/gonum/floats"
)

// Sample is some frames of one size, held in memory.
type Sample []Image

// Few returns up to count of the frames, evenly.
func (s Sample) Few(count int) (few Sample) {
	for _, i := range camera.Spread(len(s), count) {
		few = append(few, s[i])
	}
	return few
}

// Reduce makes an image from each value's history: what it is in the frames that have it, and that
// keep allows if it is not nil. The function may reorder the history.
func (s Sample) Reduce(keep func(frame, x, y int) bool, reduce func(index int, history []float32) float32) Image {
	out := NewImage(s[0].Picture)
	cores.Do(out.Height, func(y int) {
		// Gathering a row at a time reads each frame in order.
		histories, counts := make([]float32, len(out.Row(y))*len(s)), make([]int, len(out.Row(y)))
		for k, frame := range s {
			row := frame.Row(y)
			for x := range out.Width {
				if keep != nil && !keep(k, x, y) {
					continue
				}
				for i := x * out.Channels; i < (x+1)*out.Channels; i++ {
					if !Missing(row[i]) {
						histories[i*len(s)+counts[i]] = row[i]
						counts[i]++
					}
				}
			}
		}
		for i, count := range counts {
			index := out.Index(0, y) + i
			out.Pix[index] = reduce(index, histories[i*len(s):][:count])
		}
	})
	return out
}

// Median is the picture that the frames show where keep allows. Where too few do, it is filled in from around.
func (s Sample) Median(keep func(frame, x, y int) bool) Image {
	median := s.shown(keep)
	median.Fill()
	return median
}

func (s Sample) shown(keep func(frame, x, y int) bool) Image {
	// The median of three is the first that outvotes a speck.
	enough := min(3, (len(s)+1)/2)
	return s.Reduce(keep, func(_ int, history []float32) float32 {
		if len(history) < enough {
			return nan
		}
		return Median(history)
	})
}

// Uncovered is Median with a map of variances. They are zero where the frames show the picture. Where it is
// filled in, they are what the picture's pattern does over a gap of so many rows.
func (s Sample) Uncovered(keep func(frame, x, y int) bool, gap int) (median, variances Image) {
	median, variances = s.shown(keep), NewMap(s[0].Picture)
	var squares, count float64
	for i, lag := 0, median.Index(0, gap); i+lag < len(median.Pix); i++ {
		if d := median.Pix[i+lag] - median.Pix[i]; !Missing(d) {
			squares, count = squares+float64(d*d), count+1
		}
	}
	for i, v := range median.Pix {
		if Missing(v) {
			variances.Pix[i/median.Channels] = float32(squares / max(2*count, 1))
		}
	}
	median.Fill()
	return median, variances
}

// Colour has a number for each channel.
type Colour [3]float32

// Lead maps how far each pixel of a frame lies beyond that of another picture in this direction, with zero where one is missing.
func (direction Colour) Lead(frame, other Image) Image {
	lead, n := NewMap(frame.Picture), frame.Channels
	for p := range lead.Pix {
		var length float32
		for c := range n {
			length += direction[c] * (frame.Pix[p*n+c] - other.Pix[p*n+c])
		}
		if !Missing(length) {
			lead.Pix[p] = length
		}
	}
	return lead
}

// Extremes are the pictures at the two ends of what a Sample's pixels go through. A thing that
// rests in one place for most of the time is in the median, but it is missing from one of these.
type Extremes struct {
	// Direction is the colour, of length 1, in which the frames differ most.
	Direction Colour
	Low, High Image
}

// Extremes finds them. What is rarer than an eighth of the frames, such as speckle or a passing hand, is in neither.
func (s Sample) Extremes(median Image) Extremes {
	const rare = 1.0 / 8
	e := Extremes{Direction: s.Direction(median)}
	at := func(share float64) Image {
		m := s.Reduce(nil, func(i int, history []float32) float32 {
			if e.Direction[i%median.Channels] < 0 {
				return Quantile(history, 1-share)
			}
			return Quantile(history, share)
		})
		m.Fill()
		return m
	}
	e.Low, e.High = at(rare), at(1-rare)
	return e
}

// Direction finds the first principal component of the frames' colours about the median, by the power method.
func (s Sample) Direction(median Image) Colour {
	n := median.Channels
	var moments [3][3]float64
	for _, frame := range s.Few(16) {
		for i := 0; i < len(frame.Pix) && n > 1; i += n {
			for a := range n {
				for b := range n {
					if product := (frame.Pix[i+a] - median.Pix[i+a]) * (frame.Pix[i+b] - median.Pix[i+b]); !Missing(product) {
						moments[a][b] += float64(product)
					}
				}
			}
		}
	}
	strongest := 0
	for c := range n {
		if moments[c][c] > moments[strongest][strongest] {
			strongest = c
		}
	}
	var direction [3]float64
	direction[strongest] = 1
	for range 32 {
		var next [3]float64
		for a, row := range moments {
			next[a] = row[0]*direction[0] + row[1]*direction[1] + row[2]*direction[2]
		}
		if length := math.Hypot(next[0], math.Hypot(next[1], next[2])); length > 0 {
			direction = [3]float64{next[0] / length, next[1] / length, next[2] / length}
		}
	}
	return Colour{float32(direction[0]), float32(direction[1]), float32(direction[2])}
}

// Misfit is the mean of the Costs of a value when each frame is compared with what draw makes of it.
func (s Sample) Misfit(noise float64, draw func(dst Image, frame int)) float64 {
	sums := make([]float64, len(s))
	cores.Do(len(s), func(k int) {
		var costs Costs
		drawn := NewImage(s[k].Picture)
		draw(drawn, k)
		for i, v := range s[k].Pix {
			if r := float64(v-drawn.Pix[i]) / noise; !Missing(v) {
				costs.Add(r * r)
			}
		}
		sums[k] = costs.Sum()
	})
	return floats.Sum(sums) / float64(len(s)*s[0].Size())
}
