package brightness

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// sites are a grid of blocks of cells, as fine as the mesh and the cells allow. Those off the mesh are left out.
type sites struct {
	probes []statfem.Probe
	// members has each site's cells, and places its index in the whole grid.
	members [][]int
	places  []int
	// across and down take the grid to the cells.
	across, down axis
}

// MostSites is how many a camera has at most.
func MostSites(domain *statfem.Domain) int {
	if domain.Mesh == nil {
		return 0
	}
	return int(math.Pow(float64(sitesAcross(domain)), float64(domain.Dim())))
}

func sitesAcross(domain *statfem.Domain) int {
	across := int(math.Round(math.Pow(float64(len(domain.Mesh.Vertices)), 1/float64(domain.Dim())))) - 1
	return min(max(across, 16), [...]int{1: 128, 2: 64}[domain.Dim()])
}

func newSites(l lens, domain *statfem.Domain) sites {
	most := sitesAcross(domain)
	return sitesIn(l, domain, min(most, l.Columns), min(most, l.Rows))
}

func sitesIn(l lens, domain *statfem.Domain, columns, rows int) sites {
	s := sites{across: newAxis(columns, l.Columns, l.Columns), down: newAxis(rows, l.Rows, l.Rows)}
	for place := range columns * rows {
		column, row := place%columns, place/columns
		probe := statfem.Probe{At: camera.Place(domain.Mesh, s.across.centres[column]*float64(l.Wide)/float64(l.Width), s.down.centres[row]*float64(l.Tall)/float64(l.Height))}
		if !domain.Mesh.Contains(probe.At) {
			continue
		}
		var cells []int
		for y := row * l.Rows / rows; y < (row+1)*l.Rows/rows; y++ {
			for x := column * l.Columns / columns; x < (column+1)*l.Columns/columns; x++ {
				cells = append(cells, y*l.Columns+x)
			}
		}
		s.probes, s.members, s.places = append(s.probes, probe), append(s.members, cells), append(s.places, place)
	}
	return s
}

// Sites implements camera.Camera.
func (s sites) Sites() []statfem.Probe { return slices.Clone(s.probes) }

// spread interpolates the sites' values at every cell. A cell with none around it is NaN.
func (s sites) spread(values []float64) []float64 {
	grid := slices.Repeat([]float64{math.NaN()}, len(s.across.centres)*len(s.down.centres))
	for site, place := range s.places {
		grid[place] = values[site]
	}
	return interpolate(grid, s.across, s.down)
}

// axis takes values for blocks of points along a line to each point.
type axis struct {
	centres []float64
	// Each point lies between the block before and the next, this share of the way.
	before []int
	shares []float64
}

// newAxis divides the first covered of the points among the blocks.
func newAxis(blocks, covered, points int) axis {
	a := axis{make([]float64, blocks), make([]int, points), make([]float64, points)}
	for block := range blocks {
		a.centres[block] = float64(block*covered/blocks+(block+1)*covered/blocks) / 2
	}
	for point := 0; point < points && blocks > 1; point++ {
		after, _ := slices.BinarySearch(a.centres, float64(point)+0.5)
		before := min(max(after-1, 0), blocks-2)
		a.before[point], a.shares[point] = before, min(max((float64(point)+0.5-a.centres[before])/(a.centres[before+1]-a.centres[before]), 0), 1)
	}
	return a
}

// interpolate is bilinear, among the values that are not NaN.
func interpolate(grid []float64, across, down axis) []float64 {
	out, width := make([]float64, 0, len(across.before)*len(down.before)), len(across.centres)
	for y, top := range down.before {
		for x, left := range across.before {
			var sum, weights float64
			for corner := range 4 {
				weight := math.Abs(float64(1-corner%2)-across.shares[x]) * math.Abs(float64(1-corner/2)-down.shares[y])
				if weight == 0 {
					continue
				}
				if v := grid[(top+corner/2)*width+left+corner%2]; !math.IsNaN(v) {
					sum, weights = sum+weight*v, weights+weight
				}
			}
			out = append(out, sum/weights)
		}
	}
	return out
}
