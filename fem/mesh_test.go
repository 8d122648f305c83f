package fem_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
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

func TestNewMeshTidiesItsInput(t *testing.T) {
	points := [][2]float64{{9, 9}, {0, 0}, {2, 0}, {2, 1}, {0, 1}}
	triangles := [][3]int{{1, 3, 2}, {1, 3, 4}, {4, 1, 3}}
	m := must(fem.NewMesh(points, triangles, map[string][][2]int{"base": {{2, 1}, {1, 2}}, "seam": {{1, 3}}}))
	if _, high := m.Bounds(); len(m.Vertices) != 4 || m.Cells() != 2 || high != (fem.Point{2, 1}) {
		t.Errorf("the unused point or the repeated triangle remains: %v, %v", m.Vertices, m.Triangles)
	}
	s := fem.NewSpace(m, fem.Linear)
	if area := floats.Sum(s.Mass().Values); math.Abs(area-2) > 1e-14 {
		t.Errorf("the area is %g", area)
	}
	if base := s.Boundary("base"); len(base.Points) != 2 || base.Normals[0] != (fem.Vector{Y: -1}) || !slices.Equal(m.BoundaryVertices("base"), []int{0, 1}) {
		t.Errorf("the base has points %v and normals %v", base.Points, base.Normals)
	}
	if m.Inner("base") || !m.Inner("seam") {
		t.Error("only the seam is inner")
	}
}

func TestBadMeshesAreRefused(t *testing.T) {
	refusal := func(_ *fem.Mesh, err error) error { return err }
	points := []fem.Point{{0, 0}, {1, 0}, {0, 1}, {2, 0}, {0.2, 0.2}, {math.NaN(), 0}}
	for _, c := range []struct {
		err   error
		cause string
	}{
		{refusal(fem.Interval(3, 0, 4, false)), "interval: the interval must run from low to high"},
		{refusal(fem.Interval(0, math.NaN(), 4, false)), "interval: "},
		{refusal(fem.Interval(0, math.Inf(1), 4, false)), "across"},
		{refusal(fem.Interval(1e12, 1e12+1, 4, false)), "move the origin"},
		{refusal(fem.Interval(0, 1, 0, false)), "elements: "},
		{refusal(fem.Interval(0, 1, 2, true)), "3 or more"},
		{refusal(fem.Interval(0, 1, 1e9, false)), "elements: 1000000000 elements are too many"},
		{refusal(fem.Rectangle(0, 0, 1, 1, math.MaxInt, math.MaxInt)), "too many"},
		{refusal(fem.Rectangle(0, 0, 1, 1, 800, 800)), "too many"},
		{refusal(fem.Rectangle(0, 1, 1, 1, 2, 2)), "rectangle: "},
		{refusal(fem.NewMesh(points, nil, nil)), "no triangles"},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 6}}, nil)), "uses point 6"},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 3}}, nil)), "no area"},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 5}}, nil)), "NaN"},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 2}, {0, 1, 4}}, nil)), "overlap"},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 2}}, map[string][][2]int{"loose": {{1, 3}}})), `"loose" has a line that is no edge`},
		{refusal(fem.NewMesh(points, [][3]int{{0, 1, 2}}, map[string][][2]int{"far": {{1, 9}}})), `"far" uses points`},
	} {
		if _, ok := errors.AsType[*fault.Error](c.err); !ok || !strings.Contains(c.err.Error(), c.cause) {
			t.Errorf("got %v, want a refusal with %q", c.err, c.cause)
		}
	}
}

// The divergence theorem for the field (x, y) ties together edge lengths, normals and areas.
func TestBoundariesEncloseTheMesh(t *testing.T) {
	for name, m := range map[string]*fem.Mesh{"interval": must(fem.Interval(1, 4, 5, false)), "rectangle": must(fem.Rectangle(1, 2, 4, 3, 3, 5)), "disk": disks(1, 3)} {
		s := fem.NewSpace(m, fem.Linear)
		outflow := func(q *fem.Quadrature) float64 {
			b := make([]float64, s.Size())
			for k, p := range q.Points {
				q.AddVector(b, k, func(v fem.Shape) float64 { return q.Normals[k].Dot(fem.Vector{X: p[0], Y: p[1]}) * v.Value })
			}
			return floats.Sum(b)
		}
		named, want := 0.0, float64(m.Dim)*floats.Sum(s.White().Values)
		for _, boundary := range m.BoundaryNames() {
			named += outflow(s.Boundary(boundary))
		}
		if whole := outflow(s.Outline()); math.Abs(whole-want) > 1e-12 || math.Abs(named-want) > 1e-12 {
			t.Errorf("%s: %g through the outline and %g through the named boundaries, want %g", name, whole, named, want)
		}
	}
}
