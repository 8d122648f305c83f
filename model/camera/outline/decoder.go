package outline

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// decoder states a steady frame:
//
//	pixel = behind + cover · (front − behind) + noise
//
// For a surface, behind and front are the pictures of its two sides. For a line, front is its own colour.
type decoder struct {
	surface       bool
	behind, front still.Image
	// doubts are the variances of the pixels of behind and of front. They are large where the outline never uncovers one.
	doubts [2]still.Image
	// usual and spread are the mean and the standard deviation of the prior on a crossing's shape.
	usual, spread crossing
	// noise is that of the values near the outline, and misfit their mean cost in the usual column.
	noise, misfit float64
	// tilt is how many rows a level outline drops from one column to the next.
	tilt float64
}

// column is what was found in one.
type column struct {
	crossing
	variances crossing
	misfit    float64
	seen      bool
}

// unknowns is how many of a crossing's numbers count.
func (d *decoder) unknowns() int {
	if d.surface {
		return softness + 1
	}
	return numbers
}

// trace finds the outline in every column of a frame.
func (d *decoder) trace(frame still.Image) []column {
	columns := make([]column, frame.Width)
	starts := d.search(frame)
	for x, start := range starts {
		columns[x] = d.fit(frame, x, start)
	}
	seen := make([]bool, len(columns))
	for x, c := range columns {
		seen[x] = c.seen
	}
	for x, start := range starts {
		if columns[x].seen = seen[x] && !isolated(seen, x); !columns[x].seen {
			columns[x].crossing = d.usual
			columns[x].crossing[row] = start
		}
	}
	return columns
}

// isolated reports whether most of a column's neighbours are unseen. Of the columns behind a hand, a few fit by chance.
func isolated(seen []bool, x int) bool {
	const reach = 4
	near, count := seen[max(x-reach, 0):min(x+reach+1, len(seen))], 0
	for _, is := range near {
		if is {
			count++
		}
	}
	return count <= reach
}

// margin is how many pixels beyond its reach an outline is fitted to, so that it can move and widen.
const margin = 2

// fit finds a column's likeliest crossing by Gauss-Newton steps.
func (d *decoder) fit(frame still.Image, x int, start float64) column {
	const steps, settled = 10, 0.01
	c := column{crossing: d.usual}
	c.crossing[row] = start
	// Until the profile is in place, its own misfit must not be taken for specks.
	doubt := d.contrast(x, start) / 4
	var normal still.Normal
	for range steps {
		p, precision := newProfile(c.crossing, d.surface), 1/(d.noise*d.noise+doubt*doubt)
		normal = still.Normal{Size: d.unknowns()}
		d.eachValue(frame, x, p, func(_ int, residual, contrast, _ float64, slopes crossing) {
			weight := precision * still.Weight(residual*residual*precision)
			normal.Add(slopes[:normal.Size], residual/contrast, weight*contrast*contrast)
		})
		normal.Prior(row, 0, p.reach()+margin)
		for i := softness; i < normal.Size; i++ {
			normal.Prior(i, d.usual[i]-c.crossing[i], d.spread[i])
		}
		step := normal.Solve()
		// A step is trusted as far as the profile is straight.
		shrink := max(1, math.Abs(step[row])/(p.softness+p.half/2), 2*math.Abs(step[softness]), 2*math.Abs(step[halfWidth]), 2*math.Abs(step[area]))
		for i := range normal.Size {
			c.crossing[i] += step[i] / shrink
		}
		c.crossing[softness], c.crossing[halfWidth] = max(c.crossing[softness], math.Log(sharpest)), max(c.crossing[halfWidth], math.Log(sharpest))
		if doubt < d.noise/2 && math.Abs(step[row]) < settled {
			break
		}
		doubt /= 3
	}
	for i := range normal.Size {
		var unit [still.MostUnknowns]float64
		unit[i] = 1
		c.variances[i] = normal.Variance(unit)
	}
	d.judge(frame, x, &c)
	return c
}

