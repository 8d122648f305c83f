package kvae

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// mostAnchors is the most first frames that a step adds to those of its own clips.
const mostAnchors = 32

// batch is the frames of one step, and the buffers that the step works in.
type batch struct {
	windows []camera.Window
	// anchors are clips whose first frames are encoded as well, after the windows' frames.
	anchors []int
	// slots, if not nil, says which of the remembered targets each camera.Window has.
	slots []int

	frames [][]uint8
	firsts []int // each camera.Window's first row, and then the anchors'
	priors []float64
	// These have a row for each frame and a column for each site.
	mean, logVar, sample, dSample, dMean, dLogVar, guided dense.Matrix
}

func (b *batch) lay(f *footage) {
	b.frames, b.firsts = f.appendFrames(b.frames[:0], b.windows...), append(b.firsts[:0], 0)
	for i, w := range b.windows {
		b.firsts = append(b.firsts, b.firsts[i]+w.Length())
	}
	for _, m := range []*dense.Matrix{&b.sample, &b.dSample, &b.guided} {
		m.Resize(len(b.frames), f.sites.count)
	}
	for _, clip := range b.anchors {
		b.frames = append(b.frames, f.video.Bytes(clip, 0))
	}
	for _, m := range []*dense.Matrix{&b.mean, &b.logVar, &b.dMean, &b.dLogVar} {
		m.Resize(len(b.frames), f.sites.count)
	}
	clear(b.dMean.Data)
	clear(b.dLogVar.Data)
	b.priors = slices.Grow(b.priors[:0], len(b.windows))[:len(b.windows)]
}

// filmed is the number of frames in the windows.
func (b *batch) filmed() int { return b.firsts[len(b.windows)] }

// part is one window's rows of a buffer.
func (b *batch) part(m dense.Matrix, i int) dense.Matrix {
	return m.Slice(b.firsts[i], b.firsts[i+1], 0, m.Cols)
}

// A costly filter is run on a pool of windows once in a round, and the round's steps reuse its pull.
const roundSteps, poolSize = 50, 12

// deal fills the batch.
func (t *trainer) deal() {
	b, pool := &t.batch, max(poolSize, t.spec.Batch)
	b.windows, b.anchors, b.slots = b.windows[:0], b.anchors[:0], b.slots[:0]
	pooled := t.costly && t.space != nil
	if pooled && (t.Step%roundSteps == 0 || t.Targets == nil) {
		t.Targets = make([]target, pool)
	}
	for i := range t.spec.Batch {
		slot := t.Step*t.spec.Batch + i
		if pooled {
			b.slots = append(b.slots, slot%pool)
			slot = t.Step/roundSteps*pool + slot%pool
		}
		w := t.split.deal(slot)
		if b.windows = append(b.windows, w); t.Starts != nil && w.From > 0 {
			b.anchors = append(b.anchors, w.Clip)
		}
	}
	if !pooled {
		b.slots = nil
	}
	clips, extra := t.split.learned, t.extraAnchors()
	for i := range min(len(clips), extra) {
		b.anchors = append(b.anchors, clips[(t.Step*extra+i)%len(clips)].Clip)
	}
}

// extraAnchors is the number of other clips' first frames in a step. They steady an anchor that the windows' own would jerk about.
func (t *trainer) extraAnchors() int {
	switch {
	case t.Starts == nil || t.Plan.Guided == 0:
		return 0
	case t.space == nil:
		return mostAnchors
	}
	return mostAnchors / 4
}

// tooCostly compares the filter's work on a frame with the few dozen microseconds that the networks need.
func (t *trainer) tooCostly() bool {
	const affordable = 50e-6
	if t.spec.Dynamics != Physics {
		return false
	}
	shared := t.Domain.Linear()
	for _, clip := range camera.Spread(len(t.video.Clips), Openings) {
		for i, times := 1, t.video.Clips[clip].Times; i < len(times); i++ {
			shared = shared && math.Abs(times[i]-times[i-1]-t.Problem.Step) < 1e-5*t.Problem.Step
		}
	}
	return t.Domain.RowSeconds(!shared) > affordable
}
