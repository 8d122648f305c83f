package render

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// Series is a line, or a set of points, on a Chart. NaNs are left out, and long series are thinned.
type Series struct {
	// Label names it in the legend; without one it is not listed.
	Label string
	// X is sorted, unless the series is Points.
	X, Y []float64
	// SD, when given, draws the 90% band about Y or, if that is given, about Middle.
	SD, Middle []float64
	// Points draws dots in place of a line, and Dashed a dashed line.
	Points, Dashed bool
	// Flagged points are red, and do not stretch the axis of y: those beyond it are drawn at its edge.
	Flagged bool
}

// Chart is one pair of axes.
type Chart struct {
	Title, XLabel, YLabel string
	// LogY is ignored when a value is not positive.
	LogY   bool
	Series []Series
	// Marks are values of x at which to draw a vertical rule, such as the start of a forecast.
	Marks []float64
	// Epoch, if set, makes x the seconds since then, and labels it with dates and times.
	Epoch *time.Time
}

var seriesColours = []color.RGBA{blue, orange, {32, 140, 90, 255}, {140, 80, 170, 255}, {190, 50, 70, 255}, muted}

// Charts writes a PNG of the charts in a grid.
func Charts(out io.Writer, charts ...Chart) error {
	for _, chart := range charts {
		for _, s := range chart.Series {
			if len(s.Y) != len(s.X) || s.SD != nil && len(s.SD) != len(s.X) {
				return fmt.Errorf("render: a series of chart %q has lists of unequal length", chart.Title)
			}
		}
	}
	columns, size := 1, image.Pt(900, 440)
	switch n := len(charts); {
	case n == 0:
		return errors.New("render: there are no charts")
	case n > 12:
		columns, size = 4, image.Pt(400, 230)
	case n > 3:
		columns, size = 2, image.Pt(600, 270)
	case n > 1:
		size.Y = 300
	}
	return writeFigure(out, len(charts), columns, size, func(i int, t tile) { charts[i].paint(t) })
}

