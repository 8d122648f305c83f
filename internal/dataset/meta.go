package dataset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Meta is what the user says about an uploaded file.
type Meta struct {
	// DT is the time between frames or rows, where the file has none or a wrong one.
	DT *float64 `json:"dt,omitempty" example:"0.01"`
	// Window is [from, to]: the span of the file's own times to keep, ends included. An end that is null is open.
	Window Window `json:"window,omitempty" swaggertype:"array,number"`
	// Crop is the part of the picture to keep: left, top, width and height in pixels.
	Crop []int `json:"crop,omitempty"`
	// Corners are the domain's top-left, top-right, bottom-right and bottom-left, each [x, y] in the upright picture. The picture is rectified to them.
	Corners [][]float64 `json:"corners,omitempty"`
	// Mask lists polygons of [x, y], in the upright picture, whose pixels are ignored.
	Mask [][][]float64 `json:"mask,omitempty"`
	// Channel is the one channel to keep: red, green, blue, or its number from 0.
	Channel *Channel `json:"channel,omitempty" swaggertype:"string" example:"green"`
	// Frames reads a table of positions and times as a video one pixel high, in which each row or each column is a frame.
	Frames string `json:"frames,omitempty" enums:"rows,columns"`
	// Size is what to scale the picture to: the longer side, or [width, height].
	Size Size `json:"size,omitempty" swaggertype:"array,integer"`
	// Sensors places the columns of a wide table. Other columns are left out.
	Sensors map[string]Placement `json:"sensors,omitempty" swaggertype:"object"`
	// Inputs gives names to logged columns, as {name: column}, so that formulas may use them.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Columns names the time column, and the others of a long table.
	Columns *Columns `json:"columns,omitempty"`
	// Sheet names the sheet of a workbook to read.
	Sheet string `json:"sheet,omitempty"`
	// TrustTimes says that the times are right as written, though they go back or repeat: the rows are then only sorted.
	TrustTimes bool `json:"trust_times,omitempty"`
	// Dates settles stamps such as 01/02/2024.
	Dates string `json:"dates,omitempty" enums:"day-first,month-first"`
	// Decimal settles numbers such as 1,234.
	Decimal string `json:"decimal,omitempty" enums:"point,comma"`
	// Missing lists more spellings of a missing reading, such as -9999.
	Missing []string `json:"missing,omitempty"`
}

// Columns names the columns that have a role. A long table has Value, and X or Sensor.
type Columns struct {
	Time string `json:"time,omitempty"`
	X    string `json:"x,omitempty"`
	Y    string `json:"y,omitempty"`
	// Sensor holds the names that Meta.Sensors places.
	Sensor string `json:"sensor,omitempty"`
	Value  string `json:"value,omitempty"`
}

// Size is a picture's longer side, or its width and height.
type Size []int

// UnmarshalJSON also takes a bare number.
func (s *Size) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(asList(text), (*[]int)(s)); err != nil {
		return fault.Invalid("size", "must be the longer side in pixels, or [width, height]")
	}
	return nil
}

func asList(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("[")) || string(text) == "null" {
		return text
	}
	return fmt.Appendf(nil, "[%s]", text)
}

// validate checks what can be checked without the file.
func (m Meta) validate() error {
	switch {
	case m.DT != nil && (*m.DT < 1e-100 || *m.DT > 1e100):
		return fault.Invalid("meta.dt", "must be a positive time, not %g", *m.DT)
	case m.Window != nil && (len(m.Window) != 2 || m.Window[0] > m.Window[1]):
		return fault.Invalid("meta.window", "must be [from, to], in that order")
	case m.Crop != nil && (len(m.Crop) != 4 || slices.Min(m.Crop) < 0 || min(m.Crop[2], m.Crop[3]) < 1):
		return fault.Invalid("meta.crop", "must be [left, top, width, height] in pixels")
	case m.Size != nil && (len(m.Size) == 0 || len(m.Size) > 2 || slices.Min(m.Size) < 1):
		return fault.Invalid("meta.size", "must be the longer side in pixels, or [width, height]")
	case m.Size != nil && slices.Max(m.Size) > MaxSide:
		return fault.Limit("meta.size", "a side may have at most %d pixels", MaxSide)
	case len(m.Sensors) > MaxColumns:
		return fault.Limit("meta.sensors", "a table may have at most %d sensors", MaxColumns)
	case !slices.Contains([]string{"", "day-first", "month-first"}, m.Dates):
		return fault.Invalid("meta.dates", "must be day-first or month-first")
	case !slices.Contains([]string{"", "point", "comma"}, m.Decimal):
		return fault.Invalid("meta.decimal", "must be point or comma")
	}
	return m.validateVideo()
}

// suits refuses keys that would have no effect on this kind of dataset.
func (m Meta) suits(kind Kind) error {
	var refusal error
	check := func(key string, given bool, kinds ...Kind) {
		if refusal == nil && given && !slices.Contains(kinds, kind) {
			refusal = fault.Invalid("meta."+key, "does not apply to a %s, which is what this file holds", kind)
		}
	}
	check("dt", m.DT != nil, KindVideo, KindTable)
	check("window", m.Window != nil, KindVideo, KindTable)
	check("crop", m.Crop != nil, KindVideo)
	check("corners", m.Corners != nil, KindVideo)
	check("mask", m.Mask != nil, KindVideo)
	check("channel", m.Channel != nil, KindVideo)
	check("size", m.Size != nil, KindVideo)
	check("sensors", m.Sensors != nil, KindTable)
	check("inputs", m.Inputs != nil, KindTable)
	check("columns", m.Columns != nil, KindTable)
	check("sheet", m.Sheet != "", KindTable)
	check("trust_times", m.TrustTimes, KindTable)
	check("dates", m.Dates != "", KindTable)
	check("decimal", m.Decimal != "", KindTable, KindVideo)
	check("missing", m.Missing != nil, KindTable, KindVideo)
	check("frames", m.Frames != "", KindTable, KindVideo)
	return refusal
}

// keeps reports whether a time lies in the window, allowing for its rounding.
func (m Meta) keeps(time float64) bool {
	return m.Window == nil || time >= m.Window[0]-rounding(time) && !m.past(time)
}

// past reports whether a time lies beyond the window's end.
func (m Meta) past(time float64) bool { return m.Window != nil && time > m.Window[1]+rounding(time) }

func rounding(time float64) float64 { return 1e-15 * math.Abs(time) }
