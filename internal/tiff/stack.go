package tiff

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// stack is what the first page's description says of all the pages.
type stack struct {
	// channelsApart is set when all frames of one channel come before the next channel's.
	channelsApart bool
	// contiguous is set when only the first page is listed, and the others' pixels follow its own.
	contiguous bool
	// imageJ keeps measurements in the samples, and only uses colour tables to show them.
	imageJ bool
	// A sample s stands for offset + scale s, if scale is not 0.
	offset, scale float64
}

// axes counts the pages along each of a stack's axes.
type axes struct{ channels, slices, frames int }

var secondsIn = map[string]float64{
	"": 1, "s": 1, "sec": 1, "second": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "ns": 1e-9, "nsec": 1e-9,
	"us": 1e-6, "usec": 1e-6, "µs": 1e-6, `\u00b5s`: 1e-6, "m": 60, "min": 60, "minute": 60, "minutes": 60, "h": 3600, "hr": 3600, "hour": 3600, "hours": 3600,
}

func (f *File) describe(first *directory) error {
	raw, _ := first.value(tagDescription)
	text, pages := strings.TrimRight(string(raw), "\x00"), len(f.directories)
	var a axes
	switch {
	case strings.HasPrefix(text, "ImageJ="), strings.HasPrefix(text, "SCIFIO="):
		var images int
		if a, images = f.readImageJ(text); images > pages && pages > 1 {
			return fmt.Errorf("%w: it has %d of its %d pages", errCut, pages, images)
		}
		f.contiguous, pages = images > pages, max(pages, images)
	case strings.Contains(text, "<OME"):
		a = f.readOME(text, first.one(tagSamples, 1))
	case strings.HasPrefix(text, `{"shape"`):
		a = readShape(text, pages)
	}
	f.Channels = max(a.channels, 1)
	f.Frames = pages / f.Channels
	switch {
	case a.slices > 1 && a.frames > 1:
		return fmt.Errorf("it has %d depths at each of %d times: save one depth, or a projection", a.slices, a.frames)
	case pages > MaxPages:
		return fmt.Errorf("it has over %d pages", MaxPages)
	case pages%f.Channels != 0 || f.Channels > 1 && f.channelsApart && f.Frames != max(a.slices, a.frames):
		return fmt.Errorf("its %d pages are not the whole of its %d channels: save the stack as one file", pages, f.Channels)
	case f.contiguous && float64(pages)*float64(first.one(tagWidth, 1))*float64(first.one(tagHeight, 1)) > float64(f.in.Size()):
		return fmt.Errorf("%w: it has no room for its %d pages", errCut, pages)
	case f.contiguous && first.one(tagCompression, uncompressed) != uncompressed:
		return errors.New("it lists only the first of its compressed pages")
	}
	if seconds, known := secondsIn[strings.ToLower(f.Unit)]; known {
		f.Interval, f.Unit = f.Interval*seconds, ""
	}
	if !(f.Interval > 1e-100 && f.Interval < 1e100) {
		f.Interval = 0
	}
	return first.err
}

func (f *File) readImageJ(text string) (a axes, images int) {
	said := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		said[key] = value
	}
	number := func(key string) float64 {
		v, _ := strconv.ParseFloat(said[key], 64) // 0 stands for unsaid
		return v
	}
	count := func(key string) int {
		n, _ := strconv.Atoi(said[key])
		return n
	}
	f.imageJ, f.Interval, f.Unit = true, number("finterval"), said["tunit"]
	if straightLine := said["cf"] == "0"; straightLine {
		f.offset, f.scale = number("c0"), number("c1")
	}
	return axes{count("channels"), count("slices"), count("frames")}, count("images")
}

// readOME reads the first Pixels element, so the rest of the text may be cut off.
func (f *File) readOME(text string, samples int) axes {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return axes{}
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "Pixels" {
			continue
		}
		var pixels struct {
			SizeC, SizeZ, SizeT               int     `xml:",attr"`
			DimensionOrder, TimeIncrementUnit string  `xml:",attr"`
			TimeIncrement                     float64 `xml:",attr"`
		}
		_ = decoder.DecodeElement(&pixels, &start) // attributes are read before any content
		along := "T"
		if pixels.SizeZ > 1 {
			along = "Z"
		}
		f.channelsApart = strings.Index(pixels.DimensionOrder, "C") > strings.Index(pixels.DimensionOrder, along)
		f.Interval, f.Unit = pixels.TimeIncrement, pixels.TimeIncrementUnit
		return axes{pixels.SizeC / max(samples, 1), pixels.SizeZ, pixels.SizeT}
	}
}

// readShape reads the shape of the array that Python's tifffile saved. Pages that do not run along its first axis alone are channels.
func readShape(text string, pages int) axes {
	var said struct {
		Shape []int `json:"shape"`
	}
	_ = json.Unmarshal([]byte(text), &said) // without a shape, each page is a frame
	shape := slices.DeleteFunc(said.Shape, func(side int) bool { return side <= 1 })
	if len(shape) >= 4 && shape[0]*shape[1] == pages {
		return axes{channels: shape[1], frames: shape[0]}
	}
	return axes{}
}

// Page describes the page of one channel of one frame, without reading its pixels.
func (f *File) Page(frame, channel int) (*Page, error) {
	index := frame*f.Channels + channel
	if f.channelsApart {
		index = channel*f.Frames + frame
	}
	listed := index
	if f.contiguous {
		listed = 0
	}
	d, _, err := f.directory(f.directories[listed])
	if err != nil {
		return nil, err
	}
	p, err := newPage(&d)
	if err == nil {
		p.shift = int64(index-listed) * int64(p.Height) * int64(p.rowBytes(p.Width, p.samples))
	}
	return p, cmp.Or(d.err, err)
}
