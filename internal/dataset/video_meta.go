package dataset

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Channel is a channel's number, from 0. In JSON it may also be red, green or blue.
type Channel int

// UnmarshalJSON takes a number or a colour.
func (c *Channel) UnmarshalJSON(text []byte) error {
	name := string(text)
	_ = json.Unmarshal(text, &name) // a number stays as it is written
	number, err := strconv.Atoi(name)
	if err != nil {
		number = slices.Index([]string{"red", "green", "blue"}, strings.ToLower(name))
	}
	if number < 0 {
		return fault.Invalid("channel", "must be red, green, blue or a channel's number from 0")
	}
	*c = Channel(number)
	return nil
}

// validateVideo checks the keys that only a video has.
func (m Meta) validateVideo() error {
	vertices := 0
	for i, polygon := range m.Mask {
		if vertices += len(polygon); vertices > MaxMaskPoints {
			return fault.Limit("meta.mask", "may have at most %d points", MaxMaskPoints)
		}
		if len(polygon) < 3 || !arePoints(polygon) {
			return fault.Invalid("meta.mask", "polygon %d must be a list of three or more [x, y] in pixels", i)
		}
	}
	switch {
	case !slices.Contains([]string{"", framesAreRows, framesAreColumns}, m.Frames):
		return fault.Invalid("meta.frames", "must be rows or columns")
	case m.Corners == nil:
	case m.Crop != nil:
		return fault.Invalid("meta.corners", "choose the part of the picture as crop does: give one of them")
	case len(m.Corners) != 4 || !arePoints(m.Corners):
		return fault.Invalid("meta.corners", "must be four [x, y] in pixels: the domain's top-left, top-right, bottom-right and bottom-left")
	case !quad(asPoints(m.Corners)).isConvex():
		return fault.Invalid("meta.corners", "must go round the domain in order (top-left, top-right, bottom-right, bottom-left), but these sides cross, bend inwards or lie on a line")
	}
	return nil
}

func arePoints(list [][]float64) bool {
	return !slices.ContainsFunc(list, func(p []float64) bool {
		return len(p) != 2 || !(math.Abs(p[0]) <= MaxSourcePixels && math.Abs(p[1]) <= MaxSourcePixels)
	})
}

func asPoints(list [][]float64) []point {
	points := make([]point, len(list))
	for i, p := range list {
		points[i] = point{p[0], p[1]}
	}
	return points
}
