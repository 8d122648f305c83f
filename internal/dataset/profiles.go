package dataset

import (
	"cmp"
	"context"
	"image"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// The values of Meta.Frames.
const (
	framesAreRows    = "rows"
	framesAreColumns = "columns"
)

// placedName matches a column's name that is its position, such as 0.25, x=0.25 or 25 mm.
var placedName = regexp.MustCompile(`^(?:[[:alpha:]]+ *= *)?([-+]?[\d.,]+(?:[eE][-+]?\d+)?) *[(\[]?[[:alpha:]µ]*[)\]]?$`)

// positions returns where each sensor is along a line, from its placement or else its name, or nil unless all say.
func (t *Table) positions() []float64 {
	at := make([]float64, len(t.Sensors))
	for i, sensor := range t.Sensors {
		if len(sensor.Position) == 1 {
			at[i] = sensor.Position[0]
			continue
		}
		match := placedName.FindStringSubmatch(sensor.Name)
		if match == nil {
			return nil
		}
		var err error
		if at[i], err = strconv.ParseFloat(strings.ReplaceAll(match[1], ",", "."), 64); err != nil || !usable(at[i]) {
			return nil
		}
	}
	return at
}

// Profiles returns a table of positions by times as a video one pixel high, whose picture runs
// from x = left to x = right. Columns that do not state their positions are its pixels, in order.
func (d *Dataset) Profiles(ctx context.Context, left, right float64) (*Dataset, error) {
	u := &upload{ctx: ctx}
	video, err := u.profiles(d.Table, d.statedPositions(), []float64{left, right})
	if err == nil {
		video.Summary.Kind, video.Summary.Format, video.Summary.Notes = KindVideo, d.Summary.Format, u.notes
	}
	return video, err
}

func (d *Dataset) statedPositions() []float64 {
	if numbered := d.Summary.Table.HeaderLine == 0; numbered && !slices.ContainsFunc(d.Table.Sensors, func(s Sensor) bool { return s.Position != nil }) {
		return nil
	}
	return d.Table.positions()
}

// readRows reads a table whose rows are frames.
func (u *upload) readRows(read func() (*Dataset, error)) (*Dataset, error) {
	if u.meta.Frames != framesAreRows {
		return nil, fault.Invalid("meta.frames", "can be columns only for a text file: save the sheet as CSV")
	}
	d, err := read()
	if err != nil {
		return nil, err
	}
	u.meta = Meta{} // the table has been through it
	return u.profiles(d.Table, d.statedPositions(), nil)
}

// readColumns reads a matrix whose columns are frames.
func (u *upload) readColumns() (*Dataset, error) {
	if _, err := u.reserve("the table", 3*matrixBytes*float64(u.length)); err != nil {
		return nil, err
	}
	m, err := u.readMatrix()
	if err != nil {
		return nil, err
	}
	times := m.across
	if times == nil || m.down == nil || firstNotIncreasing(times) >= 0 {
		if err := u.needDT("the columns are not headed by increasing times, beside a first column of positions"); err != nil {
			return nil, err
		}
		times = evenTimes(len(m.rows[0]), *u.meta.DT)
	}
	t := &Table{Sensors: make([]Sensor, len(m.rows))}
	for column, time := range times {
		t.AddRow(time)
		for i, row := range m.rows {
			t.AddReading(i, row[column])
		}
	}
	if !isAxis(m.down) {
		m.down = nil
	}
	return u.profiles(t, m.down, nil)
}

// profiles reads each row of a table off at the centres of even pixels. With no span, the positions choose it.
func (u *upload) profiles(t *Table, at, span []float64) (*Dataset, error) {
	if len(t.Sensors) < 2 || len(t.Sensors) > MaxColumns || slices.ContainsFunc(t.Sensors, func(s Sensor) bool { return len(s.Position) > 1 }) {
		return nil, refuse("a table that is read as frames must have from 2 to %d positions along one line, and this one has %d sensors", MaxColumns, len(t.Sensors))
	}
	if i := firstNotIncreasing(t.Times); i >= 0 {
		return nil, refuse("a table that is read as frames has each time once, and this one repeats %g", t.Times[i])
	}
	line, err := newProfileLine(len(t.Sensors), at, span)
	if err != nil {
		return nil, err
	}
	if u.meta.Size == nil && u.meta.Corners == nil && u.meta.Crop == nil {
		u.meta.Size = Size{min(len(line.pixels), modestArray), 1}
	}
	f, err := u.newFilm(source{size: image.Pt(len(line.pixels), 1), channels: 1, depth: measures, modest: modestArray, text: true})
	if err != nil {
		return nil, err
	}
	if err := f.plan([][]float64{t.Times}, true); err != nil {
		return nil, err
	}
	readings, frame := make([]float64, len(t.Sensors)), make([]float32, len(line.pixels))
	for row := range t.Times {
		for i := range readings {
			readings[i] = math.NaN()
		}
		for sensor, value := range t.Row(row) {
			readings[sensor] = value
		}
		for i, pixel := range line.pixels {
			frame[i] = float32((1-pixel.share)*readings[pixel.before] + pixel.share*readings[pixel.after])
		}
		if err := f.put(0, row, raster[float32]{frame, 1, 1}); err != nil {
			return nil, err
		}
	}
	if at == nil {
		u.note("the positions are not stated, so the %d values of a frame are even pixels that fill the domain", len(t.Sensors))
	} else if span == nil {
		u.note("the picture runs from x = %g to x = %g: make that the mesh's interval", line.left, line.right)
	}
	return f.finish(0)
}

// profileLine says which two sensors each pixel lies between, and its share of the way. That is NaN beyond them all.
type profileLine struct {
	left, right float64
	pixels      []profilePixel
}

type profilePixel struct {
	before, after int
	share         float64
}

func newProfileLine(sensors int, at, span []float64) (line profileLine, err error) {
	order := make([]int, sensors)
	for i := range order {
		order[i], line.pixels = i, append(line.pixels, profilePixel{i, i, 0})
	}
	if at == nil {
		return line, nil
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
	at = slices.Sorted(slices.Values(at))
	if i := firstNotIncreasing(at); i >= 0 {
		return line, refuse("two columns are at the position %g", at[i])
	}
	first, last := at[0], at[sensors-1]
	step := (last - first) / float64(sensors-1)
	rounding := step / 20 // of positions that are written with few digits
	switch {
	case span != nil:
		line.left, line.right = span[0], span[1]
	case math.Abs(first-step/2) < rounding: // the centres of cells that start at 0
		line.left, line.right = 0, last+first
	default:
		line.left, line.right = first, last
	}
	length := line.right - line.left
	if !(min(last, line.right)-max(first, line.left)+step > length/2) || first < line.left-length/2 || last > line.right+length/2 {
		return line, fault.Invalid("file", "the table's positions run from %g to %g, and do not fit the interval from %g to %g", first, last, line.left, line.right)
	}
	line.pixels = make([]profilePixel, max(2, wholePixels(length/step)))
	for i := range line.pixels {
		x := line.left + length*(float64(i)+0.5)/float64(len(line.pixels))
		switch next := sort.SearchFloat64s(at, x-rounding); {
		case next < sensors && at[next] < x+rounding:
			line.pixels[i] = profilePixel{order[next], order[next], 0}
		case next == 0 || next == sensors:
			line.pixels[i].share = math.NaN()
		default:
			line.pixels[i] = profilePixel{order[next-1], order[next], (x - at[next-1]) / (at[next] - at[next-1])}
		}
	}
	return line, nil
}
