package render

import (
	"image"
	"math"
)

var nan = math.NaN()

// graph is a movie panel's pair of axes. Its lines are functions of x, so they are drawn a column of pixels at a time.
type graph struct {
	box  image.Rectangle
	x, y span
	// edges locates the left edge of each column, and the right edge of the last, among the points.
	edges []edge
}

type edge struct {
	before, after int
	share         float64
}

// newGraph draws axes inside a box.
func newGraph(background canvas, box image.Rectangle, points []float64, y span, xLabel string) *graph {
	g := &graph{x: spanOf(points).padded(0), y: y}
	ticks, labelWidth := y.ticks(6), 0
	for _, tick := range ticks {
		labelWidth = max(labelWidth, smallFace.width(tick.Label))
	}
	g.box = image.Rect(box.Min.X+labelWidth+6, box.Min.Y, box.Max.X, box.Max.Y-20)
	for _, tick := range ticks {
		height := min(int(g.height(tick.Value)), g.box.Max.Y-1)
		background.fill(image.Rect(g.box.Min.X, height, g.box.Max.X, height+1), rule+1)
		background.write(smallFace, mutedPen(), g.box.Min.X-6-smallFace.width(tick.Label), max(height+4, box.Min.Y+8), tick.Label)
	}
	background.fill(image.Rect(g.box.Min.X, g.box.Max.Y, g.box.Max.X, g.box.Max.Y+1), axisGrey)
	free, end := box.Min.X, box.Max.X-smallFace.width(xLabel)
	background.write(smallFace, inkPen(), end, box.Max.Y-3, xLabel)
	for _, tick := range g.x.ticks(7) {
		x, width := g.box.Min.X+g.column(tick.Value), smallFace.width(tick.Label)
		background.fill(image.Rect(x, g.box.Max.Y, x+1, g.box.Max.Y+4), axisGrey)
		if x-width/2 >= free && x+width/2+6 < end {
			background.write(smallFace, mutedPen(), x-width/2, box.Max.Y-3, tick.Label)
			free = x + width/2 + 8
		}
	}
	g.edges = make([]edge, g.box.Dx()+1)
	for i := range g.edges {
		e := &g.edges[i]
		e.before, e.after, e.share = locate(points, g.x.at(float64(i)/float64(g.box.Dx())))
	}
	return g
}

func (g *graph) column(x float64) int { return g.x.level(x, g.box.Dx()) }

func (g *graph) height(y float64) float64 {
	return float64(g.box.Max.Y) - g.y.position(y)*float64(g.box.Dy())
}

// trace returns the heights that a function of the points covers in each column.
func (g *graph) trace(value func(i int) float64) []span {
	heights := make([]span, g.box.Dx())
	at := func(e edge) float64 { return between(value(e.before), value(e.after), e.share) }
	left := at(g.edges[0])
	for x := range heights {
		right, values := at(g.edges[x+1]), emptySpan()
		values.include(left)
		values.include(right)
		for i := g.edges[x].after; i < g.edges[x+1].after; i++ {
			values.include(value(i))
		}
		heights[x], left = span{g.height(values.high), g.height(values.low)}, right
	}
	return heights
}

// layer is a line or a band on a graph.
type layer struct {
	heights   []span
	pen       *pen
	thickness float64
	dashed    bool
}

// draw paints the layer's first columns.
func (l layer) draw(c canvas, g *graph, columns int) {
	const dash, period = 6, 10
	length := 0.0
	for x, h := range l.heights[:columns] {
		if h.empty() {
			continue
		}
		rise := min(h.high-h.low, float64(g.box.Dy()))
		slant := math.Sqrt(1 + rise*rise)
		if length += min(slant, dash); l.dashed && int(length)%period >= dash {
			continue
		}
		// A slanting line is taller in a column than it is thick, but must not overshoot its neighbours' ends.
		reach := max(0, (l.thickness*slant-rise)/2)
		before, after := l.heights[max(0, x-1)], l.heights[min(x+1, len(l.heights)-1)]
		top := max(h.low-reach, min(before.low, h.low, after.low)-l.thickness/2, float64(g.box.Min.Y))
		bottom := min(h.high+reach, max(before.high, h.high, after.high)+l.thickness/2, float64(g.box.Max.Y))
		if top < bottom {
			c.stroke(g.box.Min.X+x, top, bottom, l.pen)
		}
	}
}
