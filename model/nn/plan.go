package nn

import "github.com/fieldtwin/fieldtwin/internal/cores"

// Sizes, in floats, that bound the memory of a step however many frames it has.
const (
	tileBudget  = 1 << 19 // one tile's buffers, so that they stay in the cache
	keptBudget  = 1 << 25 // the encoder's buffers kept for BackEncode; the rest are recomputed
	laneBudget  = 1 << 28 // all the lanes' own buffers
	spareBudget = 1 << 25 // the same, where they are more than the cores
)

const (
	maxTile = 96 // frames
	// Processors with more than two cores often mix fast and slow ones. Spare lanes
	// cost a little cache, and let the fast ones take more of the work.
	lanesPerCore = 4
	// A lane fills and reads its gradient and what it derives once a step, however few its frames.
	// With this many multiplications for each of those floats, that is about a twentieth of its time.
	workPerFloat = 150
)

// A plan says how the frames of a call are split up.
type plan struct {
	tile  int // the frames that go through the layers together
	cores int
	lanes int // at most
	worth int // the fewest frames that pay for a spare lane
	kept  int // the tiles that a lane keeps for BackEncode
}

func (d *design) plan() plan {
	encoder, decoder := d.encoder.floats(), d.decoder.floats()
	// Every tile passes over all the weights, so a network with many gets a larger one.
	tile := min(max(max(tileBudget, 2*d.weights())/max(encoder, decoder), 1), maxTile)
	p := plan{tile: tile}
	fixed := d.layers().total((*layerInfo).backFloats) + d.layers().total((*layerInfo).aheadFloats)
	encode, decode := d.multiplications()
	p.worth = max(tile, workPerFloat*fixed/(encode+decode))
	lane := fixed + tile*(encoder+decoder)
	p.cores = min(cores.Count(), max(laneBudget/lane, 2))
	p.lanes = p.cores
	if p.cores > 2 {
		p.lanes *= min(max(spareBudget/(p.cores*lane), 1), lanesPerCore)
	}
	p.kept = keptBudget / (p.lanes * tile * encoder)
	return p
}

// lanesFor gives every core the same number of lanes: one, or as many as still pay.
func (p plan) lanesFor(frames int) int {
	return min(p.cores*max(frames/(p.cores*p.worth), 1), p.lanes, frames)
}

// Memory estimates the bytes that a Network holds when it trains on so many frames
// a step, or, given zero, when it only infers and decodes.
func (s Spec) Memory(framesPerStep int) int64 {
	d := s.design()
	p, weights := d.plan(), int64(d.weights())
	encoder, decoder := int64(p.tile*d.encoder.floats()), int64(p.tile*d.decoder.floats())
	// Graphs; the weights, flipped too, and two moments; tables; canvases.
	total := 1<<18 + 4*weights + (encoder+decoder)/2 + 8*int64(s.frameBytes())
	total += int64(p.lanes) * (encoder + decoder + int64(scratchFloats+d.layers().total((*layerInfo).aheadFloats)))
	if framesPerStep > 0 {
		lanes := p.lanesFor(framesPerStep)
		kept := min(p.kept, ceilDiv(framesPerStep, lanes*p.tile))
		total += int64(lanes) * (int64(d.layers().total((*layerInfo).backFloats)) + int64(kept)*encoder)
	}
	return 4 * total
}