func (c Chart) axes() *plot.Plot {
	x, values := emptySpan(), emptySpan()
	for _, s := range c.Series {
		for i := range s.X {
			x.include(s.X[i])
			if !s.Flagged {
				values.include(s.Y[i])
			}
		}
	}
	y := values
	for _, s := range c.Series {
		if s.Flagged {
			continue
		}
		banded := values.withBand(s.middle(), s.SD)
		y.include(banded.low)
		y.include(banded.high)
	}
	p := newAxes(c.XLabel, c.YLabel, x.padded(0.005), y.padded(0.05))
	if c.Epoch != nil {
		p.X.Tick.Marker = dateTicks{*c.Epoch}
	}
	if c.LogY && y.low > 0 && y.high > 20*y.low {
		p.Y.Min, p.Y.Max, p.Y.Scale = y.low/1.2, y.high*1.2, plot.LogScale{}
		p.Y.Tick.Marker = plot.ConstantTicks(slices.DeleteFunc(plot.LogTicks{Prec: 4}.Ticks(p.Y.Min, p.Y.Max),
			func(tick plot.Tick) bool { return tick.Value < p.Y.Min || tick.Value > p.Y.Max }))
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color, grid.Horizontal.Width = nil, faint, 1
	p.Add(grid)
	return p
}

func (c Chart) paint(t tile) {
	titleEnd, room := t.title(c.Title)
	p := c.axes()
	p.Draw(room)
	view := view{p, p.DataCanvas(room), t.pixels}
	layer := func(wanted func(Series) bool, paint func(Series, color.RGBA)) {
		for i, s := range c.Series {
			if wanted(s) {
				paint(s, s.colour(i))
			}
		}
	}
	// Dots go under the band, which they would hide when there are many.
	layer(func(s Series) bool { return s.Points }, view.dots)
	layer(func(s Series) bool { return s.SD != nil }, view.band)
	layer(func(s Series) bool { return !s.Points }, view.line)
	drawMarks(view.area, p, c.Marks, muted)
	c.legend(t, titleEnd)
}

// legend lists the series on the title's line, from the right, as far as they fit.
func (c Chart) legend(t tile, titleEnd vg.Length) {
	style, right, y := textStyle(12, ink), t.Max.X-24, t.Max.Y-26
	for i, s := range slices.Backward(c.Series) {
		left, colour := right-style.Width(s.Label), s.colour(i)
		if s.Label == "" || left-36 < titleEnd {
			continue
		}
		t.FillText(style, vg.Point{X: left, Y: y}, s.Label)
		if s.SD != nil {
			t.StrokeLine2(vgdraw.LineStyle{Color: mix(white, colour, 0.22), Width: 10}, left-24, y+4, left-5, y+4)
		}
		if s.Points {
			t.DrawGlyphNoClip(vgdraw.GlyphStyle{Color: colour, Radius: 2.5, Shape: vgdraw.CircleGlyph{}}, vg.Point{X: left - 10, Y: y + 4})
		} else {
			t.StrokeLine2(s.lineStyle(colour), left-24, y+4, left-5, y+4)
		}
		right = left - 36
	}
}

func (s Series) middle() []float64 {
	if s.Middle != nil {
		return s.Middle
	}
	return s.Y
}

func (s Series) colour(place int) color.RGBA {
	if s.Flagged {
		return color.RGBA{200, 20, 60, 255}
	}
	return seriesColours[place%len(seriesColours)]
}

func (s Series) lineStyle(colour color.Color) vgdraw.LineStyle {
	style := vgdraw.LineStyle{Color: colour, Width: 1.6}
	if s.Dashed {
		style.Dashes = []vg.Length{6, 4}
	}
	return style
}

// view is a chart's data area.
type view struct {
	plot   *plot.Plot
	area   vgdraw.Canvas
	pixels *image.RGBA
}

func (v view) point(x, y float64) vg.Point {
	return vg.Point{X: v.area.X(v.plot.X.Norm(x)), Y: v.area.Y(v.plot.Y.Norm(min(max(y, v.plot.Y.Min), v.plot.Y.Max)))}
}

// envelope calls visit with the least of low and the greatest of high in each column of pixels.
func (v view) envelope(x []float64, bounds func(i int) (low, high float64), visit func(x float64, y span)) {
	pixel := (v.plot.X.Max - v.plot.X.Min) / float64(v.area.Size().X)
	for i := 0; i < len(x); {
		first, y := i, emptySpan()
		for ; i == first || i < len(x) && x[i] < x[first]+pixel; i++ {
			low, high := bounds(i)
			y.include(low)
			y.include(high)
		}
		if middle := (x[first] + x[i-1]) / 2; !y.empty() && finite(middle) {
			visit(middle, y)
		}
	}
}

// fill paints between two bounds.
func (v view) fill(x []float64, bounds func(i int) (low, high float64), colour color.Color) {
	var upper, lower []vg.Point
	v.envelope(x, bounds, func(x float64, y span) {
		upper, lower = append(upper, v.point(x, y.high)), append(lower, v.point(x, y.low))
	})
	slices.Reverse(lower)
	v.area.FillPolygon(colour, append(upper, lower...))
}

func (v view) band(s Series, colour color.RGBA) {
	s.Y = s.middle()
	v.fill(s.X, func(i int) (float64, float64) { return s.Y[i] - stats.Band90*s.SD[i], s.Y[i] + stats.Band90*s.SD[i] },
		color.NRGBA{colour.R, colour.G, colour.B, 56})
}

// line draws a dense series as the area between its extremes, so that no spike is lost.
func (v view) line(s Series, colour color.RGBA) {
	values := func(i int) (float64, float64) { return s.Y[i], s.Y[i] }
	if len(s.X) > int(v.area.Size().X) {
		v.fill(s.X, values, colour)
	}
	var path []vg.Point
	v.envelope(s.X, values, func(x float64, y span) { path = append(path, v.point(x, y.at(0.5))) })
	if len(path) == 1 {
		v.dots(s, colour)
	}
	v.area.StrokeLines(s.lineStyle(colour), path)
}

// dots stamps each pixel that has a point once, so a million points cost no more than the picture.
func (v view) dots(s Series, colour color.RGBA) {
	radius, opacity := 2.4, 0.9
	if len(s.X) > 300 {
		radius, opacity = 1.2, 0.55
	}
	if len(s.X) > 10_000 {
		colour = mix(white, colour, 0.5)
	}
	stamped := make([]bool, len(v.pixels.Pix)/4)
	for i := range s.X {
		if !finite(s.X[i]) || !finite(s.Y[i]) {
			continue
		}
		at := v.point(s.X[i], s.Y[i])
		x, y := float64(at.X), float64(v.pixels.Rect.Dy())-float64(at.Y)
		if cell := v.pixels.PixOffset(int(x), int(y)) / 4; !stamped[cell] {
			stamped[cell] = true
			v.stamp(x, y, radius, opacity, colour)
		}
	}
}

func (v view) stamp(x, y, radius, opacity float64, colour color.RGBA) {
	for row := int(y - radius - 1); row <= int(y+radius+1); row++ {
		for column := int(x - radius - 1); column <= int(x+radius+1); column++ {
			dx, dy := float64(column)+0.5-x, float64(row)+0.5-y
			if cover := min(1, radius+0.5-math.Sqrt(dx*dx+dy*dy)); cover > 0 {
				v.pixels.SetRGBA(column, row, mix(v.pixels.RGBAAt(column, row), colour, opacity*cover))
			}
		}
	}
}
