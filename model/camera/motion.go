package camera

import "math"

// Moves reports whether the frames change by more than noise. A change that is real is shared
// with the next pixel along, the one below, or the next frame; the products of such pairs must add up to five standard errors.
// Those in the picture are also tried alone, as a swing of under four frames a period takes from the sum.
func (f *Footage) Moves() bool {
	const frames, significant = 64, 5
	sample := f.Sample(frames)
	still, now, next := meanFrame(f, sample), make([]float32, f.Size()), make([]float32, f.Size())
	var inPicture, inTime products
	for _, at := range sample {
		followed := at.Frame+1 < len(f.Clips[at.Clip].Times)
		if f.Read(now, at.Clip, at.Frame); followed {
			f.Read(next, at.Clip, at.Frame+1)
		}
		for i, v := range now {
			for _, k := range [...]int{i + f.Channels, i + f.Width*f.Channels} {
				if k < len(now) {
					inPicture.add(v-still[i], now[k]-still[k])
				}
			}
			if followed {
				inTime.add(v-still[i], next[i]-still[i])
			}
		}
	}
	return inPicture.sum > significant*math.Sqrt(inPicture.squares) || inPicture.sum+inTime.sum > significant*math.Sqrt(inPicture.squares+inTime.squares)
}

// products sums those of pairs of changes, and their squares.
type products struct{ sum, squares float64 }

func (p *products) add(a, b float32) {
	if product := float64(a) * float64(b); !math.IsNaN(product) {
		p.sum, p.squares = p.sum+product, p.squares+product*product
	}
}
