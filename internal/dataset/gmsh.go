package dataset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// gmsh parses a Gmsh file line by line. It keeps its first error, after which it reads zeros.
type gmsh struct {
	*lines
	meshBuilder
	current line
	fields  []string
	problem error
	version string
	// names holds the names of the physical groups of lines, and curves the groups of each curve.
	names  map[int]string
	curves map[int][]int
}

func (u *upload) readGmsh() (*Dataset, error) {
	// The shortest lines, of about 16 bytes, each make a triangle or a node, with its entry in a map and room to grow.
	const bytesPerByte, mostBytes = 6, 128*MaxNodes + 128*maxElements
	if _, err := u.reserve("the mesh", min(bytesPerByte*float64(u.length), mostBytes)); err != nil {
		return nil, err
	}
	g := &gmsh{lines: u.lines(), meshBuilder: newMeshBuilder(), names: map[int]string{}, curves: map[int][]int{}}
	for next, ok := g.next(); ok && g.problem == nil; next, ok = g.next() {
		if name, found := strings.CutPrefix(strings.TrimSpace(next.text), "$"); found {
			g.current = next
			g.section(name)
		}
	}
	if err := cmp.Or(g.err(), g.problem); err != nil {
		return nil, err
	}
	if g.version == "" {
		return nil, refuse("a Gmsh file starts with $MeshFormat")
	}
	return g.build(u, g.names)
}

func (g *gmsh) fail(format string, args ...any) {
	if g.problem == nil {
		g.problem = refuse("line %d: "+format, append([]any{g.current.number}, args...)...)
	}
}

// advance moves to the next line that is not blank, and reports whether all is well.
func (g *gmsh) advance() bool {
	for g.fields = nil; g.problem == nil && len(g.fields) == 0; {
		next, ok := g.next()
		if !ok {
			g.fail("the file is cut short")
			break
		}
		g.current, g.fields = next, strings.Fields(next.text)
	}
	return g.problem == nil
}

func (g *gmsh) field(i int) string {
	if i < 0 || i >= len(g.fields) {
		g.fail("%.60q has too few numbers", g.current.text)
		return "0"
	}
	return g.fields[i]
}

func (g *gmsh) integer(i int) int {
	n, err := strconv.ParseInt(g.field(i), 10, 48)
	if err != nil {
		g.fail("%.60q is not a whole number", g.field(i))
		return 0
	}
	return int(n)
}

func (g *gmsh) point(first int) (p [3]float64) {
	for i := range p {
		var err error
		if p[i], err = strconv.ParseFloat(g.field(first+i), 64); err != nil || !usable(p[i]) {
			g.fail("%.60q is not a coordinate", g.field(first+i))
		}
	}
	return p
}

// within refuses a count that is past its limit.
func (g *gmsh) within(count, limit int, what string) {
	if count > limit && g.problem == nil {
		g.problem = tooLarge("a mesh may have at most %d %s, and this one has %d or more", limit, what, count)
	}
}

// repeat calls visit on each of the next count lines.
func (g *gmsh) repeat(count int, visit func()) {
	for ; count > 0 && g.advance(); count-- {
		visit()
	}
}

func (g *gmsh) section(name string) {
	read, known := map[string]func(){
		"MeshFormat": g.format, "PhysicalNames": g.physicalNames, "Entities": g.entities, "Nodes": g.nodeSection, "ParametricNodes": g.nodeSection, "Elements": g.elementSection,
		"PartitionedEntities": func() { g.fail("the mesh is partitioned: save it whole") },
	}[name]
	if known && g.version == "" && name != "MeshFormat" {
		g.fail("$MeshFormat must come first")
	}
	if known && g.advance() {
		read()
	}
	for g.advance() && g.fields[0] != "$End"+name {
		if known {
			g.fail("$End%s was expected here, going by the section's counts", name)
		}
	}
}

func (g *gmsh) format() {
	g.version = g.field(0)
	switch {
	case g.version != "4.1" && g.version != "2" && !strings.HasPrefix(g.version, "2."):
		g.fail("Gmsh format %.10s cannot be read: save it with -format msh41 or -format msh22", g.version)
	case g.integer(1) != 0:
		g.fail("the mesh is in Gmsh's binary form: save it as ASCII (Mesh.Binary = 0)")
	}
}

