package render

import (
	"errors"
	"image"
	"math"
	"slices"
)

// Surface shows a field on triangles as a colour map. Values is [time][point].
type Surface struct {
	Title string
	// Unit is that of x and y, if it is known.
	Unit      string
	Points    [][2]float64
	Triangles [][3]int
	Values    []float64
	Pins      []Pin
}

// Pin marks a place with a letter.
type Pin struct {
	At   [2]float64
	Text string
}

// The picture has the ends of y on its left, of x below it, and the colour bar on its right.
const surfaceLeft, surfaceBottom, surfaceRight = 34, 18, 72

const unitLine = 14

// below is the room under the picture, which has a line more for a unit.
func (s Surface) below() int {
	if s.Unit == "" {
		return surfaceBottom
	}
	return surfaceBottom + unitLine
}

func (s Surface) title() string { return s.Title }

func (s Surface) extent() (x, y span) {
	x, y = emptySpan(), emptySpan()
	for _, p := range s.Points {
		x.include(p[0])
		y.include(p[1])
	}
	return x.padded(0), y.padded(0)
}

// size keeps the mesh's proportions, unless it is very thin.
func (s Surface) size() image.Point {
	x, y := s.extent()
	width, height := x.high-x.low, y.high-y.low
	scale := min(360/width, float64(panelHeight-s.below())/height)
	return image.Pt(max(int(scale*width), 48)+surfaceLeft+surfaceRight, max(int(scale*height), 72)+s.below())
}

func (s Surface) check(rows int) error {
	outside := func(t [3]int) bool { return slices.Min(t[:]) < 0 || slices.Max(t[:]) >= len(s.Points) }
	if len(s.Triangles) == 0 || len(s.Values) != rows*len(s.Points) || slices.ContainsFunc(s.Triangles, outside) {
		return errors.New("its values do not match the times and the mesh")
	}
	return nil
}

// blend is a pixel inside the mesh: its place in the canvas, and the weights of its triangle's corners.
type blend struct {
	pixel   int32
	corners [3]int32
	weights [2]float64
}

// blends finds the triangle under each pixel of a box, in a canvas of the given width.
func (s Surface) blends(box image.Rectangle, stride int) (blends []blend) {
	x, y := s.extent()
	for _, t := range s.Triangles {
		var u, v [3]float64 // in pixels, with whole numbers at their centres
		for i, corner := range t {
			u[i] = x.position(s.Points[corner][0])*float64(box.Dx()) - 0.5
			v[i] = (1-y.position(s.Points[corner][1]))*float64(box.Dy()) - 0.5
		}
		area := (u[1]-u[0])*(v[2]-v[0]) - (u[2]-u[0])*(v[1]-v[0])
		for row := math.Ceil(slices.Min(v[:]) - 1e-9); row <= slices.Max(v[:])+1e-9; row++ {
			for column := math.Ceil(slices.Min(u[:]) - 1e-9); column <= slices.Max(u[:])+1e-9; column++ {
				second := ((column-u[0])*(v[2]-v[0]) - (u[2]-u[0])*(row-v[0])) / area
				third := ((u[1]-u[0])*(row-v[0]) - (column-u[0])*(v[1]-v[0])) / area
				if min(second, third, 1-second-third) >= -1e-9 {
					pixel := (box.Min.Y+int(row))*stride + box.Min.X + int(column)
					blends = append(blends, blend{int32(pixel), [3]int32{int32(t[0]), int32(t[1]), int32(t[2])}, [2]float64{second, third}})
				}
			}
		}
	}
	return blends
}

func (s Surface) prepare(st *stage, box image.Rectangle) painter {
	picture := image.Rect(box.Min.X+surfaceLeft, box.Min.Y, box.Max.X-surfaceRight, box.Max.Y-s.below())
	values := spanOf(s.Values).padded(0)
	s.drawScales(st.background, picture, values)
	blends, scale := s.blends(picture, st.background.size.X), heats/(values.high-values.low)
	return func(c canvas, row int) {
		field := s.Values[row*len(s.Points):]
		for i := range blends {
			b := &blends[i]
			first := field[b.corners[0]]
			v := first + b.weights[0]*(field[b.corners[1]]-first) + b.weights[1]*(field[b.corners[2]]-first)
			if level := (v - values.low) * scale; level > -1 { // not NaN
				c.pixels[b.pixel] = firstHeat + uint8(min(int(level), heats-1))
			}
		}
		x, y := s.extent()
		for _, pin := range s.Pins {
			const half = 5
			at := picture.Min.Add(image.Pt(int(x.position(pin.At[0])*float64(picture.Dx())), int((1-y.position(pin.At[1]))*float64(picture.Dy()))))
			c.fill(image.Rect(at.X-half, at.Y-half, at.X+half, at.Y+half), paper)
			c.write(smallFace, inkPen(), at.X-smallFace.width(pin.Text)/2, at.Y+3, pin.Text)
		}
	}
}

func (s Surface) drawScales(c canvas, picture image.Rectangle, values span) {
	bar := picture.Max.X + 8
	for y := range picture.Dy() {
		c.fill(image.Rect(bar, picture.Max.Y-y-1, bar+10, picture.Max.Y-y), uint8(firstHeat+y*heats/picture.Dy()))
	}
	labelAt := func(position float64) int {
		return min(max(picture.Max.Y-int(position*float64(picture.Dy()))+4, picture.Min.Y+9), picture.Max.Y)
	}
	for _, tick := range values.ticks(picture.Dy() / 30) {
		c.write(smallFace, mutedPen(), bar+14, labelAt(values.position(tick.Value)), tick.Label)
	}
	x, y := s.extent()
	for _, tick := range y.ticks(picture.Dy() / 36) {
		c.write(smallFace, mutedPen(), picture.Min.X-5-smallFace.width(tick.Label), labelAt(y.position(tick.Value)), tick.Label)
	}
	for _, tick := range x.ticks(max(1, picture.Dx()/50)) {
		at := picture.Min.X + int(x.position(tick.Value)*float64(picture.Dx()))
		c.write(smallFace, mutedPen(), at-smallFace.width(tick.Label)/2, picture.Max.Y+15, tick.Label)
	}
	if s.Unit != "" {
		caption := smallFace.fit("x, y ("+s.Unit+")", picture.Dx()+2*surfaceLeft)
		c.write(smallFace, mutedPen(), picture.Min.X+(picture.Dx()-smallFace.width(caption))/2, picture.Max.Y+15+unitLine, caption)
	}
}
