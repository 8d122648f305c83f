package mapping

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// smoothnesses run from a map with steps and cracks to one with none.
var smoothnesses = []float64{0.5, 2, 8}

// lattice is the textures that one map may have, all equally likely, with the other maps' held.
// Sizes and lengths are spaced by factors of √2.
type lattice struct {
	*unknowns
	likelihood quadratic
	textures   []texture
	which      int

	sizes, lengths []float64
	evidence       map[node]float64
}

// node indexes a size, a length and a smoothness.
type node [3]int

func (u *unknowns) newLattice(q quadratic, textures []texture, which int) *lattice {
	p := u.maps[which]
	l := &lattice{unknowns: u, likelihood: q, textures: textures, which: which, evidence: map[node]float64{}}
	// A map that varies by less than the doubt in its mean is as good as uniform. The largest changes by a factor of 50 or so.
	least := 1 / math.Sqrt(q.information.At(p.first, p.first)+1/(1e8*p.unit*p.unit))
	most := max(1e4*least, 2*p.unit)
	if p.log {
		least, most = min(max(least, 1e-3), 0.25), 2
	}
	for size := most; size >= max(least, most/1e6); size /= math.Sqrt2 {
		l.sizes = append(l.sizes, size)
	}
	for length := u.home.Extent(); len(l.lengths) == 0 || length*length*slices.Max(u.wavenumber2) > 4; length /= math.Sqrt2 {
		l.lengths = append(l.lengths, length)
	}
	return l
}

func (l *lattice) holds(n node) bool {
	return min(n[0], n[1], n[2]) >= 0 && n[0] < len(l.sizes) && n[1] < len(l.lengths) && n[2] < len(smoothnesses)
}

func (l *lattice) texture(n node) texture {
	return texture{l.sizes[n[0]], l.lengths[n[1]], smoothnesses[n[2]]}
}

func (l *lattice) belief(t texture) *belief {
	textures := slices.Clone(l.textures)
	textures[l.which] = t
	return l.prior(textures).update(l.likelihood)
}

// visit finds the evidence at those of the nodes that are new, and returns them.
func (l *lattice) visit(nodes []node) (fresh []node) {
	for _, n := range nodes {
		if _, known := l.evidence[n]; !known {
			l.evidence[n], fresh = 0, append(fresh, n)
		}
	}
	found := make([]float64, len(fresh))
	cores.Do(len(fresh), func(i int) { found[i] = l.belief(l.texture(fresh[i])).logEvidence })
	for i, n := range fresh {
		l.evidence[n] = found[i]
	}
	return fresh
}

// explore scans the sizes, and spreads out from every node that is within reach of the best, in log evidence. It returns those, best first.
func (l *lattice) explore(reach float64) (near []node) {
	var next []node
	for size := 0; size < len(l.sizes); size += 2 {
		next = append(next, node{size, len(l.lengths) / 2, 1})
	}
	for len(next) > 0 {
		near = append(near, l.visit(next)...)
		slices.SortStableFunc(near, func(a, b node) int { return cmp.Compare(l.evidence[b], l.evidence[a]) })
		best := l.evidence[near[0]]
		near, next = slices.DeleteFunc(near, func(n node) bool { return l.evidence[n] < best-reach }), nil
		for _, n := range near {
			// Size and length trade off, so their ridge runs along a diagonal.
			for _, step := range []node{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}, {0, 1, 1}} {
				for _, sign := range []int{1, -1} {
					beside := node{n[0] + sign*step[0], n[1] + sign*step[1], n[2] + sign*step[2]}
					if _, known := l.evidence[beside]; !known && l.holds(beside) {
						next = append(next, beside)
					}
				}
			}
		}
	}
	return near
}

// likeliest returns each map's likeliest texture, taking them in turn.
func (u *unknowns) likeliest(q quadratic, textures []texture) []texture {
	textures = slices.Clone(textures)
	for which := range textures {
		l := u.newLattice(q, textures, which)
		textures[which] = l.texture(l.explore(0)[0])
	}
	return textures
}

// mixture is the posterior of the unknowns, averaged over one map's textures and the chance that it is uniform.
type mixture struct {
	mean []float64
	cov  dense.Matrix
	// varies is the probability that the map is not uniform, which was a half before the data.
	varies float64
}

func (l *lattice) average() mixture {
	const reach = 6 // what lies beyond has a quarter of a percent of the best's weight, and falls fast
	near, flat := l.explore(reach), l.belief(texture{})
	share := -math.Log(float64(len(l.sizes) * len(l.lengths) * len(smoothnesses)))
	top := max(flat.logEvidence, l.evidence[near[0]]+share)
	m, total := mixture{mean: make([]float64, l.count), cov: dense.New(l.count, l.count)}, 0.0
	add := func(b *belief, logWeight float64) {
		weight := math.Exp(logWeight - top)
		kernel.Axpy(-1, l.likelihood.at, b.mean) // so that the squares do not cancel
		kernel.Axpy(weight, b.mean, m.mean)
		offset, square := dense.From(1, l.count, b.mean), b.cov()
		dense.MulT(dense.Add, square, offset, offset)
		m.cov.AddScaled(weight, square)
		total += weight
	}
	for batch := range slices.Chunk(near, 2*cores.Count()) {
		beliefs := make([]*belief, len(batch))
		cores.Do(len(batch), func(i int) { beliefs[i] = l.belief(l.texture(batch[i])) })
		for _, b := range beliefs {
			add(b, b.logEvidence+share)
		}
	}
	varying := total
	add(flat, flat.logEvidence)
	offset := dense.From(1, l.count, m.mean)
	offset.Scale(1 / total)
	m.cov.Scale(1 / total)
	dense.MulT(dense.Subtract, m.cov, offset, offset)
	kernel.Axpy(1, l.likelihood.at, m.mean)
	m.varies = varying / total
	return m
}
