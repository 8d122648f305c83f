package render

import (
	"image"
	"image/color"
	"image/draw"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/fieldtwin/fieldtwin/internal/cores"
)

// sans is the typeface of every picture. Plots are drawn at 72 dots an inch, so that a point is a pixel.
var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

func textStyle(size vg.Length, colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.From(sans, size), Handler: plot.DefaultTextHandler}
}

// tile is one plot of a figure, with its own pixels.
type tile struct {
	pixels *image.RGBA
	vgdraw.Canvas
}

// writeFigure draws count tiles, each on its own core, and writes them as a grid.
func writeFigure(out io.Writer, count, columns int, size image.Point, paint func(i int, t tile)) error {
	figure := image.NewRGBA(image.Rect(0, 0, columns*size.X, (count+columns-1)/columns*size.Y))
	draw.Draw(figure, figure.Rect, image.White, image.Point{}, draw.Src)
	cores.Do(count, func(i int) {
		canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(size.X), vg.Length(size.Y)), vgimg.UseDPI(72))
		paint(i, tile{canvas.Image().(*image.RGBA), vgdraw.New(canvas)})
		corner := image.Pt(i%columns*size.X, i/columns*size.Y)
		draw.Draw(figure, image.Rectangle{corner, corner.Add(size)}, canvas.Image(), image.Point{}, draw.Src)
	})
	return writePNG(out, figure)
}

// title writes the tile's title, and returns where it ends and the space left for the axes.
func (t tile) title(words string) (vg.Length, vgdraw.Canvas) {
	style := textStyle(16, ink)
	words = shorten(words, func(s string) bool { return style.Width(s) < t.Max.X-32 })
	t.FillText(style, vg.Point{X: 16, Y: t.Max.Y - 28}, words)
	return 16 + style.Width(words), vgdraw.Crop(t.Canvas, 14, -24, 10, -44)
}

// shorten puts text on one line and cuts it until it fits.
func shorten(text string, fits func(string) bool) string {
	runes := []rune(text)
	for i, r := range runes {
		runes[i] = max(r, ' ')
	}
	text = string(runes)
	for keep := min(len(runes), 160); keep > 0 && !fits(text); keep-- {
		text = string(runes[:keep-1]) + "…"
	}
	return text
}

// newAxes returns an empty plot in the house style.
func newAxes(xLabel, yLabel string, x, y span) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	style := func(axis *plot.Axis, name string, s span, ticks int) {
		axis.Min, axis.Max, axis.Padding, axis.Label.Text, axis.Label.Padding = s.low, s.high, 0, name, 4
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = font.From(sans, 13), ink
		axis.Tick.Label.Font, axis.Tick.Label.Color = font.From(sans, 12), muted
		axis.Color, axis.Width, axis.Tick.Color, axis.Tick.Width, axis.Tick.Length = muted, 1, muted, 1, 4
		axis.Tick.Marker = plot.ConstantTicks(s.ticks(ticks))
	}
	style(&p.X, xLabel, x, 8)
	style(&p.Y, yLabel, y, 6)
	return p
}

// drawMarks draws a dashed vertical rule at each value of x that the plot shows.
func drawMarks(area vgdraw.Canvas, p *plot.Plot, marks []float64, colour color.Color) {
	for _, mark := range marks {
		if mark >= p.X.Min && mark <= p.X.Max {
			x := area.X(p.X.Norm(mark))
			area.StrokeLine2(vgdraw.LineStyle{Color: colour, Width: 1.2, Dashes: []vg.Length{5, 4}}, x, area.Min.Y, x, area.Max.Y)
		}
	}
}
