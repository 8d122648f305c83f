package statfem

import (
	"math"
	"math/bits"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

const (
	flowCacheBytes = 128 << 20
	mostFlows      = 1024 // in each of the two caches
	// droppedBits are rounded off a gap, which merges those that differ only by the rounding of time stamps.
	droppedBits = 28
	digitBits   = 5
)

// propagator steps a linear system in its coordinates, one uncoupled block at a time.
type propagator struct {
	sizes      []int
	generators []affine
	speeds     []float64
	rank       int
	scheme     Scheme
	substeps   int

	// Gaps of one digit are kept apart, so that the many others do not crowd them out.
	lock           sync.RWMutex
	digits, joined map[float64]*flow
}

// flow is the step over one gap.
type flow struct {
	move, noise dense.Blocks
	shift       []float64
	transition  kalman.Transition
}

func newPropagator(generator affine, sizes []int, rank int, physics Physics) *propagator {
	p := &propagator{sizes: sizes, rank: rank, scheme: physics.Scheme, substeps: physics.Substeps}
	p.digits, p.joined = map[float64]*flow{}, map[float64]*flow{}
	first := 0
	for _, size := range sizes {
		end := first + size
		block := affine{generator.move.Slice(first, end, first, end).Clone(), generator.noise.Slice(first, end, first, end).Clone(), generator.shift[first:end]}
		p.generators, p.speeds, first = append(p.generators, block), append(p.speeds, fastestRate(block.move)), end
	}
	return p
}

func roundGap(gap float64) float64 {
	return math.Float64frombits((math.Float64bits(gap) + 1<<(droppedBits-1)) >> droppedBits << droppedBits)
}

// over returns the flow across a rounded gap. It depends on the gap alone, not on what was cached.
func (p *propagator) over(gap float64) (*flow, error) {
	flows := p.digits
	if _, digit := splitGap(gap); digit != 0 {
		flows = p.joined
	}
	p.lock.RLock()
	f := flows[gap]
	p.lock.RUnlock()
	if f != nil {
		return f, nil
	}
	blocks, err := p.integrate(gap)
	if err != nil {
		return nil, err
	}
	f = &flow{move: dense.NewBlocks(p.sizes), noise: dense.NewBlocks(p.sizes)}
	f.move.Data, f.noise.Data = f.move.Data[:0], f.noise.Data[:0]
	for _, block := range blocks {
		f.move.Data, f.noise.Data = append(f.move.Data, block.move.Data...), append(f.noise.Data, block.noise.Data...)
		f.shift = append(f.shift, block.shift...)
	}
	f.transition = kalman.Transition{F: f.move.Leading(p.rank), Q: f.noise.Leading(p.rank)}

	p.lock.Lock()
	defer p.lock.Unlock()
	if len(flows) > min(mostFlows, max(16, flowCacheBytes/2/(16*len(f.move.Data)))) {
		clear(flows)
	}
	flows[gap] = f
	return f, nil
}

func (p *propagator) integrate(gap float64) ([]affine, error) {
	blocks := make([]affine, len(p.generators))
	if p.substeps > 0 {
		for i, generator := range p.generators {
			step, err := generator.thetaStep(p.scheme.implicitness(), gap/float64(p.substeps))
			if err != nil {
				return nil, err
			}
			blocks[i] = step.times(p.substeps)
		}
		return blocks, nil
	}
	head, digit := splitGap(gap)
	if digit == 0 || len(p.sizes) == sum(p.sizes) {
		for i, generator := range p.generators {
			blocks[i] = generator.exact(gap, p.speeds[i])
		}
		return blocks, nil
	}
	// A logger's jitter makes every gap different, but their digits recur, and joining two flows is far cheaper than finding one.
	first, err := p.over(head)
	if err != nil {
		return nil, err
	}
	second, err := p.over(digit)
	if err != nil {
		return nil, err
	}
	blocks, after := first.blocks(), second.blocks()
	for i := range blocks {
		blocks[i] = blocks[i].then(after[i])
	}
	return blocks, nil
}

// splitGap takes the last digit that is not zero off a gap written in base 32. A gap of one digit is left whole.
func splitGap(gap float64) (head, digit float64) {
	raw := math.Float64bits(gap)
	exponent, last := int(raw>>52), bits.TrailingZeros64(raw|1<<52)
	drop := last + digitBits - (exponent+last)%digitBits
	if drop > 52 {
		return gap, 0
	}
	head = math.Float64frombits(raw >> drop << drop)
	return head, gap - head
}

func (f *flow) blocks() (blocks []affine) {
	noise := f.noise.Data
	for first, move := range f.move.All {
		blocks = append(blocks, affine{move, dense.From(move.Rows, move.Rows, noise), f.shift[first : first+move.Rows]})
		noise = noise[len(move.Data):]
	}
	return blocks
}

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}
