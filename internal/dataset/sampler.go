package dataset

import (
	"image"
	"math"
	"slices"
)

// sampler makes each kept pixel the mean of the stored picture over the pixel's exact
// outline. Cropping, scaling, turning, mirroring and rectifying are all this one step.
type sampler struct {
	// runs[ends[i-1]:ends[i]] make kept pixel i. The weights add up to 1 if none of it is masked or outside.
	runs []run
	ends []int32
	// used lists the stored pixels in and around the kept part, each once, without the masked ones.
	used []run
}

// run is neighbouring stored pixels of one weight.
type run struct {
	first, count int32
	weight       float32
}

// extend adds a stored pixel to the last of the runs if it can, but to none before index from.
func extend(runs []run, from, pixel int, weight float32) []run {
	if last := len(runs) - 1; last >= from && runs[last].weight == weight && int(runs[last].first+runs[last].count) == pixel {
		runs[last].count++
		return runs
	}
	return append(runs, run{int32(pixel), 1, weight})
}

// runCount estimates a sampler's runs. A kept pixel has one for each stored row that it
// spans, and one for each stored pixel that its upright or slanting sides pass through.
func (f framing) runCount() int {
	box, runs := f.box().Size(), 4*f.size.X*f.size.Y
	for i, corner := range f.kept {
		side, lines := f.kept[(i+1)%4].minus(corner), []int{f.size.Y, f.size.X}[i%2]
		if runs += 3 * lines * min(int(math.Abs(side.y)), box.Y) / 2; side.y != 0 {
			runs += lines * min(int(math.Abs(side.x)), box.X)
		}
	}
	return runs
}

func (f framing) samplerBytes() float64 {
	return float64(12*(f.runCount()+f.stored.Y) + 4*f.size.X*f.size.Y + min(len(f.mask), 1)*f.stored.X*f.stored.Y)
}

func (f framing) sampler() *sampler {
	s, masked, box := &sampler{runs: make([]run, 0, f.runCount()), ends: make([]int32, 0, f.size.X*f.size.Y)}, f.masked(), f.box()
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for pixel := y*f.stored.X + box.Min.X; pixel < y*f.stored.X+box.Max.X; pixel++ {
			if masked == nil || !masked[pixel] {
				s.used = extend(s.used, 0, pixel, 1)
			}
		}
	}
	for row := range f.size.Y {
		s.addRow(f, row, masked)
	}
	return s
}

func (s *sampler) addRow(f framing, row int, masked []bool) {
	at, v := f.kept.homography(), (float64(row)+0.5)/float64(f.size.Y)
	for column := range f.size.X {
		u, du, dv := (float64(column)+0.5)/float64(f.size.X), 0.5/float64(f.size.X), 0.5/float64(f.size.Y)
		if f.interpolates { // the mean over a stored pixel's width is the straight line between two of them
			du, dv = min(0.5, du/min(1, at(u-du, v).distance(at(u+du, v)))), min(0.5, dv/min(1, at(u, v-dv).distance(at(u, v+dv))))
		}
		left, right, top, bottom := max(0, u-du), min(1, u+du), max(0, v-dv), min(1, v+dv)
		s.add(quad{at(left, top), at(right, top), at(right, bottom), at(left, bottom)}, f.stored, masked)
	}
}

// add appends the kept pixel that has this outline.
func (s *sampler) add(outline quad, stored image.Point, masked []bool) {
	const sliver = 1e-9 // of a stored pixel: rounding in the outline
	from, area, box := len(s.runs), math.Abs(outline.area()), outline.bounds()
	for y := max(box.Min.Y, 0); y < min(box.Max.Y, stored.Y); y++ {
		slice, left, right := outline.slice(y)
		for x := max(left, 0); x < min(right, stored.X); x++ {
			if cover, pixel := slice.cover(x), y*stored.X+x; cover > sliver && (masked == nil || !masked[pixel]) {
				s.runs = extend(s.runs, from, pixel, float32(cover/area))
			}
		}
	}
	s.ends = append(s.ends, int32(len(s.runs)))
}

// masked marks the stored pixels whose centres are inside any polygon. It is nil without a mask.
func (f framing) masked() []bool {
	if f.mask == nil {
		return nil
	}
	masked, entered := make([]bool, f.stored.X*f.stored.Y), make([]int32, f.stored.X+1)
	var crossings []int
	for y := range f.stored.Y {
		clear(entered)
		centre := float64(y) + 0.5
		for _, polygon := range f.mask {
			crossings = crossings[:0]
			for i, a := range polygon {
				if b := polygon[(i+1)%len(polygon)]; a.y <= centre != (b.y <= centre) {
					x := a.x + (b.x-a.x)*(centre-a.y)/(b.y-a.y)
					crossings = append(crossings, min(max(int(math.Ceil(x-0.5)), 0), f.stored.X))
				}
			}
			slices.Sort(crossings)
			for i, x := range crossings {
				entered[x] += int32(1 - 2*(i%2))
			}
		}
		inside := int32(0)
		for x := range f.stored.X {
			inside += entered[x]
			masked[y*f.stored.X+x] = inside > 0
		}
	}
	return masked
}

// sample averages one channel into every step-th element of out. A kept pixel is missing if more
// than half of it is. Sums are float64, so that a mean of equal values, such as clipped ones, is that value.
func (r raster[T]) sample(s *sampler, channel int, out []float32, step int) {
	samples, from := r.samples[channel:], int32(0)
	for i, end := range s.ends {
		var sum, weight float64
		for _, run := range s.runs[from:end] {
			part, count := sumPresent(samples[int(run.first)*r.stride:], int(run.count), r.stride)
			sum += float64(run.weight) * part
			weight += float64(run.weight) * float64(count)
		}
		if from = end; weight < 0.499 {
			out[i*step] = float32(math.NaN())
		} else {
			out[i*step] = float32(sum / weight)
		}
	}
}

// sumPresent adds up count samples that are stride apart, and counts those that are not missing.
func sumPresent[T sample](samples []T, count, stride int) (sum float64, present int) {
	if isFloat := T(1)/2 != 0; !isFloat {
		whole := 0
		for i := 0; i < count*stride; i += stride {
			whole += int(samples[i])
		}
		return float64(whole), count
	}
	for i := 0; i < count*stride; i += stride {
		if !missing(float32(samples[i])) {
			sum += float64(samples[i])
			present++
		}
	}
	return sum, present
}
