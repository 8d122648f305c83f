// Package render draws results: PNG plots, and videos as GIF and MP4.
package render

import (
	"context"
	"errors"
	"io"
)

// Series is a line, or a set of points, on a Chart. NaNs are left out, and long series are thinned.
type Series struct {
	// Label names it in the legend; without one it is not listed.
	Label string
	X, Y  []float64
	// SD, when given, draws the 90% band about Y.
	SD []float64
	// Points draws dots in place of a line, and Dashed a dashed line.
	Points, Dashed bool
}

// Chart is one pair of axes.
type Chart struct {
	Title, XLabel, YLabel string
	LogY                  bool
	Series                []Series
	// Marks are values of x at which to draw a vertical rule, such as the start of a forecast.
	Marks []float64
}

// Charts writes a PNG of the charts in a grid.
func Charts(out io.Writer, charts ...Chart) error { return errors.ErrUnsupported }

// Map is a colour map of a field over time and one coordinate.
type Map struct {
	Title, XLabel string
	Times, X      []float64
	// Values is [time][x].
	Values []float64
	// Marks are times at which to draw a rule, such as the start of a forecast.
	Marks []float64
}

// SpaceTime writes a PNG of the maps, one above another, each with its colour bar.
func SpaceTime(out io.Writer, maps ...Map) error { return errors.ErrUnsupported }

// Strip writes a PNG with a line of frames for each of rows, such as truth and
// reconstruction. It shows up to ten evenly spread times.
func Strip(out io.Writer, times []float64, rows ...Frames) error { return errors.ErrUnsupported }

// Movie is a video of panels side by side, with one frame for each time.
type Movie struct {
	Times []float64
	// Observed is how many leading frames are marked "observed"; the rest are marked "forecast". Negative marks none.
	Observed int
	Panels   []Panel
}

// Panel is one of Frames, Curve, Surface and Trace.
type Panel interface{}

// Frames shows a picture for each time.
type Frames struct {
	Title                   string
	Width, Height, Channels int
	// At returns the pixels of a row, [y][x][channel], or nil where there is no picture.
	// It is called from several goroutines at once.
	At func(row int) []uint8
}

// Curve shows a field on an interval. Mean, SD, Truth and each of Samples are [time][x]; all but Mean may be nil.
type Curve struct {
	Title           string
	X               []float64
	Mean, SD, Truth []float64
	// Samples are sampled futures. Each may have fewer rows than the movie, and then covers its last ones.
	Samples [][]float64
}

// Surface shows a field on triangles as a colour map. Values is [time][point].
type Surface struct {
	Title     string
	Points    [][2]float64
	Triangles [][3]int
	Values    []float64
}

// Trace shows one variable against time, drawn up to the current frame. Mean, SD, Truth and Samples are as in Curve, with one value a row.
type Trace struct {
	Title           string
	Mean, SD, Truth []float64
	Samples         [][]float64
}

// Encode draws each frame once and writes a GIF and an MP4. Either writer may be
// nil, and mp4 must be unless ffmpeg.Available.
func (m Movie) Encode(ctx context.Context, gif, mp4 io.Writer) error { return errors.ErrUnsupported }

// Still writes one frame as a PNG.
func (m Movie) Still(out io.Writer, row int) error { return errors.ErrUnsupported }
