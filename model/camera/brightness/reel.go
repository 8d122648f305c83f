package brightness

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// reel is a clip as a lens sees it.
type reel []joint.Frame

func (l lens) reel(ctx context.Context, footage *camera.Footage, clip int) (frames reel, shifts [][2]float64, err error) {
	times := footage.Clips[clip].Times
	if _, err := memory.Reserve(ctx, "the frames' cells", float64(len(times))*float64(10*l.cells())); err != nil {
		return nil, nil, err
	}
	frames, shifts = make(reel, len(times)), make([][2]float64, len(times))
	tasks := min(len(times), cores.Count())
	cores.Do(tasks, func(task int) {
		pixels := make([]float32, l.Size())
		for i := task; i < len(frames) && ctx.Err() == nil; i += tasks {
			shifts[i] = l.read(pixels, footage, clip, i)
			frames[i] = joint.Frame{Time: times[i], Count: 1, Clip: clip, First: i}
			frames[i].Pixels, frames[i].Clipped = l.reduce(pixels, footage)
		}
	})
	return frames, shifts, ctx.Err()
}

// median reorders the values, of which it ignores any NaN. It is NaN if none is left.
func median(values []float64) float64 { return still.Median(slices.DeleteFunc(values, math.IsNaN)) }

// medianRatio is that of a frame's cells to another's, among those listed or else among all. It is 1 where there is no positive one.
func medianRatio(cells, reference []float32, among []int) float64 {
	var ratios []float64
	for _, cell := range among {
		ratios = append(ratios, float64(cells[cell]/reference[cell]))
	}
	for cell := 0; among == nil && cell < len(cells); cell++ {
		ratios = append(ratios, float64(cells[cell]/reference[cell]))
	}
	if ratio := median(ratios); ratio > 0 && !math.IsInf(ratio, 1) {
		return ratio
	}
	return 1
}

// sampleFrames is how many frames a statistic of some footage is taken from.
const sampleFrames = 32

func (r reel) sample() (frames reel) {
	for _, i := range camera.Spread(len(r), sampleFrames) {
		frames = append(frames, r[i])
	}
	return frames
}

// medianFrame is each cell's median over some frames.
func medianFrame(frames []joint.Frame) []float32 {
	middle, values := make([]float32, len(frames[0].Pixels)), make([]float64, len(frames))
	for cell := range middle {
		for i, frame := range frames {
			values[i] = float64(frame.Pixels[cell])
		}
		middle[cell] = float32(median(values))
	}
	return middle
}

// noise estimates a cell's standard deviation from what is left of the change between frames when its smooth part is taken out.
func (r reel) noise() float64 {
	var bends []float64
	for _, i := range camera.Spread(len(r)-1, sampleFrames/4) {
		a, b := r[i], r[i+1]
		for cell := 1; cell+1 < len(a.Pixels); cell++ {
			if (a.Clipped == nil || a.Clipped[cell] == 0) && (b.Clipped == nil || b.Clipped[cell] == 0) {
				change := func(cell int) float64 { return float64(b.Pixels[cell] - a.Pixels[cell]) }
				bends = append(bends, math.Abs(change(cell-1)-2*change(cell)+change(cell+1)))
			}
		}
	}
	return stats.Deviation * orZero(median(bends)) / math.Sqrt(12)
}

// variogram is the mean square change of a cell over a number of frames.
func (r reel) variogram(lag int) float64 {
	var sum, count float64
	for _, i := range camera.Spread(len(r)-lag, sampleFrames) {
		for cell, v := range r[i].Pixels {
			if change := float64(r[i+lag].Pixels[cell] - v); !math.IsNaN(change) {
				sum, count = sum+change*change, count+1
			}
		}
	}
	return sum / max(count, 1)
}

// thinned averages neighbouring frames, for as long as many remain and the picture changes little within each mean.
func (r reel) thinned() reel {
	const enough, little = 96, 0.02
	if len(r) < 2*enough {
		return r
	}
	count, least, most := len(r)/enough, r.variogram(1), r.variogram(len(r)/3)
	for count > 1 && r.variogram(count)-least > little*(most-least) {
		count = count * 3 / 4
	}
	var means reel
	for frames := range slices.Chunk(r, count) {
		means = append(means, frames.mean())
	}
	return means
}

// mean is one frame for all. A cell that any of them lacks is missing, and one that a quarter have clipped is a bound.
func (r reel) mean() joint.Frame {
	m, count := joint.Frame{Count: len(r), Clip: r[0].Clip, First: r[0].First, Pixels: make([]float32, len(r[0].Pixels))}, float64(len(r))
	for _, frame := range r {
		m.Time += frame.Time / count
		for cell, v := range frame.Pixels {
			m.Pixels[cell] += v / float32(count)
		}
	}
	leans := make([]int, len(m.Pixels))
	for _, frame := range r {
		m.Spread += (frame.Time - m.Time) * (frame.Time - m.Time) / count
		for cell, side := range frame.Clipped {
			leans[cell] += int(side)
		}
	}
	m.Spread, m.Clipped = math.Sqrt(m.Spread), make([]int8, len(leans))
	for cell, lean := range leans {
		m.Clipped[cell] = int8(min(max(4*lean/len(r), -1), 1))
	}
	return m
}
