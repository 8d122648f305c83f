package outline

import (
	"image"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// mostSites bounds the cost of a fit. A wider picture has several columns to a site.
const mostSites = 64

// sites reads and draws a decoder's outline as heights at evenly spaced sites.
type sites struct{ *decoder }

func (s sites) count() int {
	each := (s.behind.Width + mostSites - 1) / mostSites
	return s.behind.Width / each
}

// span is a site's columns, as [from, to).
func (s sites) span(site int) (from, to int) {
	return site * s.behind.Width / s.count(), (site + 1) * s.behind.Width / s.count()
}

func (s sites) middle(site int) float64 {
	from, to := s.span(site)
	return float64(from+to-1) / 2
}

// flip turns a row into a height, and a height into a row, in a column.
func (s sites) flip(v, x float64) float64 {
	return float64(s.behind.Height-1)/2 + s.tilt*(x-float64(s.behind.Width-1)/2) - v
}

// Size leaves the pose empty: the outline is drawn with its usual blur.
func (s sites) Size() (sites, pose int) { return s.count(), 0 }

// Read averages a site's columns in pairs about its middle, so that a slope does not shift the height where some are unseen.
func (s sites) Read(frame still.Image, heights, variances, _ []float64) {
	trace := s.trace(frame)
	for site := range heights {
		var sum, precision float64
		for left, right := s.span(site); left < right; left, right = left+1, right-1 {
			if a, b := trace[left], trace[right-1]; a.seen && b.seen {
				weight := 4 / (a.variances[row] + b.variances[row])
				if left == right-1 {
					weight /= 2
				}
				sum, precision = sum+weight*(a.crossing[row]+b.crossing[row])/2, precision+weight
			}
		}
		if precision > 0 {
			heights[site], variances[site] = s.flip(sum/precision, s.middle(site)), 1/precision
		}
	}
}

// Hide drops the heights that lie in a part of the picture.
func (s sites) Hide(heights []float64, part image.Rectangle) {
	for site, height := range heights {
		if !math.IsNaN(height) && image.Pt(int(s.middle(site)), int(s.flip(height, s.middle(site)))).In(part) {
			heights[site] = math.NaN()
		}
	}
}

// Draw joins the heights by straight lines. A surface is carried across the sites that have none, and a line is not.
func (s sites) Draw(dst still.Image, heights, _ []float64) {
	copy(dst.Pix, s.behind.Pix)
	var known []int
	for site, height := range heights {
		if !math.IsNaN(height) {
			known = append(known, site)
		}
	}
	c, next := s.usual, 0
	for site, height := range heights {
		for x, to := s.span(site); x < to && len(known) > 0 && (s.surface || !math.IsNaN(height)); x++ {
			for next < len(known)-1 && s.middle(known[next]) < float64(x) {
				next++
			}
			left, right := known[max(next-1, 0)], known[next]
			share := min(max(float64(x)-s.middle(left), 0)/max(s.middle(right)-s.middle(left), 1), 1)
			c[row] = s.flip(heights[left]+share*(heights[right]-heights[left]), float64(x))
			s.paint(dst, x, c)
		}
	}
}
