package still

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Quantum is the step between grey levels, were the footage held at 8 bits.
func Quantum(footage *camera.Footage) float64 {
	black, white := footage.Levels()
	return max(white-black, math.SmallestNonzeroFloat32*1e20) / math.MaxUint8
}

// newStage steadies some frames against one of them, and then against their median. It reads them into the sample's memory.
func newStage(footage *camera.Footage, sample Sample, picked []camera.Index) *Stage {
	// Compression and drawing programs leave still parts with no noise at all, and the edges of moving ones with some.
	least := Quantum(footage) / 2
	few := pick(picked, camera.Spread(len(picked), fewestSampled))
	cores.Do(len(few), func(k int) { footage.Read(sample[k].Pix, few[k].Clip, few[k].Frame) })
	fixed := Stage{Still: sample[:len(few)].ordinary().Clone(), Scatter: NewImage(footage.Picture), Low: float32(footage.Low), High: float32(footage.High)}
	for i := range fixed.Scatter.Pix {
		fixed.Scatter.Pix[i] = float32(least)
	}
	s, shaken := &fixed, fixed
	shaken.Shakes = true
	fixed.improve(footage, sample, few, least)
	if shift := shaken.improve(footage, sample, few, least); shaken.calms(&fixed, shift) {
		s = &shaken
	}
	s.improve(footage, sample, picked, least)
	s.prepare()
	return s
}

// improve steadies some frames, and takes the still picture from them. It returns their root-mean-square shift.
func (s *Stage) improve(footage *camera.Footage, sample Sample, picked []camera.Index, leastNoise float64) (shift float64) {
	s.prepare()
	sample = sample[:len(picked)]
	conditions := make([][]float64, len(picked))
	cores.Do(len(sample), func(k int) {
		conditions[k] = make([]float64, s.Conditions())
		footage.Read(sample[k].Pix, picked[k].Clip, picked[k].Frame)
		s.measure(sample[k], conditions[k])
	})
	centre(conditions)
	cores.Do(len(sample), func(k int) { s.undo(sample[k], conditions[k]) })
	s.settle(sample, leastNoise)
	for _, row := range conditions {
		shift += (row[shiftX]*row[shiftX] + row[shiftY]*row[shiftY]) / float64(len(sample))
	}
	return math.Sqrt(shift)
}

// ordinary is the frame of median brightness.
func (s Sample) ordinary() Image {
	sums := make([]float64, len(s))
	for k, frame := range s {
		for _, v := range frame.Pix {
			if !Missing(v) {
				sums[k] += float64(v)
			}
		}
	}
	return s[max(slices.Index(sums, Median(slices.Clone(sums))), 0)]
}

// centre makes the median shift zero, so that the domain lies where it does in the usual frame.
func centre(conditions [][]float64) {
	for _, axis := range []int{shiftX, shiftY} {
		shifts := make([]float64, len(conditions))
		for k, row := range conditions {
			shifts[k] = row[axis]
		}
		usual := Median(shifts)
		for _, row := range conditions {
			row[axis] -= usual
		}
	}
}

// settle takes the still picture and the noise from steadied frames.
func (s *Stage) settle(sample Sample, least float64) {
	s.Still = sample.Median(nil)
	noise := NewImage(s.Still.Picture)
	s.Scatter = sample.Reduce(nil, func(i int, history []float32) float32 {
		for k, v := range history {
			history[k] = max(v-s.Still.Pix[i], s.Still.Pix[i]-v)
		}
		scatter := Quantile(history, mostShare) / mostReach
		// A value that is covered half of the time shows its noise only in the frames nearest its median.
		nearest := max(Quantile(history, nearShare), float32(least)) / nearReach
		if noise.Pix[i] = min(scatter, 2*nearest); s.clipped(s.Still.Pix[i]) {
			noise.Pix[i] = nan
		}
		return scatter
	})
	// At least a third of the picture is taken to be still.
	s.Noise = least
	if typical := float64(Quantile(slices.DeleteFunc(noise.Pix, Missing), 1.0/3)); typical > least && !s.mostlyClipped() {
		s.Noise = typical
	}
	for i, v := range s.Scatter.Pix {
		if !(v > float32(s.Noise)) {
			s.Scatter.Pix[i] = float32(s.Noise)
		}
	}
}

func (s *Stage) mostlyClipped() bool { return len(s.levels[0].marks) == 0 }

// calms tells a camera that shakes from a thing that moves before a plain wall, which a shift follows too. A shake
// is slight, and taking it out brings edges to rest in all four margins of the picture.
func (s *Stage) calms(fixed *Stage, shift float64) bool {
	m := s.Still
	if shift > 2+float64(max(m.Width, m.Height))/32 {
		return false
	}
	var calmed [4]int
	for i, scatter := range s.Scatter.Pix {
		// The shift would have moved this value by twice what is left, and did. Beyond two pixels, noise would pass for a slope.
		if fixed.Scatter.Pix[i] < 2*scatter || math.Hypot(m.Slope(i))*min(shift, 2) < float64(2*scatter) {
			continue
		}
		x, y := i/m.Channels%m.Width, i/m.Channels/m.Width
		for side, within := range [...]bool{4*x < m.Width, 4*x >= 3*m.Width, 4*y < m.Height, 4*y >= 3*m.Height} {
			if within {
				calmed[side]++
			}
		}
	}
	// Each margin must have an edge a quarter as long as the picture's shorter side.
	return 4*slices.Min(calmed[:]) > min(m.Width, m.Height)*m.Channels
}
