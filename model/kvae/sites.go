package kvae

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// sites are the places at which the encoder reads the field, one for each of its outputs.
type sites struct {
	count   int
	centres []point // as fractions of the mesh's bounding box, from its left and top
	probes  []statfem.Probe
	// blind lists the sites that lie off the mesh, and so read nothing. Their probes are at its first vertex.
	blind []int
}

func newSites(network nn.Spec, domain *statfem.Domain) *sites {
	s := &sites{count: network.Latents()}
	if domain.Mesh == nil {
		for _, name := range domain.Problem.Equation.Variables {
			s.probes = append(s.probes, statfem.Probe{Variable: name})
		}
		return s
	}
	s.centres = evenCentres(s.count, domain.Mesh.Dim)
	if network.Network == nn.Aligned {
		s.centres = network.Centres()
	}
	for site, c := range s.centres {
		probe := statfem.Probe{At: camera.Place(domain.Mesh, c[0], c[1]), Cubic: true}
		if domain.CheckProbe(probe) != nil {
			s.blind, probe.At = append(s.blind, site), domain.Mesh.Vertices[0]
		}
		s.probes = append(s.probes, probe)
	}
	return s
}

// fillBlind sets the blind sites' columns.
func (s *sites) fillBlind(values dense.Matrix, value float64) {
	for _, site := range s.blind {
		values.Slice(0, values.Rows, site, site+1).Fill(value)
	}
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

// toVertices has a row for each vertex or variable, with the weights that carry the sites' values over to it. On a mesh the sites form a grid.
func (s *sites) toVertices(domain *statfem.Domain) dense.Matrix {
	if domain.Mesh == nil {
		return dense.Identity(s.count)
	}
	weights := dense.New(domain.Outputs(), s.count)
	weights.Fill(1)
	for axis := range domain.Mesh.Dim {
		places := make([]float64, s.count)
		for site, c := range s.centres {
			places[site] = camera.Place(domain.Mesh, c[0], c[1])[axis]
		}
		nodes := slices.Compact(slices.Sorted(slices.Values(places)))
		for vertex, at := range domain.Mesh.Vertices {
			along := make([]float64, len(nodes))
			first, taps := statfem.CubicTaps(nodes, at[axis])
			copy(along[first:], taps)
			for site, place := range places {
				weights.Row(vertex)[site] *= along[slices.Index(nodes, place)]
			}
		}
	}
	return weights
}
