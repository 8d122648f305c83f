package render

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
)

// Map is a colour map of a field over time and one coordinate.
type Map struct {
	// XLabel and TimeLabel name the axes, and are x and time by default.
	Title, XLabel, TimeLabel string
	// Times and X are sorted.
	Times, X []float64
	// Values is [time][x].
	Values []float64
	// Marks are times at which to draw a rule, such as the start of a forecast.
	Marks []float64
}

// SpaceTime writes a PNG of the maps, one above another, each with its colour bar.
func SpaceTime(out io.Writer, maps ...Map) error {
	if len(maps) == 0 {
		return errors.New("render: there are no maps")
	}
	for _, m := range maps {
		if len(m.Values) == 0 || len(m.Values) != len(m.Times)*len(m.X) {
			return fmt.Errorf("render: map %q has %d values for %d times and %d points", m.Title, len(m.Values), len(m.Times), len(m.X))
		}
	}
	return writeFigure(out, len(maps), 1, image.Pt(900, 320), func(i int, t tile) { maps[i].paint(t) })
}

func (m Map) paint(t tile) {
	_, room := t.title(m.Title)
	room = vgdraw.Crop(room, 0, -76, 0, 0)
	times, x, values := spanOf(m.Times).padded(0), spanOf(m.X).padded(0), spanOf(m.Values).padded(0)
	p := newAxes(cmp.Or(m.TimeLabel, "time"), cmp.Or(m.XLabel, "x"), times, x)
	p.Draw(room)
	area := p.DataCanvas(room)
	height := t.pixels.Rect.Dy()
	box := image.Rect(int(area.Min.X+1), height-int(area.Max.Y), int(area.Max.X), height-int(area.Min.Y+1))
	var shades [256]color.RGBA
	for i := range shades {
		shades[i] = heat(float64(i) / 255)
	}
	profiles := make([][]float64, box.Dx())
	for column := range profiles {
		profiles[column] = m.profile(times.at(float64(column)/float64(box.Dx())), times.at(float64(column+1)/float64(box.Dx())))
	}
	bar := box.Max.X + 16
	for y := box.Min.Y; y < box.Max.Y; y++ {
		position := (float64(box.Max.Y-y) - 0.5) / float64(box.Dy())
		below, above, share := locate(m.X, x.at(position))
		for column, profile := range profiles {
			if v := between(profile[below], profile[above], share); finite(v) {
				t.pixels.SetRGBA(box.Min.X+column, y, shades[values.level(v, len(shades))])
			}
		}
		for column := range 14 {
			t.pixels.SetRGBA(bar+column, y, heat(position))
		}
	}
	style := textStyle(12, muted)
	style.YAlign = text.YCenter
	for _, tick := range values.ticks(6) {
		t.FillText(style, vg.Point{X: vg.Length(bar + 19), Y: area.Y(values.position(tick.Value))}, tick.Label)
	}
	drawMarks(area, p, m.Marks, white)
}

// profile is the field between two times: the mean of a sample of its rows, or interpolated where it has few.
func (m Map) profile(from, to float64) []float64 {
	const sample = 16
	n := len(m.X)
	profile := make([]float64, n)
	_, first, _ := locate(m.Times, from)
	_, end, _ := locate(m.Times, to)
	if rows := min(end-first, sample); rows > 1 {
		for i := range rows {
			for j, v := range m.Values[(first+i*(end-first)/rows)*n:][:n] {
				profile[j] += v / float64(rows)
			}
		}
		return profile
	}
	before, after, share := locate(m.Times, (from+to)/2)
	for j := range profile {
		profile[j] = between(m.Values[before*n+j], m.Values[after*n+j], share)
	}
	return profile
}
