package brightness

import (
	"image"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
)

// sudden is the ratio between the energies of two neighbouring changes that a field left to itself does not reach.
// Diffusion would have to spread the finest feature over its own width in a frame.
const sudden = 8

// jolt is a sudden change between two frames. Those between them show it under way.
type jolt struct {
	before, after int
	change        []float64
}

// upsets are the sudden changes in a reel.
type upsets struct {
	// events last, as a drop or a bleach does. Each of visits is undone by the one after it, as when a hand comes and goes.
	events []jolt
	visits [][2]jolt
}

// apart is the energy of the difference between two frames that no change of gain or offset, or small shift, explains.
// A change of gain can be made from either frame. A drop or a hand can be taken away by one, but not brought in.
func (l lens) apart(a, b joint.Frame) float64 {
	return max(l.energy(l.change(a.Pixels, b.Pixels)), l.energy(l.change(b.Pixels, a.Pixels)))
}

// change is what is left of one frame when another is given the gain, offset and shift that come closest to it.
func (l lens) change(before, after []float32) []float64 {
	causes, change, both := dense.New(4, len(before)), make([]float64, len(before)), make([]float64, len(before))
	for cell := range both {
		both[cell] = float64(before[cell] + after[cell])
	}
	for axis := range 2 {
		waves.Grid{Width: l.Columns, Height: l.Rows}.Rise(causes.Row(axis), both, axis)
	}
	for cell := range change {
		change[cell] = orZero(float64(after[cell] - before[cell]))
		for i, cause := range [...]float64{causes.At(0, cell), causes.At(1, cell), 1, float64(before[cell])} {
			causes.Set(i, cell, orZero(cause+0*both[cell])) // a cell that is missing has none
		}
	}
	waves.Orthonormalise(causes)
	waves.Reject(change, causes)
	return change
}

// difference is that between two frames, at the first one's gain.
func difference(before, after []float32) []float64 {
	gain, change := medianRatio(after, before, nil), make([]float64, len(before))
	for cell := range change {
		change[cell] = orZero(float64(after[cell])/gain - float64(before[cell]))
	}
	return change
}

// energy sums a change over blocks of cells before it squares it, so that a faint patch stands out from the noise.
// Noise of unit variance in each frame gives 1.
func (l lens) energy(change []float64) float64 {
	const side = 4
	across := (l.Columns + side - 1) / side
	blocks := make([]float64, across*((l.Rows+side-1)/side))
	for cell, v := range change {
		blocks[cell/l.Columns/side*across+cell%l.Columns/side] += v
	}
	return kernel.Dot(blocks, blocks) / float64(2*len(change))
}

// upsets finds the runs of frames in which the picture suddenly changes much faster, and as suddenly calms down.
func (l lens) upsets(r reel, noise float64) (found upsets) {
	const around, longest = 3, 8
	steps := make([]float64, len(r)-1)
	for i := range steps {
		steps[i] = max(l.apart(r[i], r[i+1]), noise*noise)
	}
	usual := func(from, to int) float64 {
		return median(slices.Clone(steps[min(max(from, 0), len(steps)):min(to, len(steps))]))
	}
	calms := func(i int) bool { return i < len(steps) && steps[i] > sudden*usual(i+1, i+1+around) }
	for first := 0; first < len(steps); first++ {
		if steps[first] <= sudden*usual(first-around, first) {
			continue
		}
		for last := first; last < min(first+longest, len(steps)); last++ {
			if calms(last) && !calms(last+1) && steps[first] > sudden*usual(last+1, last+1+around) {
				var furthest float64
				for _, frame := range r[first+1 : last+2] {
					furthest = max(furthest, l.apart(r[first], frame))
				}
				if l.apart(r[first], r[last+1]) < undone*furthest {
					found.visits = append(found.visits, [2]jolt{{before: first}, {after: last + 1}})
				} else {
					found.add(jolt{first, last + 1, difference(r[first].Pixels, r[last+1].Pixels)})
				}
				first = last
				break
			}
		}
	}
	return found
}

// undone is the share of a change's energy that may be left when it has been taken back, as the field moves on meanwhile.
const undone = 0.5

// add takes a jolt for the end of a visit if it undoes an earlier one, and otherwise for an event.
func (u *upsets) add(j jolt) {
	for i, earlier := range slices.Backward(u.events) {
		first, second := kernel.Dot(earlier.change, earlier.change), kernel.Dot(j.change, j.change)
		if first+second+2*kernel.Dot(earlier.change, j.change) < undone*max(first, second) {
			u.events, u.visits = slices.Delete(u.events, i, i+1), append(u.visits, [2]jolt{earlier, j})
			return
		}
	}
	u.events = append(u.events, j)
}

// hide blanks the cells that something covered during a visit. Parts of it may match the scene, or cast a shadow, so it takes a box around them.
func (l lens) hide(r reel, visit [2]jolt, noise float64) camera.Aside {
	before, after := r[visit[0].before].Pixels, r[visit[1].after].Pixels
	aside := camera.Aside{From: visit[0].before + 1, To: visit[1].after, Reason: passed}
	for _, frame := range r[aside.From:aside.To] {
		early, late := float32(medianRatio(frame.Pixels, before, nil)), float32(medianRatio(frame.Pixels, after, nil))
		var covered image.Rectangle
		for cell, v := range frame.Pixels {
			// What is covered lies outside the range of its values before and after, by five times the noise of a difference.
			a, b, allowed := early*before[cell], late*after[cell], float32(5*math.Sqrt2*noise)
			if v < min(a, b)-allowed || v > max(a, b)+allowed {
				covered = covered.Union(l.block(cell))
			}
		}
		if covered.Empty() {
			continue
		}
		margin := image.Pt(l.Wide, l.Tall).Mul(2)
		around := image.Rectangle{covered.Min.Sub(margin), covered.Max.Add(margin)}
		for cell := range frame.Pixels {
			if l.block(cell).In(around) {
				frame.Pixels[cell] = float32(math.NaN())
			}
		}
		aside.Region = aside.Region.Union(covered)
	}
	return aside
}

// The reasons for setting frames aside.
const (
	passed    = "something passed in front"
	disturbed = "the field was being disturbed"
)
