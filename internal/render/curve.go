package render

import (
	"cmp"
	"errors"
	"image"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// Curve shows a field on an interval. Mean, SD, Truth and each of Samples are [time][x]; all but Mean may be nil.
type Curve struct {
	Title string
	// X is sorted.
	X               []float64
	Mean, SD, Truth []float64
	// Samples are sampled futures. Each may have fewer rows than the movie, and then covers its last ones.
	Samples [][]float64
}

func (c Curve) title() string   { return c.Title }
func (Curve) size() image.Point { return image.Pt(360, panelHeight) }

func (c Curve) check(rows int) error {
	count := rows * len(c.X)
	misfit := func(values []float64) bool { return values != nil && len(values) != count }
	if count == 0 || len(c.Mean) != count || misfit(c.SD) || misfit(c.Truth) ||
		slices.ContainsFunc(c.Samples, func(sample []float64) bool { return len(sample) > count || len(sample)%len(c.X) != 0 }) {
		return errors.New("its values do not match the times and points")
	}
	return nil
}

func (c Curve) prepare(s *stage, box image.Rectangle) painter {
	g := c.graph(s.background, box, cmp.Or(s.LengthUnit, "x"))
	n := len(c.X)
	return func(frame canvas, row int) {
		for _, layer := range c.layers(g, row*n, n) {
			layer.draw(frame, g, g.box.Dx())
		}
	}
}

// graph draws the axes and the key.
func (c Curve) graph(background canvas, box image.Rectangle, xLabel string) *graph {
	x := box.Max.X
	key := func(shown bool, name string, p *pen, thickness float64) {
		if left := x - smallFace.width(name) - 18; shown && left > box.Min.X+titleFace.width(c.Title)+8 {
			background.write(smallFace, mutedPen(), left+18, box.Min.Y-8, name)
			for column := range 14 {
				background.stroke(left+column, float64(box.Min.Y-12)-thickness/2, float64(box.Min.Y-12)+thickness/2, p)
			}
			x = left - 10
		}
	}
	key(c.Truth != nil, "truth", orangePen(), 2)
	key(slices.ContainsFunc(c.SD, func(sd float64) bool { return sd > 0 }), "90%", bandPen(), 10)
	key(c.Samples != nil, "samples", samplePen(), 2)
	y := spanOf(append([][]float64{c.Mean, c.Truth}, c.Samples...)...).withBand(c.Mean, c.SD).padded(0.06)
	return newGraph(background, box, c.X, y, xLabel)
}

// layers traces the count values from first, from the back of the picture to its front.
func (c Curve) layers(g *graph, first, count int) (layers []layer) {
	mean := c.Mean[first:]
	line := func(values []float64, skipped int, p *pen, thickness float64, dashed bool) {
		heights := g.trace(func(i int) float64 {
			if i < skipped {
				return nan
			}
			return values[i-skipped]
		})
		layers = append(layers, layer{heights, p, thickness, dashed})
	}
	if c.SD != nil {
		sd := c.SD[first:]
		band := g.trace(func(i int) float64 { return mean[i] + stats.Band90*sd[i] })
		for x, lower := range g.trace(func(i int) float64 { return mean[i] - stats.Band90*sd[i] }) {
			band[x].high = lower.high
		}
		layers = append(layers, layer{heights: band, pen: bandPen()})
	}
	for _, sample := range c.Samples {
		if start := first - (len(c.Mean) - len(sample)); start+count > 0 {
			line(sample[max(0, start):], max(0, -start), samplePen(), 1, false)
		}
	}
	line(mean, 0, bluePen(), 2, false)
	if c.Truth != nil {
		line(c.Truth[first:], 0, orangePen(), 1.6, true)
	}
	return layers
}

// Trace shows one variable against time, drawn up to the current frame. Mean, SD, Truth and Samples are as in Curve, with one value a row.
type Trace struct {
	Title           string
	Mean, SD, Truth []float64
	Samples         [][]float64
}

func (t Trace) title() string   { return t.Title }
func (Trace) size() image.Point { return Curve{}.size() }

func (t Trace) curve(x []float64) Curve { return Curve{t.Title, x, t.Mean, t.SD, t.Truth, t.Samples} }

func (t Trace) check(rows int) error { return t.curve([]float64{0}).check(rows) }

func (t Trace) prepare(s *stage, box image.Rectangle) painter {
	curve := t.curve(s.Times)
	g := curve.graph(s.background, box, cmp.Or(s.TimeUnit, "t"))
	layers := curve.layers(g, 0, len(s.Times))
	if s.Observed > 0 && s.Observed < len(s.Times) {
		x := g.box.Min.X + g.column(s.Times[s.Observed-1])
		for y := g.box.Min.Y; y < g.box.Max.Y-4; y += 8 {
			s.background.fill(image.Rect(x, y, x+1, y+4), axisGrey)
		}
	}
	return func(frame canvas, row int) {
		for _, layer := range layers {
			layer.draw(frame, g, g.column(s.Times[row])+1)
		}
	}
}
