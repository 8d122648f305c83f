package brightness

import (
	"image"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// finestSide is the most cells along each side, by dimension. It shows every wave that a fit can afford.
var finestSide = [...]int{1: 256, 2: 64}

// lens reduces a frame to cells with one number each: the mean of a block of pixels, in one blend of the colours.
// On a line, a cell is as tall as the picture. The few pixels that fill no block, at the right and the bottom, are not used.
type lens struct {
	camera.Picture
	// Columns and Rows count the cells, and Wide and Tall the pixels in one.
	Columns, Rows, Wide, Tall int
	Blend                     []float64
	// stage, if not nil, is the still scene of a camera that shakes.
	stage *still.Stage
}

func newLens(footage *camera.Footage, dim int, response camera.Response, stage *still.Stage) lens {
	l := lens{Picture: footage.Picture, stage: stage, Wide: (footage.Width-1)/finestSide[dim] + 1, Tall: footage.Height}
	if dim == 2 {
		l.Tall = (footage.Height-1)/finestSide[dim] + 1
	}
	l.Columns, l.Rows, l.Blend = l.Width/l.Wide, l.Height/l.Tall, make([]float64, l.Channels)
	floats.AddConst(1/float64(l.Channels), l.Blend)
	if l.Channels > 1 && response != camera.Linear {
		l.Blend = l.liveliestBlend(footage)
	}
	return l
}

func (l lens) cells() int { return l.Columns * l.Rows }

// read fills in a frame's pixels where they would be with no shake, and returns the shake.
func (l lens) read(pixels []float32, footage *camera.Footage, clip, frame int) (shift [2]float64) {
	if footage.Read(pixels, clip, frame); l.stage != nil {
		shift[0], shift[1] = l.stage.Unshake(still.Image{Picture: l.Picture, Pix: pixels})
	}
	return shift
}

// block is a cell's pixels.
func (l lens) block(cell int) image.Rectangle {
	return image.Rect(0, 0, l.Wide, l.Tall).Add(image.Pt(cell%l.Columns*l.Wide, cell/l.Columns*l.Tall))
}

// liveliestBlend is the colour in which the cells change most, leaving aside what changes in all of them alike, as flicker does.
func (l lens) liveliestBlend(footage *camera.Footage) []float64 {
	sample, pixels := footage.Sample(16), make([]float32, l.Size())
	changes := make([][]float64, l.Channels)
	for channel := range changes {
		one, first := l, make([]float32, l.cells())
		one.Blend = make([]float64, l.Channels)
		one.Blend[channel] = 1
		for i, at := range sample {
			l.read(pixels, footage, at.Clip, at.Frame)
			cells, _ := one.reduce(pixels, footage)
			if i == 0 {
				first = cells
			}
			gain := medianRatio(cells, first, nil)
			for cell, v := range cells {
				changes[channel] = append(changes[channel], orZero(float64(v)-gain*float64(first[cell])))
			}
		}
	}
	square := mat.NewSymDense(l.Channels, nil)
	for a := range changes {
		for b := range a + 1 {
			square.SetSym(a, b, floats.Dot(changes[a], changes[b]))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(square, true) {
		return l.Blend
	}
	eigen.VectorsTo(&vectors)
	blend := mat.Col(nil, l.Channels-1, &vectors)
	floats.Scale(math.Copysign(1/floats.Norm(blend, 1), floats.Sum(blend)), blend)
	return blend
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}

// reduce returns the cells, which are NaN where most of a block is missing. clipped is nil if no pixel is. Otherwise it is
// 1 where a cell's true value is higher, and -1 where it is lower, as it is once a quarter of its pixels are at one limit.
func (l lens) reduce(pixels []float32, footage *camera.Footage) (cells []float32, clipped []int8) {
	cells = make([]float32, l.cells())
	// Interpolation leaves a clipped pixel within rounding of its limit.
	low, high := float32(footage.Low), float32(footage.High*(1-math.Copysign(1e-6, footage.High)))
	for cell := range cells {
		var sum, count, lean float64
		left, top := cell%l.Columns*l.Wide, cell/l.Columns*l.Tall
		for y := top; y < top+l.Tall; y++ {
			row := pixels[(y*l.Width+left)*l.Channels:][:l.Wide*l.Channels]
			for i := 0; i < len(row); i += l.Channels {
				var value, side float64
				for channel, weight := range l.Blend {
					v := row[i+channel]
					if value += weight * float64(v); v >= high {
						side += weight
					} else if v <= low {
						side -= weight
					}
				}
				if !math.IsNaN(value) {
					sum, count, lean = sum+value, count+1, lean+side
				}
			}
		}
		if cells[cell] = float32(sum / count); 2*count < float64(l.Wide*l.Tall) {
			cells[cell] = float32(math.NaN())
		} else if 4*math.Abs(lean) >= count {
			if clipped == nil {
				clipped = make([]int8, len(cells))
			}
			clipped[cell] = int8(math.Copysign(1, lean))
		}
	}
	return cells, clipped
}
