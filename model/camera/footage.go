package camera

import (
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// Picture is the size of a frame. Its pixels are laid out as [row, from the top][column][channel].
type Picture struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Channels is 1 for grey and 3 for colour.
	Channels int `json:"channels"`
}

// Size is the number of values in a frame.
func (p Picture) Size() int { return p.Width * p.Height * p.Channels }

func (p Picture) String() string {
	if p.Channels == 1 {
		return fmt.Sprintf("%d×%d grey", p.Width, p.Height)
	}
	return fmt.Sprintf("%d×%d colour", p.Width, p.Height)
}

// Check refuses frames of another size than a model's.
func (p Picture) Check(given Picture) error {
	if given != p {
		return fault.Invalid("", "the frames are %v, and the model was trained on %v; upload them with the same crop and size", given, p)
	}
	return nil
}

// Place is the point of a mesh that the picture shows at these fractions of its width, from the left,
// and of its height, from the top. The picture spans the mesh's bounding box, with y upwards.
func Place(mesh *fem.Mesh, across, down float64) fem.Point {
	low, high := mesh.Bounds()
	return fem.Point{low[0] + across*(high[0]-low[0]), high[1] - down*(high[1]-low[1])}
}

// Footage is a set of clips from one camera.
type Footage struct {
	Picture
	Frames
	Clips []Clip
	// Low and High are where the camera clips: a pixel at either is a bound, not a value. They are infinite where there is none.
	Low, High float64
	// Binary is set when every pixel is black or white.
	Binary bool
	// Points are where each clip's Initial and InitialRate were measured, and Dim (1 or 2) how
	// many of their coordinates count. With no Points, those are an equation's variables.
	Points []fem.Point
	Dim    int
}

// Clip is one unbroken recording.
type Clip struct {
	// Times has one for each frame. They increase strictly, and a dropped frame is a gap.
	Times []float64
	// Initial and InitialRate are the field and its time derivative at the first frame, or nil.
	Initial, InitialRate []float64
}

// Frames gives the pixels of some footage on demand. It is safe for concurrent use.
type Frames interface {
	// Read fills dst with a frame in its own units. A missing pixel is NaN.
	Read(dst []float32, clip, frame int)
	// Bytes returns a frame at 8 bits, without a copy if it is held so. It must not be changed.
	Bytes(clip, frame int) []uint8
	// Levels are the values, in the frames' own units, that the bytes 0 and 255 stand for.
	Levels() (black, white float64)
}

// Step is the median time between frames, or 1 if no clip has two.
func (f *Footage) Step() float64 {
	const enough = 64
	var clocks [][]float64
	for _, clip := range Spread(len(f.Clips), enough) {
		clocks = append(clocks, f.Clips[clip].Times)
	}
	return stats.UsualGap(stats.Gaps(clocks...))
}

// Count is the number of frames in all clips.
func (f *Footage) Count() (frames int) {
	for _, clip := range f.Clips {
		frames += len(clip.Times)
	}
	return frames
}

// Clamp clips a frame as the camera does.
func (f *Footage) Clamp(frame []float32) {
	for i, v := range frame {
		frame[i] = min(max(v, float32(f.Low)), float32(f.High))
	}
}

// Index names one frame.
type Index struct{ Clip, Frame int }

// Sample picks up to count frames evenly from all the clips, in order.
func (f *Footage) Sample(count int) (picked []Index) {
	clip, first := 0, 0
	for _, frame := range Spread(f.Count(), count) {
		for frame >= first+len(f.Clips[clip].Times) {
			clip, first = clip+1, first+len(f.Clips[clip].Times)
		}
		picked = append(picked, Index{clip, frame - first})
	}
	return picked
}

// Excerpt is footage of one clip, made of some frames of a clip of this. They must be in order. It shares their pixels.
func (f *Footage) Excerpt(clip int, frames []int) *Footage {
	part, times := *f, make([]float64, len(frames))
	for i, frame := range frames {
		times[i] = f.Clips[clip].Times[frame]
	}
	part.Frames, part.Clips = excerpt{f.Frames, clip, frames}, []Clip{{Times: times}}
	if len(frames) > 0 && frames[0] == 0 {
		part.Clips[0].Initial, part.Clips[0].InitialRate = f.Clips[clip].Initial, f.Clips[clip].InitialRate
	}
	return &part
}

type excerpt struct {
	Frames
	clip   int
	frames []int
}

func (e excerpt) Read(dst []float32, _, frame int) { e.Frames.Read(dst, e.clip, e.frames[frame]) }
func (e excerpt) Bytes(_, frame int) []uint8       { return e.Frames.Bytes(e.clip, e.frames[frame]) }

// Spread picks up to count of the numbers below total, evenly.
func Spread(total, count int) []int {
	picked := make([]int, min(total, count))
	for i := range picked {
		picked[i] = i * total / len(picked)
	}
	return picked
}

// Quantise writes a frame at 8 bits, where 0 and 255 stand for black and white. A missing pixel becomes 0.
func Quantise(dst []uint8, frame []float32, black, white float64) {
	gain, level := float32(255/(white-black)), float32(black)
	for i, v := range frame {
		if v = (v-level)*gain + 0.5; v > 0 {
			dst[i] = uint8(min(v, math.MaxUint8))
		} else {
			dst[i] = 0
		}
	}
}
