package dataset

import (
	"reflect"
	"strings"
	"testing"
)

// Both files hold a unit square as a quadrangle, a clockwise triangle to its right, and a node that nothing uses.
const (
	mesh22 = `$MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
2
1 7 "cold side"
2 7 "plate"
$EndPhysicalNames
$Nodes
6
10 0 0 0
15 9 9 0
20 1 0 0
30 1 1 0
40 0 1 0
50 2 0 0
$EndNodes
$Elements
6
1 15 2 0 1 15
2 1 2 7 1 40 10
3 1 2 8 2 30 50
4 3 2 7 1 10 20 30 40
5 2 2 7 1 20 30 50
6 2 2 9 1 20 30 50
$EndElements
`
	mesh41 = `$MeshFormat
4.1 0 8
$EndMeshFormat
$Comments
$Nodes in a comment
$EndComments
$PhysicalNames
1
1 7 "cold side"
$EndPhysicalNames
$Entities
1 2 1 0
1 9 9 0 0
1 0 0 0 0 1 0 1 -7 0
2 1 0 0 2 1 0 1 8 0
1 0 0 0 2 1 0 0 0
$EndEntities
$Nodes
2 6 10 50
1 1 1 2
10
15
0 0 0 0.5
9 9 0 0.7
2 1 0 4
20
30
40
50
1 0 0
1 1 0
0 1 0
2 0 0
$EndNodes
$Elements
4 4 1 4
1 1 1 1
1 40 10
1 2 1 1
2 30 50
2 1 3 1
3 10 20 30 40
2 1 2 1
4 20 30 50
$EndElements
`
)

func TestGmshHigherOrdersAndParametricNodes(t *testing.T) {
	const file = `$MeshFormat
2.2 0 8
$EndMeshFormat
$ParametricNodes
5
1 0 0 0 0 1
2 2 0 0 0 2
3 2 1 0 0 3
4 0 1 0 0 4
5 1 0 0 1 1 0.5
$EndParametricNodes
$Elements
2
1 27 2 7 1 1 2 5 5 5
2 39 2 8 1 1 2 3 4 5 5 5 5 5 5 5 5
$EndElements
`
	if s := mustRead(t, []byte(file), "").Summary.Mesh; s.Points != 4 || s.Triangles != 2 || s.Boundaries["7"] != 1 || s.Extent[2] != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestBothGmshFormats(t *testing.T) {
	want := &Mesh{
		Points:     [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {2, 0}},
		Triangles:  [][3]int{{0, 1, 2}, {0, 2, 3}, {1, 4, 2}},
		Boundaries: map[string][][2]int{"cold side": {{3, 0}}, "8": {{2, 4}}},
	}
	for _, text := range []string{mesh22, mesh41, "\ufeff" + strings.ReplaceAll(mesh41, "\n", " \r\n")} {
		if d := mustRead(t, []byte(text), ""); !reflect.DeepEqual(d.Mesh, want) || len(d.Summary.Notes) != 2 {
			t.Errorf("got %+v, with notes %q", d.Mesh, d.Summary.Notes)
		}
	}
}

func TestDartIsCutAlongItsInnerDiagonal(t *testing.T) {
	dart := strings.NewReplacer("20 1 0 0", "20 5 0.5 0", "30 1 1 0", "30 0 1 0", "40 0 1 0", "40 1 0.5 0").Replace(mesh22)
	if got := mustRead(t, []byte(dart), "").Mesh.Triangles[:2]; !reflect.DeepEqual(got, [][3]int{{1, 2, 3}, {1, 3, 0}}) {
		t.Errorf("got %v", got)
	}
}

func TestGmshRefusals(t *testing.T) {
	for _, c := range [][]string{
		{"2.2 0 8", "2.2 1 8", "ASCII"},
		{"2.2 0 8", "4 0 8", "msh41"},
		{"5 2 2 7 1 20 30 50", "5 4 2 7 1 20 30 50 10", "line 24", "two-dimensional"},
		{"20 30 50\n6", "20 30 51\n6", "line 24", "node 51"},
		{"15 9 9", "10 9 9", "line 12", "twice"},
		{"50 2 0 0", "50 2 nan 0", "line 16", "nan"},
		{"50 2 0 0", "50 2 0 1", "plane"},
		{"50 2 0 0", "50 1 2 0", "no area"},
		{"10 20 30 40", "10 30 20 40", "crosses"},
		{"1 40 10", "1 40 15", "cold side"},
		{"$Elements\n6", "$Elements\n5", "line 25", "$EndElements"},
		{"$EndElements", "", "cut short"},
	} {
		t.Run(c[len(c)-1], func(t *testing.T) {
			_, err := readBytes([]byte(strings.Replace(mesh22, c[0], c[1], 1)), "")
			wantRefusal(t, err, c[2:]...)
		})
	}
}
