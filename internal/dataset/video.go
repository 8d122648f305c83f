package dataset

import (
	"math"
	"slices"
)

// Video is a set of clips whose frames have one size. Read gives a frame in the
// file's own units, and Frame gives it in 8 bits.
type Video struct {
	Width, Height int
	// Channels is 1 for grey and 3 for colour.
	Channels int
	// Binary is set when every byte of every frame is 0 or 255.
	Binary bool
	// Units is nil for a plain 8-bit camera, whose bytes are its units.
	Units *Units
	Clips []Clip
	// X holds the points of each clip's Initial and InitialRate, and Dim (1 or 2)
	// how many of their coordinates count. With no X, those are an equation's variables.
	X   [][2]float64
	Dim int
}

// Units relates a video's bytes to the file's own units.
type Units struct {
	// A byte b stands for Offset + Scale b.
	Offset, Scale float64
	// Low and High are the values at which the camera clips, or infinities.
	Low, High float32
}

// Clip is one unbroken recording.
type Clip struct {
	// Pixels is [frame][row, from the top][column][channel], in 8 bits.
	Pixels []uint8
	// Values holds the same pixels in the file's units, with NaN where one is missing. It is nil if Pixels lose nothing.
	Values []float32
	// Times increase strictly, and a dropped frame is a gap. Clips with equal times share the slice.
	Times []float64
	// Initial and InitialRate are the field and its time derivative at Video.X at the first frame, or nil.
	Initial, InitialRate []float64
}

// FrameSize is the number of values in a frame.
func (v *Video) FrameSize() int { return v.Width * v.Height * v.Channels }

// Frame returns one frame in 8 bits, without a copy. A missing pixel repeats the frame before.
func (v *Video) Frame(clip, index int) []uint8 {
	size := v.FrameSize()
	return v.Clips[clip].Pixels[index*size : (index+1)*size]
}

// Read writes one frame, as [row][column][channel] in the file's own units, to the
// first FrameSize elements of into. A pixel that is missing, masked or outside the picture is NaN.
func (v *Video) Read(clip, index int, into []float32) {
	into = into[:v.FrameSize()]
	if values := v.Clips[clip].Values; values != nil {
		copy(into, values[index*len(into):])
		return
	}
	offset, scale := v.Levels()
	for i, level := range v.Frame(clip, index) {
		into[i] = float32(offset + scale*float64(level))
	}
}

func (v *Video) units() Units {
	if v.Units == nil {
		return Units{Scale: 1, High: math.MaxUint8}
	}
	return *v.Units
}

// Limits returns the values at which the camera clips, or infinities. A pixel that Read gives at a limit is a bound.
func (v *Video) Limits() (low, high float32) { return v.units().Low, v.units().High }

// Levels returns what maps Frame's bytes to Read's units: offset + scale·byte.
func (v *Video) Levels() (offset, scale float64) { return v.units().Offset, v.units().Scale }

// WithLevels returns the video with bytes that stand for offset + scale·byte. A deep
// dataset's levels follow its own range, so whatever learned from the bytes of one
// must see another's at the same levels. A video of 8 bits is returned as it is.
func (v *Video) WithLevels(offset, scale float64) *Video {
	units := v.units()
	if v.Clips[0].Values == nil || units.Offset == offset && units.Scale == scale {
		return v
	}
	other := *v
	units.Offset, units.Scale = offset, scale
	other.Units, other.Clips = &units, slices.Clone(v.Clips)
	other.quantise()
	return &other
}

// quantise makes each clip's Pixels from its Values.
func (v *Video) quantise() {
	offset, scale := v.Levels()
	size := v.FrameSize()
	for c := range v.Clips {
		clip := &v.Clips[c]
		clip.Pixels = make([]uint8, len(clip.Values))
		for i, value := range clip.Values {
			if !missing(value) {
				clip.Pixels[i] = toByte((float64(value) - offset) / scale)
			} else if i >= size {
				clip.Pixels[i] = clip.Pixels[i-size]
			}
		}
	}
}

func toByte(level float64) uint8 {
	if level >= math.MaxUint8 {
		return math.MaxUint8
	}
	if level > 0 {
		return uint8(level + 0.5)
	}
	return 0
}

// missing reports whether a value is NaN or infinite.
func missing(value float32) bool { return !(value <= math.MaxFloat32 && value >= -math.MaxFloat32) }
