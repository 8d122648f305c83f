package camera

import "math"

// Moves reports whether the frames change by more than noise. A change that is real is shared
// with the next pixel along, the one below, or the next frame; the products of such pairs must add up to five standard errors.
func (f *Footage) Moves() bool {
	const frames, significant = 64, 5
	sample := f.Sample(frames)
	still, now, next := meanFrame(f, sample), make([]float32, f.Size()), make([]float32, f.Size())
	var sum, squares float64
	add := func(a, b float32) {
		if product := float64(a) * float64(b); !math.IsNaN(product) {
			sum, squares = sum+product, squares+product*product
		}
	}
	for _, at := range sample {
		followed := at.Frame+1 < len(f.Clips[at.Clip].Times)
		if f.Read(now, at.Clip, at.Frame); followed {
			f.Read(next, at.Clip, at.Frame+1)
		}
		for i, v := range now {
			for _, k := range [...]int{i + f.Channels, i + f.Width*f.Channels} {
				if k < len(now) {
					add(v-still[i], now[k]-still[k])
				}
			}
			if followed {
				add(v-still[i], next[i]-still[i])
			}
		}
	}
	return sum > significant*math.Sqrt(squares)
}
