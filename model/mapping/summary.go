package mapping

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// Map is one parameter at every vertex of the mesh.
type Map struct {
	Summary
	// Value is the estimate, and Lower and Upper its 90% band at each vertex.
	Value, Lower, Upper []float64 `json:"-"`
	// Differs is 1 where the map is above its typical value beyond doubt, −1 where it is below, and 0 elsewhere.
	Differs []float64 `json:"-"`
	// Hidden is the share, from 0 to 1, of a broad flaw at each vertex that the data would miss.
	Hidden []float64 `json:"-"`
}

// IsUnseen reports whether the data would miss much of a flaw at a vertex.
func (m *Map) IsUnseen(vertex int) bool { return m.Hidden[vertex] > mostHidden }

// Summary is a map in a few numbers.
type Summary struct {
	// Uniform is false if the map differs from its typical value somewhere beyond doubt, or surely varies by over a tenth.
	Uniform bool `json:"uniform"`
	// ProbabilityVaries is that the parameter is not the same everywhere, from even odds before the data.
	ProbabilityVaries float64 `json:"probability_varies"`
	// Typical is the value in the middle half of the sample.
	Typical float64 `json:"typical"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	// Size is how much the map likeliest varies, as a share for a parameter that cannot be negative, and Length over what distance.
	Size   float64 `json:"size"`
	Length float64 `json:"length"`
	// Unseen is the share of the vertices at which the data would miss much of a flaw.
	Unseen float64 `json:"unseen"`
	// Flaws are the regions that differ beyond doubt, the clearest first.
	Flaws []Flaw `json:"flaws"`
	// Determined is false if a check failed, or the data see too little; Note says which.
	Determined bool   `json:"determined"`
	Note       string `json:"note,omitempty"`
}

// Flaw is one connected region in which a map differs from its typical value.
type Flaw struct {
	// At is where it differs most, and Value the map there, with its 90% band.
	At    []float64 `json:"at"`
	Value float64   `json:"value"`
	Lower float64   `json:"lower"`
	Upper float64   `json:"upper"`
	// Share is that of the vertices which lie in it.
	Share float64 `json:"share"`
}

const (
	// doubt is the chance that a flaw is claimed anywhere in a sample that has none.
	doubt = 0.05
	// material is the share of a parameter past which a change is more than a mesh's error can be trusted to be.
	material = 0.1
	// mostHidden is the share of a flaw past which a place counts as unseen. A finite number of modes lets
	// the data glimpse every place, so even one that they cannot see has only about half hidden.
	mostHidden = 1.0 / 3
)

// drawing is what one map is drawn from, at each vertex of a mesh, in positions.
type drawing struct {
	parameter
	mesh  *fem.Mesh
	modes dense.Matrix
	// root has rootᵀ·root for the covariance of the modes' weights.
	root                    dense.Matrix
	mean, meshError, hidden []float64
	// reach is the size of a flaw that might lie where the data see nothing.
	reach  float64
	varies float64
}

func (d drawing) draw() *Map {
	m := &Map{Hidden: d.hidden, Differs: make([]float64, len(d.mean)), Summary: Summary{ProbabilityVaries: d.varies, Determined: true}}
	parts := dense.Product(d.modes, d.root.Transposed())
	for i, mean := range d.mean {
		// Evidence that a sample is uniform where it was seen says nothing of where it was not. The share that is hidden is squared,
		// so that places which are half resolved, between sensors, keep about the band that the fitted texture gives them.
		unseen := d.reach * min(2*d.hidden[i]*d.hidden[i], 1)
		half := stats.Band90 * math.Sqrt(kernel.Dot(parts.Row(i), parts.Row(i))+d.meshError[i]*d.meshError[i]+unseen*unseen)
		m.Value, m.Lower, m.Upper = append(m.Value, d.value(mean)), append(m.Lower, d.value(mean-half)), append(m.Upper, d.value(mean+half))
		if m.IsUnseen(i) {
			m.Unseen += 1 / float64(len(d.mean))
		}
	}
	typical, clarity := d.contrast(parts)
	for i, c := range clarity {
		if d.varies > 1-doubt && math.Abs(c) > 1 && !m.IsUnseen(i) {
			m.Differs[i] = math.Copysign(1, c)
		}
	}
	m.Typical, m.Min, m.Max, m.Unseen = d.value(typical), slices.Min(m.Value), slices.Max(m.Value), min(m.Unseen, 1)
	m.Flaws = d.flaws(m, clarity)
	m.Uniform = len(m.Flaws) == 0
	return m
}

// contrast returns the mean of the middle half of the map, and each vertex's difference from it in units of a band that holds
// at all vertices at once. parts has each vertex's independent errors, and is overwritten.
func (d drawing) contrast(parts dense.Matrix) (typical float64, clarity []float64) {
	order := make([]int, len(d.mean))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.mean[a], d.mean[b]) })
	middle, shared := order[len(order)/4:len(order)-len(order)/4], make([]float64, parts.Cols)
	for _, i := range middle {
		typical += d.mean[i] / float64(len(middle))
		kernel.Axpy(1/float64(len(middle)), parts.Row(i), shared)
	}
	sd := make([]float64, len(d.mean))
	for i := range sd {
		kernel.Axpy(-1, shared, parts.Row(i))
		sd[i] = math.Sqrt(kernel.Dot(parts.Row(i), parts.Row(i))) + math.SmallestNonzeroFloat64
	}
	// The band's width is a quantile of the largest error anywhere, over draws from the posterior.
	const draws = 400
	random, normal, worst := rand.New(rand.NewPCG(1, 2)), dense.New(parts.Cols, draws), make([]float64, draws)
	for i := range normal.Data {
		normal.Data[i] = random.NormFloat64()
	}
	errors := dense.Product(parts, normal)
	for i := range errors.Rows {
		for k, e := range errors.Row(i) {
			worst[k] = max(worst[k], math.Abs(e)/sd[i])
		}
	}
	slices.Sort(worst)
	meshError := max(slices.Max(d.meshError), -slices.Min(d.meshError))
	for i, mean := range d.mean {
		clarity = append(clarity, (mean-typical)/(worst[draws-int(doubt*draws)]*sd[i]+meshError+math.SmallestNonzeroFloat64))
	}
	return typical, clarity
}

// flaws gathers the vertices that differ into connected regions.
func (d drawing) flaws(m *Map, clarity []float64) []Flaw {
	space := fem.NewSpace(d.mesh, fem.Linear)
	neighbours, vertexOf := space.Zeros(), make([]int, space.Size())
	var order []int
	for vertex := range d.mean {
		if vertexOf[space.Unknown(vertex)] = vertex; m.Differs[vertex] != 0 {
			order = append(order, vertex)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(clarity[b]), math.Abs(clarity[a])) })
	flaws, taken := []Flaw{}, make([]bool, space.Size())
	for _, seed := range order {
		if taken[space.Unknown(seed)] {
			continue
		}
		region, worst, sign := []int{space.Unknown(seed)}, seed, m.Differs[seed]
		taken[region[0]] = true
		for i := 0; i < len(region); i++ {
			if vertex := vertexOf[region[i]]; sign*d.mean[vertex] > sign*d.mean[worst] {
				worst = vertex
			}
			near, _ := neighbours.Row(region[i])
			for _, node := range near {
				if !taken[node] && m.Differs[vertexOf[node]] == sign {
					taken[node], region = true, append(region, node)
				}
			}
		}
		at := d.mesh.Vertices[worst]
		flaws = append(flaws, Flaw{at[:d.mesh.Dim], m.Value[worst], m.Lower[worst], m.Upper[worst], float64(len(region)) / float64(space.Size())})
	}
	return flaws
}
