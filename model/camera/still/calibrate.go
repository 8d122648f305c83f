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

// newStage steadies some frames against one of them, and then against their median. It uses the sample's memory.
func newStage(footage *camera.Footage, sample Sample, picked []camera.Index) *Stage {
	// Compression and drawing programs leave still parts with no noise at all, and the edges of moving ones with some.
	least := Quantum(footage) / 2
	s := &Stage{Low: float32(footage.Low), High: float32(footage.High), Shakes: true, Scatter: NewImage(footage.Picture)}
	for i := range s.Scatter.Pix {
		s.Scatter.Pix[i] = float32(least)
	}
	read := func(k int) { footage.Read(sample[k].Pix, picked[k].Clip, picked[k].Frame) }
	cores.Do(len(sample), read)
	s.Still = sample.ordinary().Clone()
	s.prepare()
	s.Shakes = s.shaken(sample.Few(24))
	for range 2 {
		s.prepare()
		conditions := make([][]float64, len(sample))
		cores.Do(len(sample), func(k int) {
			conditions[k] = make([]float64, s.Conditions())
			read(k)
			s.measure(sample[k], conditions[k])
		})
		centre(conditions)
		cores.Do(len(sample), func(k int) { s.undo(sample[k], conditions[k]) })
		s.settle(sample, least)
	}
	s.prepare()
	return s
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
	// Four in five of a normal variable's values lie within this many standard deviations.
	const share, reach = 0.8, 1.2816
	s.Still = sample.Median(nil)
	noise := NewImage(s.Still.Picture)
	s.Scatter = sample.Reduce(nil, func(i int, history []float32) float32 {
		for k, v := range history {
			history[k] = max(v-s.Still.Pix[i], s.Still.Pix[i]-v)
		}
		if noise.Pix[i] = nan; !s.clipped(s.Still.Pix[i]) {
			noise.Pix[i] = Quantile(history, share) / reach
		}
		return Quantile(history, share) / reach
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

// shaken tells a camera that moves from a thing that moves before a plain wall, which a shift fits too. Only the camera
// moves all four margins of the picture. Each must favour the shifts over their opposites, which interpolation smooths alike.
func (s *Stage) shaken(sample Sample) bool {
	l := &s.levels[0]
	margins := make([][4]float64, len(sample))
	cores.Do(len(sample), func(k int) {
		found := make([]float64, s.Conditions())
		s.measure(sample[k], found)
		opposite := slices.Clone(found)
		opposite[shiftX], opposite[shiftY] = -found[shiftX], -found[shiftY]
		with, against := make([]float64, len(l.marks)), make([]float64, len(l.marks))
		var sizes []float64
		for i := range l.marks {
			with[i], _ = l.residual(s, &l.marks[i], sample[k], found)
			if against[i], _ = l.residual(s, &l.marks[i], sample[k], opposite); !math.IsNaN(with[i]) {
				sizes = append(sizes, max(math.Abs(with[i]), l.marks[i].scatter))
			}
		}
		scale := Deviation * Median(sizes)
		for i, m := range l.marks {
			a, b := with[i]/scale, against[i]/scale
			gain := Cost(b*b) - Cost(a*a)
			for side, within := range [...]bool{3*m.x < l.Width, 3*m.x >= 2*l.Width, 3*m.y < l.Height, 3*m.y >= 2*l.Height} {
				if within && !math.IsNaN(gain) {
					margins[k][side] += gain
				}
			}
		}
	})
	// A shift fitted to noise favours itself by 4 nats on average, a third of that in each margin. The frames
	// must do far better than that, and so many of them that chance, with its sign test, is ruled out.
	const chance = 4
	for side := range 4 {
		better, worse := 0.0, 0.0
		for _, gains := range margins {
			if gains[side] > chance {
				better++
			} else if gains[side] < -chance {
				worse++
			}
		}
		if better-worse <= 2*math.Sqrt(better+worse) {
			return false
		}
	}
	return true
}
