package kvae

import (
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// anchor ties each first frame's encoding to its known state. The bound alone is nearly blind to the field's scale.
func (t *trainer) anchor(b *batch) {
	if t.Starts == nil {
		return
	}
	var rows []int
	var known, misses []float64
	add := func(row, clip int) {
		rows = append(rows, row)
		for site, value := range t.encoding(clip) {
			known, misses = append(known, value), append(misses, value-b.mean.At(row, site))
		}
	}
	for i, w := range b.windows {
		if w.From == 0 {
			add(b.firsts[i], w.Clip)
		}
	}
	for i, clip := range b.anchors {
		add(b.filmed()+i, clip)
	}
	// Held firmly to a few noisy frames, the aligned network would learn their noise by heart. So the noisier
	// they are, the more it is held to the trend of its misses alone, which is all that its scale depends on.
	const quiet = 3 * readingFloor
	if own := quiet * t.precision(); own < 1 && t.spec.Network == nn.Aligned && t.spec.Dynamics == Physics {
		for i, trend := range cubicTrend(known, misses) {
			misses[i] = trend + own*(misses[i]-trend)
		}
	}
	precision := float64(b.filmed()) / float64(len(rows)) / anchorVariance
	for i, miss := range misses {
		b.dMean.Data[rows[i/b.mean.Cols]*b.mean.Cols+i%b.mean.Cols] += precision * miss
	}
}

// cubicTrend returns the cubic in x that comes closest to y, at each x. It returns y itself if there is none.
func cubicTrend(x, y []float64) []float64 {
	powers := dense.New(len(x), 4)
	for i, v := range x {
		copy(powers.Row(i), []float64{1, v, v * v, v * v * v})
	}
	curve, err := regress(dense.Product(dense.From(1, len(y), y), powers), dense.Product(powers.Transposed(), powers))
	if err != nil {
		return y
	}
	trend := make([]float64, len(x))
	dense.MulVec(trend, powers, curve.Data)
	return trend
}

// pinned reports whether the guide has to hold the encoder's scale, for want of known states.
func (t *trainer) pinned() bool { return t.Starts == nil && t.spec.Dynamics != None }

// pin keeps the encoding's level, and its slope against the guide, as they were. Its shape stays free.
func (t *trainer) pin(b *batch) {
	if !t.pinned() || t.space == nil {
		return
	}
	stride := t.guide.templates.Rows
	guided := b.guided.Data
	for first := range stride {
		var level, slope float64
		for i := first; i < len(guided); i += stride {
			level += b.mean.Data[i] - guided[i]
			slope += (b.mean.Data[i] - guided[i]) * guided[i]
		}
		weight := float64(stride) / float64(len(guided)) / pinVariance
		for i := first; i < len(guided); i += stride {
			b.dMean.Data[i] -= weight * (level + slope*guided[i])
		}
	}
}
