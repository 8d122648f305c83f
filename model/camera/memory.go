package camera

import "math"

// FromBytes is footage of 8-bit frames in memory, as [clip][frame][pixel]. It clips at 0 and 255.
func FromBytes(picture Picture, clips []Clip, frames [][][]uint8) *Footage {
	f := &Footage{Picture: picture, Frames: byteFrames(frames), Clips: clips, High: math.MaxUint8, Binary: true}
	for _, clip := range frames {
		for _, frame := range clip {
			for _, v := range frame {
				f.Binary = f.Binary && (v == 0 || v == math.MaxUint8)
			}
		}
	}
	return f
}

type byteFrames [][][]uint8

func (b byteFrames) Bytes(clip, frame int) []uint8  { return b[clip][frame] }
func (b byteFrames) Levels() (black, white float64) { return 0, math.MaxUint8 }

func (b byteFrames) Read(dst []float32, clip, frame int) {
	for i, v := range b[clip][frame] {
		dst[i] = float32(v)
	}
}

// FromFloats is footage of frames in any unit in memory, as [clip][frame][pixel]. It does not clip.
func FromFloats(picture Picture, clips []Clip, frames [][][]float32) *Footage {
	held := floatFrames{frames, math.Inf(1), math.Inf(-1)}
	for _, clip := range frames {
		for _, frame := range clip {
			for _, v := range frame {
				if !math.IsNaN(float64(v)) {
					held.black, held.white = min(held.black, float64(v)), max(held.white, float64(v))
				}
			}
		}
	}
	return &Footage{Picture: picture, Frames: held, Clips: clips, Low: math.Inf(-1), High: math.Inf(1)}
}

type floatFrames struct {
	frames       [][][]float32
	black, white float64
}

func (f floatFrames) Read(dst []float32, clip, frame int) { copy(dst, f.frames[clip][frame]) }
func (f floatFrames) Levels() (black, white float64)      { return f.black, f.white }

func (f floatFrames) Bytes(clip, frame int) []uint8 {
	bytes := make([]uint8, len(f.frames[clip][frame]))
	Quantise(bytes, f.frames[clip][frame], f.black, f.white)
	return bytes
}