// contrast is the greatest difference between front and behind in any channel, at a row.
func (d *decoder) contrast(x int, at float64) (most float64) {
	first := d.behind.Index(x, min(max(int(at), 0), d.behind.Height-1))
	for i := first; i < first+d.behind.Channels; i++ {
		most = max(most, math.Abs(float64(d.front.Pix[i]-d.behind.Pix[i])))
	}
	return most
}

// eachValue visits the values of a column that lie near a profile and could show it.
func (d *decoder) eachValue(frame still.Image, x int, p profile, visit func(index int, residual, contrast, cover float64, slopes crossing)) {
	from, to := p.rows(margin, frame.Height)
	for y := from; y < to; y++ {
		cover, slopes := p.cover(y)
		for i := frame.Index(x, y); i < frame.Index(x+1, y); i++ {
			if contrast := float64(d.front.Pix[i] - d.behind.Pix[i]); contrast != 0 && !still.Missing(frame.Pix[i]) {
				visit(i, float64(frame.Pix[i]-d.behind.Pix[i])-cover*contrast, contrast, cover, slopes)
			}
		}
	}
}

// judge decides whether a fitted crossing is the outline, and not a hand's edge or the noise of a column that it has left.
// It adds to the row's variance what the errors of the two pictures do to it.
func (d *decoder) judge(frame still.Image, x int, c *column) {
	p := newProfile(c.crossing, d.surface)
	var count, pull, lasting float64
	var with, misfit, allBehind, allFront still.Costs
	// In the misfit, a speck counts as no more than five standard deviations.
	const speck = 5 * 5
	precision := 1 / (d.noise * d.noise)
	d.eachValue(frame, x, p, func(i int, residual, contrast, cover float64, slopes crossing) {
		behind, front := residual+cover*contrast, residual+(cover-1)*contrast
		with.Add(residual * residual * precision)
		misfit.Add(min(residual*residual*precision, speck))
		allBehind.Add(behind * behind * precision)
		allFront.Add(front * front * precision)
		count++
		slope, pixel := contrast*slopes[row], i/frame.Channels
		pull += slope * slope
		lasting += slope * slope * ((1-cover)*(1-cover)*float64(d.doubts[0].Pix[pixel]) + cover*cover*float64(d.doubts[1].Pix[pixel]))
	})
	c.misfit = misfit.Sum() / count
	// The outline must beat its absence by more than its numbers could by chance, at a nat each.
	stands := min(allBehind.Sum(), allFront.Sum())-with.Sum() > float64(d.unknowns())
	// Noise three times the usual, or a speck in every third value, costs 2 nats a value more.
	fits := c.misfit < d.misfit+2
	inside := p.row-p.half > -0.5 && p.row+p.half < float64(frame.Height)-0.5
	const unlike = 3
	c.seen = stands && fits && inside && math.Abs(c.crossing[area]-d.usual[area]) < math.Log(unlike)
	if c.variances[row] += lasting / (pull * pull); d.hardEdged() {
		c.variances[row] = 1.0 / 12
	}
}

// hardEdged reports whether the pixels are either covered or not. The outline may then be anywhere between two centres.
func (d *decoder) hardEdged() bool { return d.usual[softness] < math.Log(1.3*sharpest) }

// paint draws the outline into one column of a picture of what is behind.
func (d *decoder) paint(dst still.Image, x int, c crossing) {
	p := newProfile(c, d.surface)
	from, to := p.rows(margin, dst.Height)
	if d.surface {
		to = dst.Height
	}
	for y := from; y < to; y++ {
		cover, _ := p.cover(y)
		for i := dst.Index(x, y); i < dst.Index(x+1, y); i++ {
			dst.Pix[i] += float32(cover) * (d.front.Pix[i] - dst.Pix[i])
		}
	}
}
