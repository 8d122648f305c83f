package outline

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// evidence is a map of how well the outline would do at each place, in nats. It is laid out by
// columns, so its Width is the number of places in one.
func newEvidence(width, places int) still.Image {
	evidence := still.Image{Pix: make([]float32, width*places)}
	evidence.Width, evidence.Height, evidence.Channels = places, width, 1
	return evidence
}

// bestPath returns the place in each column that has the most evidence in all, less a nat for each pixel
// up or down. That carries the path past a node, a speck or a hand. It uses up the evidence.
func bestPath(evidence still.Image) []int {
	carried := make([]float32, evidence.Width)
	for x := 1; x < evidence.Height; x++ {
		best := float32(math.Inf(-1))
		for y, v := range evidence.Row(x - 1) {
			if best--; v > best {
				best = v
			}
			carried[y] = best
		}
		column, top := evidence.Row(x), float32(math.Inf(-1))
		for y := len(column) - 1; y >= 0; y-- {
			if top--; carried[y] > top {
				top = carried[y]
			}
			column[y] += top
		}
	}
	path := make([]int, evidence.Height)
	for x := len(path) - 1; x >= 0; x-- {
		best := float32(math.Inf(-1))
		for y, v := range evidence.Row(x) {
			if x+1 < len(path) {
				v -= float32(max(y-path[x+1], path[x+1]-y))
			}
			if v > best {
				best, path[x] = v, y
			}
		}
	}
	return path
}

// temper turns a signal over its noise into nats. Under heavy tails they level off, so that no one column can tear the path.
func temper(signal float32) float32 {
	const most = 16
	if signal <= 0 {
		return 0
	}
	return most * signal / (most + signal)
}

// search finds the row at which the outline crosses each column, to about a pixel.
func (d *decoder) search(frame still.Image) []float64 {
	evidence, offset := d.lineEvidence, 0.0
	if d.surface {
		evidence, offset = d.surfaceEvidence, -0.5
	}
	rows := make([]float64, frame.Width)
	for x, y := range bestPath(evidence(frame)) {
		rows[x] = float64(y) + offset
	}
	return rows
}

// compare gives, for each pixel of a row, the square of the contrast between front and behind,
// and its product with the frame's own difference from behind. A missing pixel has neither.
func (d *decoder) compare(frame still.Image, y int, products, squares []float32) {
	seen, behind, front := frame.Row(y), d.behind.Row(y), d.front.Row(y)
	i := 0
	for x := range products {
		var product, square float32
		for range frame.Channels {
			contrast := front[i] - behind[i]
			product, square = product+contrast*(seen[i]-behind[i]), square+contrast*contrast
			i++
		}
		if still.Missing(product) {
			product, square = 0, 0
		}
		products[x], squares[x] = product, square
	}
}

// surfaceEvidence has a place above each pixel and below the last. Each pixel above a place votes for being behind.
func (d *decoder) surfaceEvidence(frame still.Image) still.Image {
	// A pixel's vote is bounded, as any one may be a speck.
	const most = 4
	evidence, precision := newEvidence(frame.Width, frame.Height+1), float32(1/(d.noise*d.noise))
	products, squares, sums := make([]float32, frame.Width), make([]float32, frame.Width), make([]float32, frame.Width)
	for y := range frame.Height {
		d.compare(frame, y, products, squares)
		for x, product := range products {
			// One that is like neither side has no vote.
			if square := squares[x]; product > -square && product < 2*square {
				sums[x] += min(max((square/2-product)*precision, -most), most)
			}
			evidence.Pix[x*evidence.Width+y+1] = sums[x]
		}
	}
	return evidence
}

// lineEvidence matches a band of the line's width, whatever its strength.
func (d *decoder) lineEvidence(frame still.Image) still.Image {
	products, squares := still.NewMap(frame.Picture), still.NewMap(frame.Picture)
	for y := range frame.Height {
		d.compare(frame, y, products.Row(y), squares.Row(y))
	}
	for i, square := range squares.Pix {
		// No pixel can be more than covered.
		if product := products.Pix[i]; product > square {
			products.Pix[i] = square
		} else if product < -square {
			products.Pix[i] = -square
		}
	}
	usual := newProfile(d.usual, false)
	reach := int(max(usual.half, usual.softness) + 0.5)
	products, squares = products.Blurred(0, reach), squares.Blurred(0, reach)
	evidence, scale := newEvidence(frame.Width, frame.Height), float32(math.Sqrt(float64(2*reach+1))/d.noise)
	for y := range frame.Height {
		squares := squares.Row(y)
		for x, product := range products.Row(y) {
			if product > 0 && squares[x] > 0 {
				evidence.Pix[x*evidence.Width+y] = temper(scale * product / float32(math.Sqrt(float64(squares[x]))))
			}
		}
	}
	return evidence
}
