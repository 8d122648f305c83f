package render

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
)

// Movie is a video of panels side by side, with one frame for each time.
type Movie struct {
	Times []float64
	// Observed is how many leading frames are marked "observed"; the rest are marked "forecast". Negative marks none.
	Observed int
	Panels   []Panel
	// TimeUnit and LengthUnit label the clock and the axes, if they are known.
	TimeUnit, LengthUnit string
}

// Panel is a Frames, Curve, Surface or Trace value.
type Panel interface {
	title() string
	// size is the room that it wants, at most panelHeight high.
	size() image.Point
	check(rows int) error
	// prepare draws what never changes on the stage's background, and returns what draws the rest of a frame.
	prepare(s *stage, box image.Rectangle) painter
}

// painter draws one frame's part. It is called for several frames at once.
type painter func(c canvas, row int)

const (
	margin, gap               = 16, 18
	headerHeight, titleHeight = 40, 26
	panelHeight               = 224
)

// stage is a movie made ready to draw.
type stage struct {
	Movie
	palette    *palette
	background canvas
	painters   []painter
}

func (m Movie) stage() (*stage, error) {
	if len(m.Times) == 0 || len(m.Panels) == 0 {
		return nil, errors.New("render: a movie needs times and panels")
	}
	for _, panel := range m.Panels {
		if err := panel.check(len(m.Times)); err != nil {
			return nil, fmt.Errorf("render: panel %q: %w", panel.title(), err)
		}
	}
	boxes, size := m.arrange()
	s := &stage{Movie: m, palette: newPalette(m.Panels, len(m.Times)), background: newCanvas(size)}
	for i, panel := range m.Panels {
		s.background.write(titleFace, inkPen(), boxes[i].Min.X, boxes[i].Min.Y-8, titleFace.fit(panel.title(), boxes[i].Dx()))
		s.painters = append(s.painters, panel.prepare(s, boxes[i]))
	}
	if !m.timeless() {
		s.painters = append(s.painters, s.header())
	}
	return s, nil
}

// arrange lays the panels out in lines of up to three, on a canvas whose sides are even, as H.264 needs.
func (m Movie) arrange() (boxes []image.Rectangle, size image.Point) {
	lines := (len(m.Panels) + 2) / 3
	if size = image.Pt(320, headerHeight); m.timeless() {
		size.Y = 0
	}
	for line := range slices.Chunk(m.Panels, (len(m.Panels)+lines-1)/lines) {
		corner, height := image.Pt(margin, size.Y+titleHeight), 0
		for _, panel := range line {
			boxes = append(boxes, image.Rectangle{corner, corner.Add(panel.size())})
			corner.X += panel.size().X + gap
			height = max(height, panel.size().Y)
		}
		size = image.Pt(max(size.X, corner.X-gap+margin), corner.Y+height+margin/2)
	}
	size.Y += margin / 2
	return boxes, image.Pt(size.X+size.X%2, size.Y+size.Y%2)
}

func (s *stage) isForecast(row int) bool { return s.Observed >= 0 && row >= s.Observed }

// header shows the time, whether it is observed or forecast, and a bar of progress.
func (s *stage) header() painter {
	const baseline = 23
	stamp, width := timeLabeller(s.Times, s.TimeUnit), s.background.size.X-2*margin
	bar := func(rows int) image.Rectangle {
		return image.Rect(margin, baseline+8, margin+width*rows/len(s.Times), baseline+11)
	}
	s.background.fill(bar(len(s.Times)), rule)
	return func(c canvas, row int) {
		c.write(titleFace, inkPen(), margin, baseline, stamp(s.Times[row]))
		mark, markPen, seen := "observed", bluePen(), row+1
		if s.isForecast(row) {
			mark, markPen, seen = "forecast", orangePen(), s.Observed
			c.fill(bar(row+1), solidAmber)
		}
		c.fill(bar(seen), solidBlue)
		if s.Observed >= 0 {
			c.write(titleFace, markPen, margin+width-titleFace.width(mark), baseline, mark)
		}
	}
}

func (s *stage) draw(c canvas, row int) {
	copy(c.pixels, s.background.pixels)
	for _, paint := range s.painters {
		paint(c, row)
	}
}

// Still writes one frame as a PNG.
func (m Movie) Still(out io.Writer, row int) error {
	s, err := m.stage()
	if err != nil {
		return err
	}
	if row < 0 || row >= len(m.Times) {
		return fmt.Errorf("render: there is no frame %d", row)
	}
	c := newCanvas(s.background.size)
	s.draw(c, row)
	return writePNG(out, c.image(s.palette))
}

// Picture writes a PNG of panels that have no time.
func Picture(out io.Writer, panels ...Panel) error {
	return Movie{Times: []float64{math.NaN()}, Observed: -1, Panels: panels}.Still(out, 0)
}

func (m Movie) timeless() bool { return len(m.Times) == 1 && math.IsNaN(m.Times[0]) }
