package camera

import (
	"context"
	"image"
	"math"
	"slices"
)

// Score says how well a camera renders frames from its own readings of them.
type Score struct {
	// Misfit is the root-mean-square error to expect in a pixel that the camera had not seen, in the footage's units.
	// It is the generalised cross-validation estimate, so each site and condition that a frame is given costs its due.
	Misfit float64
	// Unexplained is the share of what changes from frame to frame that the rendering misses. It counts only what
	// neighbouring pixels have in common, so it is near 0 for the right camera however noisy the pixels are.
	Unexplained float64
}

// Judge scores a camera on a sample of the frames. It leaves out the regions that the camera sets aside.
func Judge(ctx context.Context, c Camera, footage *Footage) (Score, error) {
	const judged = 24
	sample := footage.Sample(judged)
	still, filmed, drawn := meanFrame(footage, sample), make([]float32, footage.Size()), make([]float32, footage.Size())
	var miss, change spatial
	var freedom float64
	for len(sample) > 0 {
		clip, frames := sample[0].Clip, []int(nil)
		for len(sample) > 0 && sample[0].Clip == clip {
			frames, sample = append(frames, sample[0].Frame), sample[1:]
		}
		reading, err := c.Read(ctx, footage.Excerpt(clip, frames), 0)
		if err != nil {
			return Score{}, err
		}
		for i, frame := range frames {
			if err := c.Render(ctx, drawn, reading.Values.Row(i), reading.ConditionsAt(i)); err != nil {
				return Score{}, err
			}
			footage.Read(filmed, clip, frame)
			footage.Clamp(drawn)
			reading.blank(filmed, footage.Picture, i)
			if seen := miss.add(filmed, drawn, footage.Picture); seen > 0 {
				freedom += min(float64(reading.Values.Cols+reading.Conditions.Cols), seen)
			}
			change.add(filmed, still, footage.Picture)
		}
	}
	if miss.count == 0 {
		return Score{math.Inf(1), 1}, nil
	}
	// A camera with a site for every pixel leaves nothing over to be judged by, and nothing unexplained either.
	score := Score{Misfit: math.Sqrt(miss.squares/miss.count) / max(1-freedom/miss.count, 1/miss.count), Unexplained: 1}
	if change.shared > 0 {
		score.Unexplained = max(miss.shared/change.shared, 0)
	}
	return score, nil
}

// blank marks the pixels of a frame that were set aside as missing.
func (r *Reading) blank(pixels []float32, p Picture, frame int) {
	whole := image.Rect(0, 0, p.Width, p.Height)
	for _, aside := range r.SetAside {
		region := aside.Region.Intersect(whole)
		if aside.Region.Empty() {
			region = whole
		}
		for y := region.Min.Y; y < region.Max.Y && aside.From <= frame && frame < aside.To; y++ {
			for i := (y*p.Width + region.Min.X) * p.Channels; i < (y*p.Width+region.Max.X)*p.Channels; i++ {
				pixels[i] = float32(math.NaN())
			}
		}
	}
}

// spatial sums the squares of some differences between frames, and their products with those in the next pixel along.
type spatial struct{ squares, shared, count float64 }

// add returns the number of pixels that were in both frames.
func (s *spatial) add(a, b []float32, p Picture) (seen float64) {
	for i := range a {
		d := float64(a[i] - b[i])
		if math.IsNaN(d) {
			continue
		}
		s.squares, seen = s.squares+d*d, seen+1
		if next := i + p.Channels; next < len(a) && !math.IsNaN(float64(a[next]-b[next])) {
			s.shared += d * float64(a[next]-b[next])
		}
	}
	s.count += seen
	return seen
}

func meanFrame(footage *Footage, sample []Index) []float32 {
	mean, pixels := make([]float32, footage.Size()), make([]float32, footage.Size())
	counts := slices.Clone(mean)
	for _, at := range sample {
		footage.Read(pixels, at.Clip, at.Frame)
		for i, v := range pixels {
			if !math.IsNaN(float64(v)) {
				mean[i], counts[i] = mean[i]+v, counts[i]+1
			}
		}
	}
	for i := range mean {
		mean[i] /= counts[i]
	}
	return mean
}
