package kalman

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Condensed is an observer whose rows cost no more than the state does, however many readings they have, as a frame's do.
// Where those outnumber the state's uncertain entries, it gives one reading for each entry, with the same information.
// The posterior is the same. The likelihood and the innovations are not those of the readings.
type Condensed struct{ Observer }

// condensing is what an Observation keeps for a Condensed.
type condensing struct {
	source                         Observation
	whitened, information, scratch Matrix
	root                           Matrix
	misses, pull, floors           []float64
}

// Observe implements Observer.
func (c Condensed) Observe(row int, mean []float64, o *Observation) {
	if o.condensing == nil {
		o.condensing = &condensing{}
	}
	w := o.condensing
	c.Observer.Observe(row, mean, &w.source)
	count, rank := len(w.source.Seen), w.source.C.Cols
	o.Kept = false
	if count <= rank {
		o.Seen, o.Miss, o.Noise = append(o.Seen[:0], w.source.Seen...), append(o.Miss[:0], w.source.Miss...), append(o.Noise[:0], w.source.Noise...)
		o.C.Resize(w.source.C.Rows, rank)
		o.C.CopyFrom(w.source.C)
		return
	}
	w.weigh()
	o.Seen, o.Noise, o.Miss = o.Seen[:0], o.Noise[:0], slices.Grow(o.Miss[:0], rank)[:rank]
	for i := range rank {
		o.Seen, o.Noise = append(o.Seen, i), append(o.Noise, 1)
	}
	// With J = L Lᵀ, readings L⁻¹h of Lᵀx with unit noise have the information J and the pull h.
	o.C.Resize(rank, rank)
	dense.Mul(dense.Set, o.C, w.root, w.information)
	dense.MulVec(o.Miss, w.root, w.pull)
}

// weigh finds the source's information CᵀR⁻¹C, the inverse of its root, and its pull CᵀR⁻¹·miss.
func (w *condensing) weigh() {
	const rounding = 1e-12 // keeps the root finite along what no reading sees
	count, rank := len(w.source.Seen), w.source.C.Cols
	w.whitened.Resize(count, rank)
	w.whitened.CopyFrom(w.source.C)
	w.misses, w.pull, w.floors = w.misses[:0], slices.Grow(w.pull[:0], rank)[:rank], w.floors[:0]
	for i, variance := range w.source.Noise {
		w.whitened.Slice(i, i+1, 0, rank).Scale(1 / math.Sqrt(variance))
		w.misses = append(w.misses, w.source.Miss[i]/math.Sqrt(variance))
	}
	dense.MulVecT(dense.Set, w.pull, w.whitened, w.misses)
	for _, m := range []*Matrix{&w.information, &w.scratch, &w.root} {
		m.Resize(rank, rank)
	}
	dense.MulT(dense.Set, w.information, w.whitened, w.whitened)
	for i := range rank {
		w.floors = append(w.floors, max(rounding*w.information.At(i, i), 1e-100))
	}
	w.scratch.CopyFrom(w.information)
	dense.InverseRoot(w.root, w.scratch, w.floors)
}
