package nn

import "github.com/fieldtwin/fieldtwin/internal/cores"

// Sizes, in floats, that bound the memory of a step however many frames it has.
const (
	tileBudget  = 1 << 19 // one tile's buffers, so that they stay in the cache
	keptBudget  = 1 << 25 // the encoder's buffers kept for BackEncode; the rest are recomputed
	shardBudget = 1 << 28 // all the shards' own buffers
	spareBudget = 1 << 25 // the same, where they are more than the cores
)

const (
	maxTile = 96 // frames
	// Processors with more than two cores often mix fast and slow ones. Spare shards
	// cost a little cache, and let the fast ones take more of the work.
	shardsPerCore = 4
	// A shard fills and reads its gradient and what it derives once a step, however few its frames.
	// With this many multiplications for each of those floats, that is about a twentieth of its time.
	workPerFloat = 150
)

// A plan says how the frames of a call are split up.
type plan struct {
	tile   int // the frames that go through the layers together
	cores  int
	shards int // at most
	worth  int // the fewest frames that pay for a spare shard
	kept   int // the tiles that a shard keeps for BackEncode
}

func (d *design) plan() plan {
	encoder, decoder := d.encoder.floats(), d.decoder.floats()
	// Every tile passes over all the weights, so a network with many gets a larger one.
	tile := min(max(max(tileBudget, 2*d.weights())/max(encoder, decoder), 1), maxTile)
	p := plan{tile: tile}
	fixed := d.layers().total((*layerInfo).backFloats) + d.layers().total((*layerInfo).aheadFloats)
	encode, decode := d.multiplications()
	p.worth = max(tile, workPerFloat*fixed/(encode+decode))
	shard := fixed + tile*(encoder+decoder)
	p.cores = min(cores.Count(), max(shardBudget/shard, 2))
	p.shards = p.cores
	if p.cores > 2 {
		p.shards *= min(max(spareBudget/(p.cores*shard), 1), shardsPerCore)
	}
	p.kept = keptBudget / (p.shards * tile * encoder)
	return p
}

// shardsFor gives every core the same number of shards: one, or as many as still pay.
func (p plan) shardsFor(frames int) int {
	return min(p.cores*max(frames/(p.cores*p.worth), 1), p.shards, frames)
}

// Memory estimates the bytes that a Network holds when it trains on so many frames
// a step, or, given zero, when it only infers and decodes.
func (s Spec) Memory(framesPerStep int) int64 {
	d := s.design()
	p, weights := d.plan(), int64(d.weights())
	encoder, decoder := int64(p.tile*d.encoder.floats()), int64(p.tile*d.decoder.floats())
	// Graphs; the weights, flipped too, and two moments; tables; canvases.
	total := 1<<18 + 4*weights + (encoder+decoder)/2 + 8*int64(s.frameBytes())
	total += int64(p.shards) * (encoder + decoder + int64(scratchFloats+d.layers().total((*layerInfo).aheadFloats)))
	if framesPerStep > 0 {
		shards := p.shardsFor(framesPerStep)
		kept := min(p.kept, ceilDiv(framesPerStep, shards*p.tile))
		total += int64(shards) * (int64(d.layers().total((*layerInfo).backFloats)) + int64(kept)*encoder)
	}
	return 4 * total
}
