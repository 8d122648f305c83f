// Package joint fits a linear equation and the camera that filmed its field together, to the pixels themselves:
//
//	frame = gain[t]·(flat[pixel]·response(u(pixel + shake[t], t)) + background[pixel]) + offset[t] + noise
//
// The field u is a sum of plane waves whose first amplitudes are unknown. The noise has heavy tails and may grow with the
// light, and a clipped pixel is a bound. Every term of the camera has a normal prior whose size is fitted by
// the evidence, so one that the footage does not need shrinks away, and one that could pass for a parameter widens its interval.
package joint

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Problem is some footage and its equation. The pixels are scaled so that the field's changes are about 1.
type Problem struct {
	waves.Grid
	Takes []Take
	// Noise is a first guess at the standard deviation of a pixel, and Least the smallest to be believed.
	Noise, Least float64
	// Linear means that the pixels are the field, so that there is no response, gain or flat field to fit.
	Linear bool

	Order int
	// Travels means that the equation may carry a pattern along, as a flow or as waves.
	Travels bool
	// Periodic means that the picture's opposite edges are joined, and Walls, if set, are the ends of a line. Otherwise nothing is assumed of the edges.
	Periodic bool
	Walls    [2]waves.Wall
	Unknowns []infer.Axis
	// Dispersion gives the equation with these values of the unknowns. Goroutines may call it at once.
	Dispersion func(values []float64) (pdes.Dispersion, error)

	// flicker, if it is not zero, is the variance of the gain, which then does not drift.
	flicker float64
	// fadeless rules out a fading and a changing black level, which together with a gain is one.
	fadeless bool
	// filled says that a dye fills the scene, so that all of its light fades, and not only the pattern in it.
	filled bool
}

// Take is a stretch of footage in which nothing disturbs the field.
type Take struct {
	Frames []Frame
	// Still counts the leading frames that show the scene before there was any field.
	Still int
}

// Frame is one picture, or the mean of several.
type Frame struct {
	// Time and Spread are the mean and standard deviation of their times.
	Time, Spread float64
	// Count is how many they are, and First the index of the first in its Clip.
	Count, Clip, First int
	// Pixels are NaN where they are missing.
	Pixels []float32
	// Clipped, if not nil, is 1 where the true value is at least the pixel's, and -1 where it is at most that.
	Clipped []int8
}

func (t Take) span() float64 { return t.Frames[len(t.Frames)-1].Time - t.Frames[t.Still].Time }

func (t Take) exposures() []waves.Exposure {
	list := make([]waves.Exposure, len(t.Frames))
	first := t.Frames[t.Still]
	for i, frame := range t.Frames {
		list[i] = waves.Exposure{Time: frame.Time - first.Time + first.Spread, Spread: frame.Spread}
		if i < t.Still {
			list[i].Time = -1
		}
	}
	return list
}

func (p *Problem) clamped(at []float64) []float64 {
	inside := make([]float64, len(p.Unknowns))
	for j, u := range p.Unknowns {
		inside[j] = min(max(at[j], u.Low), u.High)
	}
	return inside
}

func (p *Problem) values(at []float64) []float64 {
	values := make([]float64, len(p.Unknowns))
	for j, u := range p.Unknowns {
		values[j] = u.Value(at[j])
	}
	return values
}

// learnsLoss reports whether an unknown changes the rate at which a uniform field decays.
func (p *Problem) learnsLoss(at []float64) bool {
	decay := func(at []float64) float64 {
		dispersion, err := p.Dispersion(p.values(at))
		if err != nil {
			return 0
		}
		rates := dispersion(fem.Vector{})
		return real(rates[0] + rates[1]*complex(float64(p.Order-1), 0))
	}
	for j, u := range p.Unknowns {
		moved := slices.Clone(at)
		if moved[j] += math.Copysign(0.1, u.High-0.1-at[j]); decay(moved) != decay(at) {
			return true
		}
	}
	return false
}

// surprise is the number of standard deviations from an unknown's prior mean to a position, and its derivative.
func surprise(u infer.Axis, position float64) (z, slope float64) {
	if u.PriorSD == 0 {
		return 0, 0
	}
	return (u.Value(position) - u.PriorMean) / u.PriorSD, u.Stretch(position) / u.PriorSD
}

func (f Frame) clipped(pixel int) bool { return f.Clipped != nil && f.Clipped[pixel] != 0 }

func (p *Problem) walled() bool { return p.Walls != [2]waves.Wall{} }

// closed reports whether nothing comes in from outside the picture.
func (p *Problem) closed() bool { return p.Periodic || p.walled() }

func (p *Problem) newBox(side [2]float64, cut float64) *waves.Box {
	if p.walled() {
		return waves.Between(p.Grid, p.Walls, cut)
	}
	return waves.NewBox(p.Grid, side, cut)
}
