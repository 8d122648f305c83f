package render

import (
	"errors"
	"image"
	"io"
	"math"

	"gonum.org/v1/plot/vg"
)

// BarChart is a list of names, each with a bar and a few words.
type BarChart struct {
	Title string
	Bars  []Bar
}

// Bar is one line of a BarChart.
type Bar struct {
	Name, Label string
	// Value is not negative. The bar's length follows its logarithm, as values may differ by powers of ten.
	Value float64
	// Flagged draws it in the colour of a fault.
	Flagged bool
}

// PNG writes the chart.
func (c BarChart) PNG(out io.Writer) error {
	const width, top, line, names, longest = 900, 52, 30, 200, 280
	if len(c.Bars) == 0 {
		return errors.New("render: there are no bars")
	}
	most := 1.0
	for _, bar := range c.Bars {
		most = max(most, math.Log1p(bar.Value))
	}
	return writeFigure(out, 1, 1, image.Pt(width, top+line*len(c.Bars)+8), func(_ int, t tile) {
		t.title(c.Title)
		style := textStyle(13, ink)
		for i, bar := range c.Bars {
			y, end := t.Max.Y-vg.Length(top+line*i+line/2), vg.Length(names+3+longest*math.Log1p(bar.Value)/most)
			t.FillText(style, vg.Point{X: 16, Y: y - 4}, shorten(bar.Name, func(s string) bool { return style.Width(s) < names-28 }))
			t.FillPolygon(Series{Flagged: bar.Flagged}.colour(0), []vg.Point{{X: names, Y: y - 9}, {X: end, Y: y - 9}, {X: end, Y: y + 9}, {X: names, Y: y + 9}})
			t.FillText(style, vg.Point{X: end + 8, Y: y - 4}, bar.Label)
		}
	})
}
