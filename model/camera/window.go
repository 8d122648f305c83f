package camera

import "slices"

// Window is the frames [From, To) of a clip.
type Window struct{ Clip, From, To int }

// Length is the number of its frames.
func (w Window) Length() int { return w.To - w.From }

// Whole has a window for each clip.
func (f *Footage) Whole() []Window {
	windows := make([]Window, len(f.Clips))
	for i, clip := range f.Clips {
		windows[i] = Window{Clip: i, To: len(clip.Times)}
	}
	return windows
}

// Cut is the Excerpt of a window.
func (f *Footage) Cut(w Window) *Footage {
	frames := make([]int, w.Length())
	for i := range frames {
		frames[i] = w.From + i
	}
	return f.Excerpt(w.Clip, frames)
}

// SampleWindows cuts the windows to at most length, and picks about so many frames from all over them.
// Any leading part of the list is spread over them too.
func SampleWindows(from []Window, length, frames int) []Window {
	var pieces []Window
	total := 0
	for _, w := range from {
		parts := (w.Length() + length - 1) / length
		for part := range parts {
			pieces = append(pieces, Window{w.Clip, w.From + part*w.Length()/parts, w.From + (part+1)*w.Length()/parts})
		}
		total += w.Length()
	}
	picked := Spread(len(pieces), (frames*len(pieces)+max(total-1, 0))/max(total, 1))
	const strands = 4
	var woven []Window
	for strand := range strands {
		for i := strand; i < len(picked); i += strands {
			woven = append(woven, pieces[picked[i]])
		}
	}
	return slices.Clip(woven)
}
