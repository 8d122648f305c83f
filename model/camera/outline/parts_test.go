package outline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProfileSlopesMatchDifferences(t *testing.T) {
	const step = 1e-3
	for _, surface := range []bool{false, true} {
		c := crossing{row: 5.3, softness: -0.2, halfWidth: 0.4, area: 0.9}
		covered := 0.0
		for y := range 12 {
			cover, slopes := newProfile(c, surface).cover(y)
			covered += cover
			for i, slope := range slopes {
				up, down := c, c
				up[i], down[i] = c[i]+step, c[i]-step
				a, _ := newProfile(up, surface).cover(y)
				b, _ := newProfile(down, surface).cover(y)
				if want := (a - b) / (2 * step); math.Abs(slope-want) > 5e-3 {
					t.Errorf("surface %v, row %d, number %d: slope %g, want %g", surface, y, i, slope, want)
				}
			}
		}
		if want := map[bool]float64{false: math.Exp(c[area]), true: 11.5 - c[row]}[surface]; math.Abs(covered-want) > 1e-3 {
			t.Errorf("surface %v covers %g pixels, want %g", surface, covered, want)
		}
	}
}

func TestBestPathBeatsAllOthers(t *testing.T) {
	const columns, places = 4, 6
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		evidence := newEvidence(columns, places)
		for i := range evidence.Pix {
			evidence.Pix[i] = 6 * rng.Float32()
		}
		var want []int
		best := math.Inf(-1)
		for code := range places * places * places * places {
			path, sum := make([]int, columns), 0.0
			for x := range path {
				path[x], code = code%places, code/places
				sum += float64(evidence.Row(x)[path[x]]) - math.Abs(float64(path[x]-path[max(x-1, 0)]))
			}
			if sum > best {
				want, best = path, sum
			}
		}
		if got := bestPath(evidence); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
