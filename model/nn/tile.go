package nn

import (
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// A tile is the frames that a shard is working on.
type tile struct {
	frames int
	// fresh says that the gradient holds nothing yet, and is to be overwritten.
	fresh bool
	// first and last say where the tile is among its shard's in this call.
	first, last bool
	// hidden lasts from the way forward to the way back, and the other two for one layer.
	hidden, scratch []float32
	marks           []uint32
	// edition changes with the weights, and derived belongs to the op that is running.
	edition int
	derived *derived
}

// derived is what one op has worked out from an edition of its weights. Each shard works it out for itself:
// it is many times the weights' size, and far slower to fetch from a core that does not share its cache.
type derived struct {
	values  []float32
	edition int
}

// derive returns the running op's derived floats, which fill makes if they are out of date.
func (t *tile) derive(size int, fill func(values []float32)) []float32 {
	d := t.derived
	if d.values == nil {
		d.values = make([]float32, size)
	} else if d.edition == t.edition {
		return d.values
	}
	d.edition = t.edition
	fill(d.values)
	return d.values
}

// onto is how the first product of a backward pass meets the gradient.
func (t *tile) onto() kernel.Finish {
	if t.fresh {
		return kernel.Store
	}
	return kernel.Accumulate
}
