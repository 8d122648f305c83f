package dataset

import (
	"io"
	"slices"
)

// video transfers the units, the points, and then each clip's times, first state and
// frames. Deep frames are stored as float32 alone, as their bytes follow from the units.
func (c *codec) video(v *Video, frames int) {
	bytesEach, clips := c.videoStart(v)
	deep := bytesEach > 1
	if c.openings > 0 {
		clips = min(clips, c.openings)
		frames = clips
	}
	var room frameStore
	if c.loading() {
		v.Clips, room = make([]Clip, clips), newFrameStore(frames*v.FrameSize(), deep)
	}
	var previous []float64
	for i := range v.Clips {
		clip := &v.Clips[i]
		previous = c.clipStart(clip, previous)
		kept := len(previous)
		if c.openings > 0 {
			kept = min(kept, 1)
		}
		if c.loading() {
			clip.Times = previous[:kept]
			room = room.deal(clip, kept*v.FrameSize())
		}
		skipped := int64(len(previous)-kept) * int64(v.FrameSize()*bytesEach)
		if deep {
			c.singles(clip.Values)
		} else {
			c.bytes(clip.Pixels)
		}
		if skipped > 0 && i+1 < clips && c.err == nil {
			_, c.err = io.CopyN(io.Discard, c.in, skipped)
		}
	}
	if deep && c.loading() && c.err == nil {
		v.quantise()
	}
}

// videoStart transfers what comes before the clips, and returns the bytes of a stored pixel and the number of clips.
func (c *codec) videoStart(v *Video) (bytesEach, clips int) {
	if bytesEach = 1; c.version > 1 {
		bytesEach = c.units(v)
	}
	c.points(&v.X)
	return bytesEach, c.count(len(v.Clips))
}

// clipStart transfers what comes before a clip's frames, and returns its times. An empty list stands for those of the clip before.
func (c *codec) clipStart(clip *Clip, previous []float64) []float64 {
	times := clip.Times
	if slices.Equal(times, previous) {
		times = nil
	}
	c.floats(sized(c, &times))
	c.floats(sized(c, &clip.Initial))
	c.floats(sized(c, &clip.InitialRate))
	if times == nil {
		return previous
	}
	return times
}

// units transfers a video's units, and the bytes of a stored pixel, which it returns.
func (c *codec) units(v *Video) int {
	units, bytesEach := v.units(), 1
	if !c.loading() && v.Clips[0].Values != nil {
		bytesEach = 4
	}
	numbers := []float64{units.Offset, units.Scale, float64(units.Low), float64(units.High)}
	c.floats(numbers)
	if stored := (Units{numbers[0], numbers[1], float32(numbers[2]), float32(numbers[3])}); stored != units && c.loading() {
		v.Units = &stored
	}
	return c.count(bytesEach)
}

// frameStore holds the frames of all clips, as bytes or else as values. One allocation wastes nothing on rounding.
type frameStore struct {
	pixels []uint8
	values []float32
}

func newFrameStore(length int, deep bool) frameStore {
	if deep {
		return frameStore{values: make([]float32, length)}
	}
	return frameStore{pixels: make([]uint8, length)}
}

// deal gives a clip the start of the store, and returns the rest.
func (s frameStore) deal(clip *Clip, length int) frameStore {
	length = min(length, len(s.pixels)+len(s.values))
	if s.values != nil {
		clip.Values = s.values[:length:length]
		return frameStore{values: s.values[length:]}
	}
	clip.Pixels = s.pixels[:length:length]
	return frameStore{pixels: s.pixels[length:]}
}
