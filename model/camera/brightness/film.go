package brightness

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// film is footage through a lens, with the first things to know of it.
type film struct {
	lens
	footage *camera.Footage
	reels   []reel
	// sample has frames from all the reels, and still each cell's median in them.
	sample reel
	still  []float32
	// noise is a cell's standard deviation, and size that of the largest changes.
	noise, size float64
}

// mostClips are as many as a fit has shots for.
const mostClips = 48

func newFilm(ctx context.Context, footage *camera.Footage, domain *statfem.Domain, response camera.Response) (_ *film, err error) {
	var stage *still.Stage
	if !carries(domain) {
		if stage, err = still.FindShake(ctx, footage); err != nil {
			return nil, err
		}
	}
	f := &film{lens: newLens(footage, domain.Dim(), response, stage), footage: footage}
	var noises, changes []float64
	for _, clip := range camera.Spread(len(footage.Clips), mostClips) {
		r, _, err := f.reel(ctx, footage, clip)
		if err != nil {
			return nil, err
		}
		if f.reels = append(f.reels, r); len(r) > 1 {
			noises = append(noises, r.noise())
		}
	}
	f.sample = slices.Concat(f.reels...).sample()
	f.still = medianFrame(f.sample)
	for i, frame := range f.sample {
		for cell := i % 4; cell < len(f.still); cell += 4 {
			changes = append(changes, math.Abs(float64(frame.Pixels[cell]-f.still[cell])))
		}
	}
	f.size = orZero(still.Quantile(slices.DeleteFunc(changes, math.IsNaN), 0.999))
	f.noise = max(orZero(median(noises)), leastNoise*f.size)
	return f, nil
}

// carries reports whether a flow may move the whole pattern. That would pass for a shake of the scene, and be taken out.
func carries(domain *statfem.Domain) bool {
	return domain.Order() == 1 && slices.ContainsFunc(domain.Problem.Equation.Params, func(p pdes.Param) bool { return p.Oscillatory })
}

// leastNoise, against the size of the changes, is about what eight bits and a table of the response leave.
const leastNoise = 1e-3

// takes cuts the reels at their events, in units of the film's size, and says what is left out.
func (f *film) takes(swings bool) (takes []joint.Take, aside []clipAside) {
	const fewestFrames, mostStill = 4, 12
	for _, r := range f.reels {
		if len(r) < fewestFrames {
			continue
		}
		r = slices.Clone(r)
		found := f.upsets(r, f.noise).beyond(swings, len(r))
		for i := range r {
			r[i].Pixels = slices.Clone(r[i].Pixels)
		}
		for _, visit := range found.visits {
			aside = append(aside, clipAside{r[0].Clip, f.hide(r, visit, f.noise)})
		}
		var before reel
		from := 0
		for _, event := range append(found.events, jolt{before: len(r) - 1, after: len(r)}) {
			stretch := r[from : event.before+1]
			switch {
			case event.change != nil && len(stretch) > 1 && f.apart(stretch[0], stretch[len(stretch)-1]) < 4*f.noise*f.noise:
				before = stretch[max(len(stretch)-mostStill, 0):]
			case len(stretch) >= fewestFrames:
				takes, before = append(takes, joint.Take{Frames: slices.Concat(before, stretch.thinned()), Still: len(before)}), nil
			default:
				aside, before = append(aside, framesAside(stretch, "too few frames lie between sudden changes")), nil
			}
			if event.after > event.before+1 {
				aside = append(aside, framesAside(r[event.before+1:event.after], disturbed))
			}
			from = event.after
		}
	}
	for _, take := range takes {
		for _, frame := range take.Frames {
			for cell := range frame.Pixels {
				frame.Pixels[cell] /= float32(f.size)
			}
		}
	}
	return takes, aside
}

func framesAside(frames reel, reason string) clipAside {
	return clipAside{frames[0].Clip, camera.Aside{From: frames[0].First, To: frames[len(frames)-1].First + 1, Reason: reason}}
}

// clipAside is a part of one of the footage's clips that was not believed.
type clipAside struct {
	clip int
	camera.Aside
}