func (g *gmsh) physicalNames() {
	g.within(g.integer(0), maxGroups, "physical groups")
	g.repeat(g.integer(0), func() {
		if _, quoted, _ := strings.Cut(g.current.text, `"`); g.integer(0) == 1 {
			g.names[g.integer(1)] = strings.TrimSuffix(strings.TrimSpace(quoted), `"`)
		}
	})
}

func (g *gmsh) entities() {
	points, curves, others := g.integer(0), g.integer(1), g.integer(2)+g.integer(3)
	g.within(curves, MaxNodes, "curves")
	g.repeat(points, func() {})
	g.repeat(curves, func() {
		var groups []int
		for i := 0; i < g.integer(7) && g.problem == nil; i++ {
			groups = append(groups, max(g.integer(8+i), -g.integer(8+i))) // the sign is a direction
		}
		g.curves[g.integer(0)] = groups
	})
	g.repeat(others, func() {})
}

func (g *gmsh) node(tag int, at [3]float64) {
	if !g.addNode(tag, at) {
		g.fail("node %d is listed twice", tag)
	}
	g.within(len(g.nodes), MaxNodes, "nodes")
}

func (g *gmsh) nodeSection() {
	if g.version != "4.1" {
		g.within(g.integer(0), MaxNodes, "nodes")
		g.repeat(g.integer(0), func() { g.node(g.integer(0), g.point(1)) })
		return
	}
	g.within(g.integer(1), MaxNodes, "nodes")
	g.repeat(g.integer(0), func() {
		var tags []int
		g.within(g.integer(3), MaxNodes, "nodes")
		g.repeat(g.integer(3), func() { tags = append(tags, g.integer(0)) })
		g.repeat(len(tags), func() {
			g.node(tags[0], g.point(0))
			tags = tags[1:]
		})
	})
}

func (g *gmsh) elementSection() {
	if g.version != "4.1" {
		g.within(g.integer(0), maxElements, "elements")
		g.repeat(g.integer(0), func() {
			var groups []int
			if g.integer(2) > 0 && g.integer(3) != 0 {
				groups = []int{max(g.integer(3), -g.integer(3))}
			}
			g.element(g.integer(1), 3+g.integer(2), groups)
		})
		return
	}
	g.within(g.integer(1), maxElements, "elements")
	g.repeat(g.integer(0), func() {
		groups, kind := g.curves[g.integer(1)], g.integer(2)
		g.repeat(g.integer(3), func() { g.element(kind, 1, groups) })
	})
}

// typesByCorners lists Gmsh's types of points, lines, triangles and quadrangles, complete or not, up to the tenth order.
var typesByCorners = [][]int{
	1: {15},
	2: {1, 8, 26, 27, 28, 62, 63, 64, 65, 66},
	3: {2, 9, 20, 21, 22, 23, 24, 25, 42, 43, 44, 45, 46, 52, 53, 54, 55, 56},
	4: {3, 10, 16, 36, 37, 38, 39, 40, 41, 47, 48, 49, 50, 51, 57, 58, 59, 60, 61},
}

// element adds the current line's element, whose nodes start at the given field.
func (g *gmsh) element(kind, first int, groups []int) {
	count := slices.IndexFunc(typesByCorners, func(types []int) bool { return slices.Contains(types, kind) })
	if count < 0 {
		g.fail("Gmsh's element type %d is not a line, a triangle or a quadrangle: the mesh must be two-dimensional", kind)
		return
	}
	corners := make([]int, count)
	for i := range corners {
		var found bool
		if corners[i], found = g.index[g.integer(first+i)]; !found {
			g.fail("there is no node %d", g.integer(first+i))
		}
	}
	if g.problem != nil {
		return
	}
	g.curved = g.curved || len(g.fields) > first+count
	if !g.addElement(corners, groups) {
		g.fail("element %s has no area, or crosses itself", g.field(0))
	}
	g.within(g.elements, maxElements, "elements")
	g.within(len(g.edges), maxGroups, "physical groups")
}
