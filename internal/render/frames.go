package render

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
)

// Frames shows a picture for each time.
type Frames struct {
	Title                   string
	Width, Height, Channels int
	// At returns the pixels of a row, [y][x][channel], or nil where there is no picture.
	// It is called from several goroutines at once.
	At func(row int) []uint8
}

func (f Frames) title() string { return f.Title }

func (f Frames) size() image.Point { return f.fitted(320, panelHeight) }

// fitted scales the picture to a box, by a whole factor if that loses little, and stretches a sliver.
func (f Frames) fitted(width, height int) image.Point {
	scale := min(float64(width)/float64(f.Width), float64(height)/float64(f.Height))
	if whole := float64(int(scale)); whole > 0.8*scale {
		scale = whole
	}
	return image.Pt(max(int(scale*float64(f.Width)), width/3), max(int(scale*float64(f.Height)), height/6))
}

func (f Frames) check(int) error {
	if f.Width < 1 || f.Height < 1 || f.Channels != 1 && f.Channels != 3 || f.At == nil {
		return fmt.Errorf("frames of %d×%d pixels and %d channels cannot be drawn", f.Width, f.Height, f.Channels)
	}
	return nil
}

// colours samples the pixels of a few colour frames.
func (f Frames) colours(rows int) (samples []color.RGBA) {
	const frames, each = 6, 1000
	for i := 0; i < frames && f.Channels == 3; i++ {
		pixels := f.At(i * (rows - 1) / (frames - 1))
		for at, step := 3*i, 3*(len(pixels)/3/each|1); at < len(pixels); at += step {
			samples = append(samples, color.RGBA{pixels[at], pixels[at+1], pixels[at+2], 255})
		}
	}
	if f.Channels == 3 {
		samples = append(samples, white) // so that there is a fit even if none of these rows has a picture
	}
	return samples
}

func (f Frames) prepare(s *stage, box image.Rectangle) painter {
	const absent = "no frame"
	s.background.fill(box.Inset(-1), rule)
	s.background.fill(box, paper-2)
	s.background.write(smallFace, mutedPen(), box.Min.X+(box.Dx()-smallFace.width(absent))/2, box.Min.Y+box.Dy()/2+4, absent)
	source := func(at, length, sourceLength int) int { return (2*at + 1) * sourceLength / (2 * length) }
	columns := make([]int, box.Dx())
	for x := range columns {
		columns[x] = source(x, box.Dx(), f.Width) * f.Channels
	}
	return func(c canvas, row int) {
		pixels := f.At(row)
		for y := 0; y < box.Dy() && pixels != nil; y++ {
			out, from := c.row(box.Min.Y+y, box.Min.X, box.Max.X), source(y, box.Dy(), f.Height)
			if y > 0 && from == source(y-1, box.Dy(), f.Height) {
				copy(out, c.row(box.Min.Y+y-1, box.Min.X, box.Max.X))
				continue
			}
			line := pixels[from*f.Width*f.Channels:]
			for x, at := range columns {
				out[x] = s.palette.index(line[at : at+f.Channels])
			}
		}
	}
}

// Strip writes a PNG with a line of frames for each of rows, such as truth and
// reconstruction. It shows up to eight evenly spread times.
func Strip(out io.Writer, times []float64, rows ...Frames) error {
	if len(times) == 0 || len(rows) == 0 {
		return errors.New("render: a strip needs times and frames")
	}
	const side, space = 128, 6
	shown, width, height := min(len(times), 8), 0, margin+20
	panels := make([]Panel, len(rows))
	for i, f := range rows {
		if err := f.check(len(times)); err != nil {
			return fmt.Errorf("render: strip %q: %w", f.Title, err)
		}
		size := f.fitted(side, side)
		panels[i], width, height = f, max(width, size.X+space, 72), height+titleHeight+size.Y+space
	}
	s := &stage{palette: newPalette(panels, len(times)), background: newCanvas(image.Pt(max(2*margin+shown*width-space, 240), height))}
	c, stamp, top := s.background, timeLabeller(times, ""), margin/2
	rowOf := func(i int) int { return i * (len(times) - 1) / max(1, shown-1) }
	for _, f := range rows {
		top += titleHeight
		c.write(titleFace, inkPen(), margin, top-8, titleFace.fit(f.Title, c.size.X-2*margin))
		size := f.fitted(side, side)
		for i := range shown {
			corner := image.Pt(margin+i*width, top)
			f.prepare(s, image.Rectangle{corner, corner.Add(size)})(c, rowOf(i))
		}
		top += size.Y + space
	}
	for i := range shown {
		c.write(smallFace, mutedPen(), margin+i*width, top+12, stamp(times[rowOf(i)]))
	}
	return writePNG(out, c.image(s.palette))
}
