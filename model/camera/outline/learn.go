package outline

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// calibrate tries a bright and a dark line, and a surface either way up, on a few frames. It carries on with the one
// that draws them best, and returns it with its tracing of the sample, or nil if none does better than a still picture.
func calibrate(ctx context.Context, survey *still.Survey) (*decoder, [][]column, error) {
	sample, noise := survey.Sample, survey.Stage.Noise
	few, extremes := sample.Few(24), sample.Extremes(survey.Stage.Still)
	opposite := extremes.Direction
	for c := range opposite {
		opposite[c] *= -1
	}
	var best *decoder
	unmoved := few.Median(nil)
	least := few.Misfit(noise, func(dst still.Image, _ int) { copy(dst.Pix, unmoved.Pix) })
	for _, guess := range []func() *decoder{
		func() *decoder { return guessLine(few, extremes.Low, extremes.Direction, noise) },
		func() *decoder { return guessLine(few, extremes.High, opposite, noise) },
		func() *decoder { return guessSurface(extremes.Low, extremes.High, extremes.Direction, noise) },
		func() *decoder { return guessSurface(extremes.High, extremes.Low, opposite, noise) },
	} {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		d := guess()
		if d == nil {
			continue
		}
		traces := d.learn(few, noise, 3, 1)
		if misfit := few.Misfit(noise, func(dst still.Image, k int) { d.redraw(dst, traces[k]) }); misfit < least {
			best, least = d, misfit
		}
	}
	if best == nil {
		return nil, nil, nil
	}
	return best, best.learn(sample, noise, 2, 2), ctx.Err()
}

// redraw keeps to the usual shape, or a line would win by its two more numbers in each column.
func (d *decoder) redraw(dst still.Image, trace []column) {
	copy(dst.Pix, d.behind.Pix)
	for x, c := range trace {
		if usual := d.usual; c.seen || d.surface {
			usual[row] = c.crossing[row]
			d.paint(dst, x, usual)
		}
	}
}

// learn alternates between tracing the frames and improving the decoder. The rough rounds take the pictures only from pixels that
// are clear of the outline, so that a line which hardly moves cannot sink into the wall. The fine ones then fit what lies under it.
func (d *decoder) learn(sample still.Sample, leastNoise float64, rough, fine int) [][]column {
	traces := make([][]column, len(sample))
	for round := range rough + fine {
		cores.Do(len(sample), func(k int) { traces[k] = d.trace(sample[k]) })
		d.learnShape(traces)
		if round < rough {
			d.uncover(sample, traces)
		} else {
			d.polish(sample, traces)
		}
		if !d.surface {
			d.learnColour(sample, traces)
		}
		d.learnNoise(sample, traces, leastNoise)
	}
	return traces
}

// learnShape fits the prior of the crossings' shapes to the marginal likelihood, by MacKay's update.
func (d *decoder) learnShape(traces [][]column) {
	// The least spread leaves the usual shape free to move in later rounds.
	const tightest = 0.03
	for i := softness; i < d.unknowns(); i++ {
		var values []float64
		var squares, determined float64
		for _, trace := range traces {
			for _, c := range trace {
				if miss := c.crossing[i] - d.usual[i]; c.seen {
					values, squares = append(values, c.crossing[i]), squares+miss*miss
					determined += 1 - c.variances[i]/(d.spread[i]*d.spread[i])
				}
			}
		}
		if determined > 0 {
			d.usual[i], d.spread[i] = still.Median(values), min(max(math.Sqrt(squares/determined), tightest), vague[i])
		}
	}
}

// uncover takes each picture from the frames that show it plainly, and paints in what none does.
func (d *decoder) uncover(sample still.Sample, traces [][]column) {
	width := sample[0].Width
	spans := make([][2]int32, len(sample)*width)
	for k, trace := range traces {
		for x, c := range trace {
			from, to := newProfile(c.crossing, d.surface).rows(0.5, sample[0].Height)
			spans[k*width+x] = [2]int32{int32(from), int32(to)}
		}
	}
	above := func(k, x, y int) bool { return int32(y) < spans[k*width+x][0] }
	below := func(k, x, y int) bool { return int32(y) >= spans[k*width+x][1] }
	// What the outline never leaves lies up to this far from what it does.
	gap := int(newProfile(d.usual, d.surface).reach() + 1)
	if d.surface {
		d.behind, d.doubts[0] = sample.Uncovered(above, gap)
		d.front, d.doubts[1] = sample.Uncovered(below, gap)
		return
	}
	d.behind, d.doubts[0] = sample.Uncovered(func(k, x, y int) bool { return above(k, x, y) || below(k, x, y) }, gap)
}

// eachSeen visits the values near the outline in one column of every frame that shows it there, with their weights.
func (d *decoder) eachSeen(sample still.Sample, traces [][]column, x int, visit func(index int, residual, contrast, cover, weight float64)) {
	for k, frame := range sample {
		if c := traces[k][x]; c.seen {
			d.eachValue(frame, x, newProfile(c.crossing, d.surface), func(i int, residual, contrast, cover float64, _ crossing) {
				visit(i, residual, contrast, cover, still.Weight(residual*residual/(d.noise*d.noise)))
			})
		}
	}
}

