package kvae

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// sites are the places at which the encoder reads the field, one for each of its outputs.
type sites struct {
	count   int
	centres []point     // as fractions of the mesh's bounding box, from its left and top
	places  []fem.Point // the same, in the mesh's units
	// blind lists the sites that lie off the mesh, and so read nothing.
	blind []int
	// Each site is a weighted sum of probes.
	probes  []statfem.Probe
	weights *sparse.Matrix
	// shapes reads the probes from the space's unknowns.
	shapes *sparse.Matrix
}

func newSites(network nn.Spec, domain *statfem.Domain) (*sites, error) {
	s := &sites{count: network.Latents()}
	if domain.Mesh == nil {
		for _, name := range domain.Problem.Equation.Variables {
			s.probes = append(s.probes, statfem.Probe{Variable: name})
		}
		s.weights, s.shapes = sparse.Identity(s.count), sparse.Identity(s.count)
		return s, nil
	}
	s.centres = evenCentres(s.count, domain.Mesh.Dim)
	if network.Network == nn.Aligned {
		s.centres = network.Centres()
	}
	low, high := domain.Mesh.Bounds()
	var points []fem.Point
	var owners []int
	var shares []float64
	for site, c := range s.centres {
		at := fem.Point{low[0] + c[0]*(high[0]-low[0]), high[1] - c[1]*(high[1]-low[1])}
		s.places = append(s.places, at)
		if domain.CheckProbe(statfem.Probe{At: at}) != nil {
			s.blind = append(s.blind, site)
			continue
		}
		taps, weights := siteTaps(domain, at)
		for i, tap := range taps {
			points, owners, shares = append(points, tap), append(owners, site), append(shares, weights[i])
			s.probes = append(s.probes, statfem.Probe{At: tap})
		}
	}
	weights := sparse.NewBuilder(s.count, len(points))
	for probe, site := range owners {
		weights.Add(site, probe, shares[probe])
	}
	s.weights = weights.Build()
	var err error
	s.shapes, err = domain.Problem.Space.Interpolate(points, 0)
	return s, err
}

func evenCentres(count, dim int) []point {
	across, down := count, 1
	if dim == 2 {
		across = int(math.Sqrt(float64(count)))
		down = across
	}
	centres := make([]point, count)
	for i := range centres {
		centres[i] = point{(float64(i%across) + 0.5) / float64(across), (float64(i/across) + 0.5) / float64(down)}
	}
	return centres
}

// siteTaps returns the points and weights that read the field at a site. Linear elements
// on a line are far more accurate at their vertices than between them, where they cut the
// top off every peak, so there a site is read from a cubic through the four nearest vertices.
func siteTaps(domain *statfem.Domain, at fem.Point) ([]fem.Point, []float64) {
	vertices := domain.Mesh.Vertices
	if domain.Mesh.Dim != 1 || domain.Problem.Size > len(vertices) {
		return []fem.Point{at}, []float64{1}
	}
	nodes := make([]float64, len(vertices))
	for i, vertex := range vertices {
		nodes[i] = vertex[0]
	}
	first, weights := cubicTaps(nodes, at[0])
	return vertices[first:][:len(weights)], weights
}

// cubicTaps returns the weights of the polynomial through up to four of the rising nodes about x, and the first of those nodes.
func cubicTaps(nodes []float64, x float64) (first int, weights []float64) {
	weights = make([]float64, min(4, len(nodes)))
	after, _ := slices.BinarySearch(nodes, x)
	first = min(max(after-2, 0), len(nodes)-len(weights))
	near := nodes[first:][:len(weights)]
	for i, own := range near {
		weights[i] = 1
		for j, other := range near {
			if j != i {
				weights[i] *= (x - other) / (own - other)
			}
		}
	}
	return first, weights
}

// read returns the value at each site of a field given by its unknowns.
func (s *sites) read(unknowns []float64) []float64 {
	probed, values := make([]float64, len(s.probes)), make([]float64, s.count)
	s.shapes.Mul(probed, unknowns, 1)
	s.weights.Mul(values, probed, 1)
	return values
}

// observe returns the map from a system's state to the sites and then the extra probes, in the encoder's units.
func (s *sites) observe(system *statfem.System, extra []statfem.Probe, t Tuning) (kalman.Readout, error) {
	probed, err := system.Observe(append(s.probes[:len(s.probes):len(s.probes)], extra...))
	if err != nil {
		return kalman.Readout{}, err
	}
	rows := s.count + len(extra)
	out := kalman.Readout{C: dense.New(rows, probed.C.Cols), Shift: make([]float64, rows)}
	var tail *sparse.Builder
	if probed.Tail != nil {
		tail = sparse.NewBuilder(rows, probed.Tail.Cols)
	}
	add := func(row, probe int, weight float64) {
		kernel.Axpy(weight, probed.C.Row(probe), out.C.Row(row))
		if probed.Shift != nil {
			out.Shift[row] += weight * probed.Shift[probe]
		}
		if tail != nil {
			columns, values := probed.Tail.Row(probe)
			for k, column := range columns {
				tail.Add(row, column, weight*values[k])
			}
		}
	}
	for site := range s.count {
		probes, weights := s.weights.Row(site)
		for k, probe := range probes {
			add(site, probe, weights[k]/t.Scale)
		}
		if len(probes) > 0 {
			out.Shift[site] -= t.Offset / t.Scale
		}
	}
	for i := range extra { // a gauge reads in its own units
		add(s.count+i, len(s.probes)+i, 1)
	}
	if tail != nil {
		out.Tail = tail.Build()
	}
	return out, nil
}

// atVertices carries a readout of the sites over to the vertices, in the field's units, for dynamics whose state is not the field.
func (s *sites) atVertices(domain *statfem.Domain, atSites kalman.Readout, t Tuning) kalman.Readout {
	weights := dense.Identity(s.count)
	if domain.Mesh != nil {
		weights = dense.New(domain.Outputs(), s.count)
		for vertex, at := range domain.Mesh.Vertices {
			copy(weights.Row(vertex), s.weightsAt(statfem.Probe{At: at}))
		}
	}
	weights.Scale(t.Scale)
	field := kalman.Readout{C: dense.Product(weights, atSites.C), Shift: slices.Repeat([]float64{t.Offset}, weights.Rows)}
	for vertex := range field.Shift {
		field.Shift[vertex] += kernel.Dot(atSites.Shift, weights.Row(vertex))
	}
	return field
}

// weightsAt gives the value that a probe reads from those at the sites, which on a mesh form a grid.
func (s *sites) weightsAt(probe statfem.Probe) []float64 {
	weights := make([]float64, s.count)
	if s.places == nil {
		weights[max(0, slices.IndexFunc(s.probes, func(p statfem.Probe) bool { return p.Variable == probe.Variable }))] = 1
		return weights
	}
	var nodes, along [2][]float64
	for axis := range nodes {
		for _, place := range s.places {
			nodes[axis] = append(nodes[axis], place[axis])
		}
		slices.Sort(nodes[axis])
		nodes[axis] = slices.Compact(nodes[axis])
		along[axis] = make([]float64, len(nodes[axis]))
		first, taps := cubicTaps(nodes[axis], probe.At[axis])
		copy(along[axis][first:], taps)
	}
	for site, place := range s.places {
		weights[site] = along[0][slices.Index(nodes[0], place[0])] * along[1][slices.Index(nodes[1], place[1])]
	}
	return weights
}
