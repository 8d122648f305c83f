package still

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Survey is a first look at some footage.
type Survey struct {
	Stage *Stage
	// Travel is how far each pixel's value goes up and down in all, beyond its noise. The first time up and down
	// hardly counts, so that a faint thing that comes back again and again outweighs a bold one that passes once.
	Travel Image
	// Sample is steadied, and favours the frames in which something moves. Conditions are those of its frames.
	Sample     Sample
	Conditions [][]float64
	// Release frees the Sample's share of the memory budget.
	Release func()
}

// The sizes of a Survey bound its time and memory, however long the footage is.
const (
	fewestSampled, mostSampled = 24, 128
	sampledValues              = 24 << 20
	mostVisited                = 1024
	// working is how many more images a calibration holds at once, besides three for each core.
	working = 24
)

// NewSurvey takes the look.
func NewSurvey(ctx context.Context, footage *camera.Footage) (*Survey, error) {
	sample := make(Sample, min(footage.Count(), max(min(sampledValues/footage.Size(), mostSampled), fewestSampled)))
	release, err := memory.Reserve(ctx, "a sample of the frames", float64(4*footage.Size()*(len(sample)+working+3*cores.Count())))
	if err != nil {
		return nil, err
	}
	for k := range sample {
		sample[k] = NewImage(footage.Picture)
	}
	all := footage.Sample(footage.Count())
	stage := newStage(footage, sample, pick(all, Scattered(len(all), len(sample))))
	s := &Survey{Stage: stage, Sample: sample, Conditions: make([][]float64, len(sample)), Release: release}
	visited := pick(all, Scattered(len(all), mostVisited))
	activity, err := s.visit(ctx, footage, visited)
	if err != nil {
		release()
		return nil, err
	}
	s.load(footage, pick(visited, favour(activity, len(sample))))
	return s, nil
}

func pick(from []camera.Index, which []int) (picked []camera.Index) {
	for _, i := range which {
		picked = append(picked, from[i])
	}
	return picked
}

// load puts some frames into the Sample, from its start.
func (s *Survey) load(footage *camera.Footage, frames []camera.Index) {
	s.Sample, s.Conditions = s.Sample[:len(frames)], s.Conditions[:len(frames)]
	cores.Do(len(frames), func(k int) {
		s.Conditions[k] = make([]float64, s.Stage.Conditions())
		footage.Read(s.Sample[k].Pix, frames[k].Clip, frames[k].Frame)
		s.Stage.Steady(s.Sample[k], s.Conditions[k])
	})
}

// visit sums up Travel, and returns each frame's part in it. A follower trails each value on a slack
// lead, so noise does not move it, and a slow change moves it as far as a quick one.
func (s *Survey) visit(ctx context.Context, footage *camera.Footage, frames []camera.Index) ([]float64, error) {
	slack := float32(4 * s.Stage.Noise)
	follower, batch := s.Stage.Still.Clone(), len(s.Sample)
	lowest, highest, total := follower.Clone(), follower.Clone(), NewImage(footage.Picture)
	var activity []float64
	for part := range slices.Chunk(frames, batch) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.load(footage, part)
		byRow := make([]float32, footage.Height*len(part))
		cores.Do(footage.Height, func(y int) {
			behind, low, high, travel := follower.Row(y), lowest.Row(y), highest.Row(y), total.Row(y)
			for k, frame := range s.Sample {
				// A pull counts only as far as the next pixel shares it, which leaves out specks.
				var before Colour
				var last [3]int
				for i, v := range frame.Row(y) {
					if gap := v - behind[i]; gap > slack || gap < -slack {
						pull, c := gap-min(max(gap, -slack), slack), i%footage.Channels
						if last[c] == i-footage.Channels && pull*before[c] > 0 {
							shared := min(max(pull, -pull), max(before[c], -before[c]))
							travel[i] += shared
							byRow[k*footage.Height+y] += shared / slack
						}
						behind[i], before[c], last[c] = behind[i]+pull, pull, i
						low[i], high[i] = min(low[i], behind[i]), max(high[i], behind[i])
					}
				}
			}
		})
		for rows := range slices.Chunk(byRow, footage.Height) {
			sum := 0.0
			for _, v := range rows {
				sum += float64(v)
			}
			activity = append(activity, sum)
		}
	}
	const hardly = 0.05
	s.Travel = NewMap(footage.Picture)
	for i, v := range total.Pix {
		s.Travel.Pix[i/footage.Channels] += max(v-2*(highest.Pix[i]-lowest.Pix[i]), hardly*v)
	}
	s.Sample, s.Conditions = s.Sample[:batch], s.Conditions[:batch]
	return activity, nil
}

// favour picks up to count frames, with odds that rise slowly with their activity: a large hand counts little more than a small bob.
func favour(activity []float64, count int) (picked []int) {
	// A few of the quiet frames are wanted too, and all of them if there are no others.
	const quiet = 0.1
	sums, total := make([]float64, len(activity)), 0.0
	for i, v := range activity {
		total += quiet + math.Log1p(v)
		sums[i] = total
	}
	const fine = 1 << 20
	for _, at := range Scattered(fine, count) {
		i, _ := slices.BinarySearch(sums, total*float64(at)/fine)
		picked = append(picked, i)
	}
	return slices.Compact(picked)
}