// polish takes a step of least squares in the pictures where the outline is often near. A value that
// uncover took from the other frames is worth as much as they are, and one that it painted in is worth one.
func (d *decoder) polish(sample still.Sample, traces [][]column) {
	height, channels := d.behind.Height, d.behind.Channels
	cores.Do(d.behind.Width, func(x int) {
		type sums struct{ pull, weight [2]float64 }
		column, near := make([]sums, height*channels), make([]int, height*channels)
		d.eachSeen(sample, traces, x, func(i int, residual, _, cover, weight float64) {
			j := i/(channels*d.behind.Width)*channels + i%channels
			near[j]++
			for side, share := range [...]float64{1 - cover, cover} {
				column[j].pull[side] += weight * share * residual
				// Both sides of a surface step at once, and this keeps them from overshooting together.
				if d.surface {
					column[j].weight[side] += weight * share
				} else {
					column[j].weight[side] += weight * share * share
				}
			}
		})
		for j, s := range column {
			i, held := d.behind.Index(x, j/channels)+j%channels, float64(1+len(sample)-near[j])
			d.behind.Pix[i] += float32(s.pull[0] / (s.weight[0] + held))
			if d.surface {
				d.front.Pix[i] += float32(s.pull[1] / (s.weight[1] + held))
			}
		}
	})
}

// learnColour fits a line's colour, which may change slowly along it, and how much of the wall's pattern it hides:
//
//	pixel − behind = cover · (paint − opacity · behind)
func (d *decoder) learnColour(sample still.Sample, traces [][]column) {
	width, channels := d.behind.Width, d.behind.Channels
	// These are weighted sums, in which v is the bracket and b is behind.
	type moments struct{ one, b, v, bb, bv float64 }
	columns := make([]moments, width*channels)
	cores.Do(width, func(x int) {
		d.eachSeen(sample, traces, x, func(i int, residual, contrast, cover, weight float64) {
			m, b := &columns[x*channels+i%channels], float64(d.behind.Pix[i])
			w, wv := weight*cover*cover, weight*cover*(residual+cover*contrast)
			*m = moments{m.one + w, m.b + w*b, m.v + wv, m.bb + w*b*b, m.bv + wv*b}
		})
	})
	// The wall's own noise is a pattern too, but a faint one: a plain wall leaves the opacity as it is.
	var pattern, hidden, doubt float64
	for _, m := range columns {
		if m.one > 0 {
			pattern, hidden, doubt = pattern+m.bb-m.b*m.b/m.one, hidden+m.b*m.v/m.one-m.bv, doubt+m.one*d.noise*d.noise
		}
	}
	if doubt == 0 {
		return
	}
	peak, _ := newProfile(d.usual, false).cover(0)
	opacity := min(max((hidden+doubt)/(pattern+doubt), 0.5), 1/peak)
	d.usual[area] += math.Log(opacity)
	for _, trace := range traces {
		for x := range trace {
			trace[x].crossing[area] += math.Log(opacity)
		}
	}
	colours := still.NewImage(camera.Picture{Width: width, Height: 1, Channels: channels})
	reach := max(width/16, 2)
	for i := range colours.Pix {
		var paint, weight float64
		for x := max(i/channels-reach, 0); x <= min(i/channels+reach, width-1); x++ {
			m := columns[x*channels+i%channels]
			paint, weight = paint+m.v+opacity*m.b, weight+m.one
		}
		colours.Pix[i] = float32(paint / weight / opacity)
	}
	colours.Fill()
	for y := range d.front.Height {
		copy(d.front.Row(y), colours.Pix)
	}
}

// learnNoise measures the noise on the values that place the outline, where the profile's own faults add to it.
func (d *decoder) learnNoise(sample still.Sample, traces [][]column, least float64) {
	sizes := make([][]float64, d.behind.Width)
	cores.Do(len(sizes), func(x int) {
		for k, frame := range sample {
			if c := traces[k][x]; c.seen {
				var squares, weights float64
				d.eachValue(frame, x, newProfile(c.crossing, d.surface), func(_ int, residual, contrast, _ float64, slopes crossing) {
					weight := contrast * contrast * slopes[row] * slopes[row]
					squares, weights = squares+weight*residual*residual, weights+weight
				})
				if weights > 0 {
					sizes[x] = append(sizes[x], math.Sqrt(squares/weights))
				}
			}
		}
	})
	var all, misfits []float64
	for _, column := range sizes {
		all = append(all, column...)
	}
	if all == nil {
		return
	}
	d.noise = max(still.Median(all), least)
	for k, frame := range sample {
		for x, c := range traces[k] {
			if c.seen {
				d.judge(frame, x, &c)
				misfits = append(misfits, c.misfit)
			}
		}
	}
	d.misfit = still.Median(slices.DeleteFunc(misfits, math.IsNaN))
}
