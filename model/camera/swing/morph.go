package swing

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// morph states a steady frame as a point on a chain of pictures, each of which fades into the next. The reading is the
// distance along the chain, which sums how much each link changes the picture. That is in proportion to
// a brightness, to a small displacement or turn, and to how far an edge has swept.
type morph struct {
	rest still.Image
	// active indexes the values that change, and keys has theirs in each picture of the chain.
	active []int32
	keys   [][]float32
	// marks are the readings at the keys. They increase.
	marks []float64
	// noise is that of the active values about the chain.
	noise float64
}

// link returns the first key of the link that holds a reading, and the share of the way to the next. The end links go on for ever.
func (m *morph) link(reading float64) (key int, share float64) {
	for key < len(m.marks)-2 && reading > m.marks[key+1] {
		key++
	}
	return key, (reading - m.marks[key]) / (m.marks[key+1] - m.marks[key])
}

// Size has no pose.
func (m *morph) Size() (sites, pose int) { return 1, 0 }

// stray is how many times further from the chain than the noise a frame may be, before it is taken to show something else.
const stray = 3

// Read gives the distance along the chain.
func (m *morph) Read(frame still.Image, values, variances, _ []float64) {
	if reading, variance, misfit := m.nearest(frame); misfit <= stray*m.noise {
		values[0], variances[0] = reading, variance
	}
}

// nearest projects a frame on the better of the two links at the key that is most like it.
func (m *morph) nearest(frame still.Image) (reading, variance, misfit float64) {
	closest, least := 0, float32(math.Inf(1))
	for key, values := range m.keys {
		var distance float32
		for j, i := range m.active {
			if d := frame.Pix[i] - values[j]; !still.Missing(d) {
				distance += float32(math.Abs(float64(d)))
			}
		}
		if distance < least {
			closest, least = key, distance
		}
	}
	reading, misfit = math.NaN(), math.Inf(1)
	for key := max(closest-1, 0); key <= min(closest, len(m.keys)-2); key++ {
		if r, v, own := m.project(frame, key); own < misfit {
			reading, variance, misfit = r, v, own
		}
	}
	return reading, variance, misfit
}

// project fits a frame to one link by reweighted least squares. The misfit is the standard deviation that the residuals imply.
func (m *morph) project(frame still.Image, key int) (reading, variance, misfit float64) {
	from, to := m.keys[key], m.keys[key+1]
	share, precision := 0.5, 0.0
	var information, cost, count float64
	for range 3 {
		var pull float64
		information, cost, count = 0, 0, 0
		for j, i := range m.active {
			slope := float64(to[j] - from[j])
			if r := float64(frame.Pix[i]-from[j]) - share*slope; !math.IsNaN(r) {
				weight := still.Weight(r * r * precision)
				pull, information = pull+weight*slope*r, information+weight*slope*slope
				cost, count = cost+math.Abs(r), count+1
			}
		}
		if information == 0 {
			return 0, 0, math.Inf(1)
		}
		if share += pull / information; key > 0 {
			share = max(share, 0)
		}
		if key < len(m.keys)-2 {
			share = min(share, 1)
		}
		// A normal variable's mean size is √(2/π) of its standard deviation.
		misfit = cost / count * math.Sqrt(math.Pi/2)
		precision = 1 / math.Pow(max(misfit, m.noise), 2)
	}
	length := m.marks[key+1] - m.marks[key]
	return m.marks[key] + share*length, length * length / (precision * information), misfit
}

// Draw shows the rest picture if there is no reading.
func (m *morph) Draw(dst still.Image, values, _ []float64) {
	copy(dst.Pix, m.rest.Pix)
	if key, share := m.link(values[0]); !math.IsNaN(share) {
		for j, i := range m.active {
			dst.Pix[i] = m.keys[key][j] + float32(share)*(m.keys[key+1][j]-m.keys[key][j])
		}
	}
}
