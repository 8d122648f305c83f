package outline

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// vague is the spread of a shape of which little is known: a factor of two.
var vague = crossing{softness: math.Ln2, halfWidth: math.Ln2, area: math.Ln2}

func newDecoder(behind still.Image, noise float64) *decoder {
	none := still.NewMap(behind.Picture)
	return &decoder{behind: behind, doubts: [2]still.Image{none, none}, spread: vague, noise: noise, misfit: math.Inf(1)}
}

// guessSurface starts from the two extremes as the two sides. The lower lies in a direction of colour from the upper.
func guessSurface(above, below still.Image, direction still.Colour, noise float64) *decoder {
	contrasts, peaks := direction.Lead(below, above), make([]float64, above.Width)
	for p, v := range contrasts.Pix {
		peaks[p%above.Width] = max(peaks[p%above.Width], float64(v))
	}
	// The extremes of a pixel that the surface never reaches differ by its noise, 2.3 standard deviations, or by a passing
	// shadow, or by a fainter edge, such as the far side of the water.
	usual := still.Median(slices.Clone(peaks))
	if usual <= 5*noise {
		return nil
	}
	d := newDecoder(above.Clone(), max(noise, usual/4))
	d.surface, d.front = true, above.Clone()
	for p, v := range contrasts.Pix {
		if float64(v) > max(5*noise, usual/3, peaks[p%above.Width]*2/3) {
			copy(d.front.Pix[p*above.Channels:(p+1)*above.Channels], below.Pix[p*above.Channels:])
		}
	}
	return d
}

// guessLine starts from one extreme as the wall, with a line that lies towards the other in colour. Where the line hardly
// moves, that wall still holds most of it. So the wall is painted over along its path, and the line is measured again.
func guessLine(sample still.Sample, wall still.Image, direction still.Colour, noise float64) *decoder {
	d := newDecoder(wall, noise)
	var contrast float64
	for range 3 {
		traces, peaks := make([][]column, len(sample)), make([][]float64, len(sample))
		cores.Do(len(sample), func(k int) { traces[k], peaks[k] = ridge(sample[k], d.behind, direction, noise) })
		var all, widths []float64
		for _, frame := range peaks {
			all = append(all, frame...)
		}
		if contrast = still.Quantile(all, 0.75); !(contrast > 2*noise) {
			return nil
		}
		for k, trace := range traces {
			for x, c := range trace {
				if peaks[k][x] >= contrast {
					widths = append(widths, c.crossing[halfWidth])
				}
			}
		}
		half := still.Median(widths)
		d.usual = crossing{softness: max(half-math.Ln2, -math.Ln2), halfWidth: half, area: half + math.Ln2}
		for _, trace := range traces {
			for x, c := range trace {
				trace[x].crossing = d.usual
				trace[x].crossing[row] = c.crossing[row]
			}
		}
		d.uncover(sample, traces)
	}
	// Until it is fitted, the line's colour is the wall's with the contrast added.
	d.front = still.NewImage(wall.Picture)
	for i := range d.front.Pix {
		d.front.Pix[i] = d.behind.Pix[i] + float32(contrast)*direction[i%wall.Channels]
	}
	return d
}

// ridge follows the path on which a frame differs most from the wall in a direction of colour. It gives each column's
// peak, and the middle and half width of the run of pixels that reach half of that.
func ridge(frame, wall still.Image, direction still.Colour, noise float64) (trace []column, peaks []float64) {
	lead := direction.Lead(frame, wall)
	evidence := newEvidence(frame.Width, frame.Height)
	for p, v := range lead.Blurred(0, 1).Pix {
		evidence.Pix[p%frame.Width*frame.Height+p/frame.Width] = temper(v / float32(noise))
	}
	trace, peaks = make([]column, frame.Width), make([]float64, frame.Width)
	for x, y := range bestPath(evidence) {
		at := func(y int) float32 { return lead.Pix[lead.Index(x, min(max(y, 0), frame.Height-1))] }
		peak, top, bottom := max(at(y-1), at(y), at(y+1)), y, y
		for top > 0 && at(top-1) > peak/2 {
			top--
		}
		for bottom < frame.Height-1 && at(bottom+1) > peak/2 {
			bottom++
		}
		peaks[x], trace[x].crossing = float64(peak), crossing{row: float64(top+bottom) / 2, halfWidth: math.Log(float64(bottom-top+1) / 2)}
	}
	return trace, peaks
}
