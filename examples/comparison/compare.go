package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
	"github.com/fieldtwin/fieldtwin/pdes"
)

const (
	velocity                = 4
	seenFrames, aheadFrames = 40, 60
)

// baselineStates are the sizes tried for the learned state. The one with the best forecast of validation clips is kept.
var baselineStates = []int{8, 16, 32, 64}

// entry is one model's errors on some clips, with its forecast of the first.
type entry struct {
	name                     string
	seen, ahead, wrongPixels float64
	frames                   [][]uint8
}

type comparison struct {
	test             scene.Film
	physics, learned entry
}

func compare(ctx context.Context, network nn.Architecture, clips, steps int) (c comparison, err error) {
	domain, err := statfem.NewDomain(statfem.Physics{
		PDE:    "advection-diffusion",
		Params: map[string]pdes.Value{"velocity": {Number: velocity}, "diffusivity": {}},
		Mesh:   &statfem.MeshSpec{Interval: []float64{0, 3}, Elements: 32, Periodic: true},
	}, nil)
	if err != nil {
		return c, err
	}
	// The pulses start anywhere on the ring, so that enough clips show the baseline all of it.
	pulse := scene.Pulse(velocity, 3)
	data := video.Data{Footage: adapt.Footage(pulse.Shoot(1, clips, seenFrames).Measured(193).Video), Domain: domain}
	validation := pulse.Shoot(2, 16, seenFrames+aheadFrames)
	c.test = pulse.Shoot(3, 16, seenFrames+aheadFrames)

	physics, _, err := video.Train(ctx, video.Spec{Spec: kvae.Spec{Network: network, Steps: steps}}, data, video.Hooks{})
	if err != nil {
		return c, err
	}
	if c.physics, err = score(ctx, "physics", physics, domain, c.test); err != nil {
		return c, err
	}
	var best *video.Model
	var bestError float64
	for _, states := range baselineStates {
		learned, _, err := video.Train(ctx, video.Spec{Spec: kvae.Spec{Network: network, Steps: steps, Dynamics: kvae.Learned, States: states}}, data, video.Hooks{})
		if err != nil {
			return c, err
		}
		e, err := score(ctx, "", learned, domain, validation)
		if err != nil {
			return c, err
		}
		if best == nil || e.ahead < bestError {
			best, bestError = learned, e.ahead
		}
	}
	c.learned, err = score(ctx, fmt.Sprintf("learned, %d states", best.Linear.F.Rows), best, domain, c.test)
	return c, err
}

// score shows a model the first frames of each clip, and holds its field and its forecast against the exact solution.
func score(ctx context.Context, name string, m *video.Model, domain *statfem.Domain, film scene.Film) (entry, error) {
	e := entry{name: name}
	forecast, err := m.Forecast(ctx, video.Data{Footage: adapt.Footage(film.First(seenFrames).Video), Domain: domain}, video.Query{Steps: aheadFrames})
	if err != nil {
		return e, err
	}
	var points [][2]float64
	for _, vertex := range domain.Mesh.Vertices {
		points = append(points, vertex)
	}
	var seen, seenTruth, ahead, aheadTruth []float64
	for clip, band := range forecast.Field {
		truth, cut := film.Truth[clip].Sample(points, forecast.Times), seenFrames*len(points)
		seen, seenTruth = append(seen, band.Mean.Data[:cut]...), append(seenTruth, truth[:cut]...)
		ahead, aheadTruth = append(ahead, band.Mean.Data[cut:]...), append(aheadTruth, truth[cut:]...)
		frames, err := forecast.Frames(ctx, clip, seenFrames, seenFrames+aheadFrames)
		if err != nil {
			return e, err
		}
		if clip == 0 {
			e.frames = frames
		}
		filmed := film.Clips[clip].Pixels[seenFrames*film.FrameSize():]
		e.wrongPixels += scene.WrongPixels(slices.Concat(frames...), filmed) / float64(len(film.Clips))
	}
	e.seen, e.ahead = scene.RelativeError(seen, seenTruth), scene.RelativeError(ahead, aheadTruth)
	return e, nil
}
