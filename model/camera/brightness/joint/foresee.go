package joint

import "math"

// Foresight is what the fit of the Earlier half makes of the frames that follow it, for as long as most of what they show was already in the picture.
type Foresight struct {
	// Horizon counts those frames, and Ratio is its error over that of the better naive forecast: the last frame, or the mean.
	Horizon int
	Ratio   float64
	// Frames are the liveliest shot's, with the model's pixels. It was given the first Shown.
	Frames []Frame
	Shown  int
}

// Foresee takes the fit of the Earlier half.
func (f *Fit) Foresee(earlier *Fit) (sight Foresight) {
	var ours, repeated, averaged float64
	liveliest := f.liveliestShot()
	for n, s := range f.shots {
		middle, end := s.middle(), f.foreseeable(s)
		last, mean := s.Frames[middle-1], newChanges(s.Frames[s.Still:middle]).mean
		for i := middle; i < end; i++ {
			sight.Horizon = max(sight.Horizon, s.Frames[i].First+s.Frames[i].Count-s.Frames[middle].First)
			for pixel, value := range s.Frames[i].Pixels {
				if s.views[i].trust[pixel] > 0 && s.views[middle-1].trust[pixel] > 0 && !s.Frames[i].clipped(pixel) {
					ours += square(earlier.shots[n].views[i].miss[pixel])
					repeated, averaged = repeated+square(value-last.Pixels[pixel]), averaged+square(value-float32(mean[pixel]))
				}
			}
		}
		if s == liveliest {
			sight.Frames, sight.Shown = earlier.drawn(earlier.shots[n])[s.Still:end], middle-s.Still
		}
	}
	if sight.Ratio = math.Sqrt(ours / min(repeated, averaged)); min(repeated, averaged) == 0 {
		sight.Horizon, sight.Ratio = 0, 0
	}
	return sight
}

// foreseeable is the end of the later frames that the earlier ones can foretell.
func (f *Fit) foreseeable(s *shot) int {
	const crossing = 0.3
	pace, end := f.pace(), min(s.middle()+1, len(s.Frames))
	for end < len(s.Frames) && pace*(s.Frames[end].Time-s.Frames[s.middle()-1].Time) < crossing {
		end++
	}
	return end
}

// drawn returns a shot's frames with the model's pixels. One that was not filmed is missing.
func (f *Fit) drawn(s *shot) []Frame {
	frames := make([]Frame, len(s.Frames))
	for i, frame := range s.Frames {
		frames[i] = frame
		frames[i].Pixels = make([]float32, len(frame.Pixels))
		for pixel, value := range frame.Pixels {
			frames[i].Pixels[pixel] = value - s.views[i].miss[pixel]
		}
	}
	return frames
}

func square(v float32) float64 { return float64(v) * float64(v) }
