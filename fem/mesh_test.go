package fem_test

import (
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
)

// disks meshes count unit disks, 3 apart along x, in rings. The first one's edge is "rim".
func disks(count, rings int) *fem.Mesh {
	var points []fem.Point
	var triangles [][3]int
	var rim [][2]int
	spokes := 6 * rings
	for disk := range count {
		centre := len(points)
		at := func(ring, spoke int) int { return centre + 1 + ring*spokes + spoke%spokes }
		points = append(points, fem.Point{3 * float64(disk), 0})
		for k := range rings * spokes {
			ring, spoke := k/spokes, k%spokes
			radius, angle := float64(ring+1)/float64(rings), 2*math.Pi*float64(spoke)/float64(spokes)
			points = append(points, fem.Point{3*float64(disk) + radius*math.Cos(angle), radius * math.Sin(angle)})
			if ring == 0 {
				triangles = append(triangles, [3]int{centre, at(0, spoke), at(0, spoke+1)})
			} else { // one each way round
				triangles = append(triangles, [3]int{at(ring-1, spoke), at(ring, spoke), at(ring, spoke+1)}, [3]int{at(ring-1, spoke), at(ring-1, spoke+1), at(ring, spoke+1)})
			}
			if disk == 0 && ring == rings-1 {
				rim = append(rim, [2]int{at(ring, spoke), at(ring, spoke+1)})
			}
		}
	}
	return must(fem.NewMesh(points, triangles, map[string][][2]int{"rim": rim}))
}
