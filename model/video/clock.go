package video

import (
	"math"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// maxFilledRows bounds the rows that filling gaps may add.
const maxFilledRows = 1_000_000

// onOneClock moves every clip to start when the first does, and returns the times of a forecast's
// observed rows: those at which any clip has a frame and, with fillGaps, those at which all lack one.
func onOneClock(video *camera.Footage, fillGaps bool) (*camera.Footage, []float64, error) {
	moved, step := *video, video.Step()
	moved.Clips = slices.Clone(video.Clips)
	tolerance, longest := 1e-6*step, 0
	var times []float64
	for i := range moved.Clips {
		c := &moved.Clips[i]
		if i > 0 && slices.Equal(c.Times, video.Clips[i-1].Times) {
			c.Times = moved.Clips[i-1].Times
			continue
		}
		shift := video.Clips[0].Times[0] - c.Times[0]
		c.Times, longest = slices.Clone(c.Times), max(longest, len(c.Times))
		known := len(times)
		for k := range c.Times {
			c.Times[k] += shift
			if row := sort.SearchFloat64s(times[:known], c.Times[k]-tolerance); row < known && times[row] < c.Times[k]+tolerance {
				c.Times[k] = times[row]
			} else {
				times = append(times, c.Times[k])
			}
		}
		slices.Sort(times)
		if len(times) > 4*longest+64 {
			return nil, nil, fault.Invalid("dataset", "the clips' frames fall at different times, and a forecast has one list of times; upload them one by one")
		}
	}
	if !fillGaps {
		return &moved, times, nil
	}
	if (times[len(times)-1]-times[0])/step > float64(len(times)+maxFilledRows) {
		return nil, nil, fault.Limit("fill_gaps", "would add more than %d rows", maxFilledRows)
	}
	for i, filmed := 1, len(times); i < filmed; i++ {
		for k, parts := 1, int(math.Round((times[i]-times[i-1])/step)); k < parts; k++ {
			times = append(times, times[i-1]+(times[i]-times[i-1])*float64(k)/float64(parts))
		}
	}
	slices.Sort(times)
	return &moved, times, nil
}

// withSteps appends the times ahead. With none seen, they follow a first row at zero.
func withSteps(seen []float64, steps int, step float64) []float64 {
	times := slices.Clone(seen)
	if len(times) == 0 {
		times = []float64{0}
	}
	last := times[len(times)-1]
	for i := range steps {
		times = append(times, last+float64(i+1)*step)
	}
	return times
}
