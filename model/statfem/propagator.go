package statfem

import (
	"math"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

const (
	flowCacheBytes = 48 << 20
	// A gap is rounded to leadingBits + 3·digitBits bits, which merges those that differ only by the rounding of time stamps.
	leadingBits = 9
	digitBits   = 5
	droppedBits = 52 - leadingBits - 3*digitBits
)

// propagator steps a linear system in its coordinates, one uncoupled block at a time.
type propagator struct {
	sizes      []int
	generators []affine
	speeds     []float64
	rank       int
	scheme     Scheme
	substeps   int

	lock  sync.RWMutex
	flows map[float64]*flow
}

// flow is the step over one gap.
type flow struct {
	move, noise dense.Blocks
	shift       []float64
	transition  kalman.Transition
}

func newPropagator(generator affine, sizes []int, rank int, physics Physics) *propagator {
	p := &propagator{sizes: sizes, rank: rank, scheme: physics.Scheme, substeps: physics.Substeps, flows: map[float64]*flow{}}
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
	p.lock.RLock()
	f := p.flows[gap]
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
	if len(p.flows) > max(16, flowCacheBytes/(32*len(f.move.Data)+512)) {
		clear(p.flows)
	}
	p.flows[gap] = f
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

// splitGap takes the last digit that is not zero off a rounded gap. The leading bits have none.
func splitGap(gap float64) (head, digit float64) {
	for drop := droppedBits + digitBits; drop <= 52-leadingBits; drop += digitBits {
		if head = math.Float64frombits(math.Float64bits(gap) >> drop << drop); head != gap {
			return head, gap - head
		}
	}
	return gap, 0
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
