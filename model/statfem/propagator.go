package statfem

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

const (
	flowCacheBytes = 128 << 20
	mostFlows      = 1024 // in each cache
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
	order      int
	usual      float64 // a gap
	signals    int     // if positive, the coordinates after so many move nothing but themselves

	// Gaps of one digit are kept apart, so that the many others do not crowd them out.
	asked, digits, joined cache[*flow]
	spans                 cache[dense.Matrix]
}

// flow is the step over one gap.
type flow struct {
	move, noise dense.Blocks
	drive       dense.Matrix
	shift       []float64
	all         []float64 // of which those are parts
	gap         float64
	transition  kalman.Transition
}

// cache holds what was made for some gaps. It starts afresh when it is full.
type cache[T any] struct {
	lock  sync.RWMutex
	byGap map[float64]T
	most  int
}

func (c *cache[T]) get(gap float64, build func() (T, error)) (T, error) {
	c.lock.RLock()
	value, found := c.byGap[gap]
	c.lock.RUnlock()
	if found {
		return value, nil
	}
	value, err := build()
	if err != nil {
		return value, err
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.byGap == nil || len(c.byGap) > c.most {
		c.byGap = map[float64]T{}
	}
	c.byGap[gap] = value
	return value, nil
}

func newPropagator(generator affine, sizes []int, rank int, d *Domain) *propagator {
	p := &propagator{sizes: sizes, rank: rank, scheme: d.Physics.Scheme, substeps: d.Physics.Substeps, order: d.order}
	first, entries := 0, 0
	for _, size := range sizes {
		block := generator.block(first, first+size)
		p.generators, p.speeds = append(p.generators, block), append(p.speeds, fastestRate(block.move))
		first, entries = first+size, entries+size*(2*size+powers*block.drive.Cols)
	}
	room := flowCacheBytes / 4 / (8 * entries)
	p.digits.most, p.joined.most, p.spans.most = min(mostFlows, max(16, room)), min(mostFlows, max(4, room)), max(1, room/spanNodes)
	p.asked.most = p.joined.most
	return p
}

func roundGap(gap float64) float64 {
	return math.Float64frombits((math.Float64bits(gap) + 1<<(droppedBits-1)) >> droppedBits << droppedBits)
}

// over returns the flow across a rounded gap. It depends on the gap alone, not on what was cached.
func (p *propagator) over(ctx context.Context, gap float64) (*flow, error) {
	return p.asked.get(gap, func() (*flow, error) {
		found, err := p.integrate(ctx, gap)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		f := *found
		f.transition = kalman.Transition{F: f.move.Leading(p.rank), Q: f.noise.Leading(p.rank)}
		if p.signals > 0 {
			f.transition.F = f.transition.F.WithShaft(p.signals)
		}
		return &f, nil
	})
}

func (p *propagator) newFlow(gap float64) *flow {
	size, entries, amplitudes := sum(p.sizes), 0, powers*p.generators[0].drive.Cols
	for _, side := range p.sizes {
		entries += side * side
	}
	all := make([]float64, 2*entries+size+size*amplitudes)
	return &flow{
		move: dense.BlocksFrom(p.sizes, all), noise: dense.BlocksFrom(p.sizes, all[entries:]), gap: gap, all: all,
		shift: all[2*entries:][:size], drive: dense.From(size, amplitudes, all[2*entries+size:]),
	}
}

// gather makes a flow of its blocks.
func (p *propagator) gather(gap float64, block func(i int) affine) *flow {
	f, entries, rows := p.newFlow(gap), 0, 0
	for i, size := range p.sizes {
		b := block(i)
		copy(f.move.Data[entries:], b.move.Data)
		copy(f.noise.Data[entries:], b.noise.Data)
		copy(f.drive.Data[rows*f.drive.Cols:], b.drive.Data)
		copy(f.shift[rows:], b.shift)
		entries, rows = entries+size*size, rows+size
	}
	return f
}

func (p *propagator) integrate(ctx context.Context, gap float64) (*flow, error) {
	if p.substeps > 0 {
		steps := make([]affine, len(p.generators))
		for i, generator := range p.generators {
			var err error
			if steps[i], err = generator.thetaStep(p.scheme.implicitness(), gap/float64(p.substeps)); err != nil {
				return nil, err
			}
		}
		return p.gather(gap, func(i int) affine { return steps[i].times(ctx, p.substeps) }), nil
	}
	if gap == p.usual || len(p.sizes) == sum(p.sizes) {
		return p.exact(ctx, gap), nil
	}
	// Frames that were dropped or skipped leave whole multiples of the usual gap, to within the rounding of both.
	if count := math.Round(gap / p.usual); count >= 1 && count <= 64 && math.Abs(gap/(count*p.usual)-1) < 1.0/(1<<(51-droppedBits)) {
		usual, err := p.over(ctx, p.usual)
		if err != nil {
			return nil, err
		}
		steps := usual.blocks()
		return p.gather(gap, func(i int) affine { return steps[i].times(ctx, int(count)) }), nil
	}
	if f, err := p.interpolate(ctx, gap); f != nil || err != nil {
		return f, err
	}
	return p.joinedOver(ctx, gap)
}

func (p *propagator) exact(ctx context.Context, gap float64) *flow {
	return p.gather(gap, func(i int) affine { return p.generators[i].exact(ctx, gap, p.speeds[i]) })
}

// joinedOver makes a flow of two shorter ones. A logger's jitter makes every gap different, but their digits recur, and joining two flows is far cheaper than finding one.
func (p *propagator) joinedOver(ctx context.Context, gap float64) (*flow, error) {
	flows := &p.joined
	head, rest := splitGap(gap, digitBits)
	if rest == 0 {
		flows = &p.digits
		head, rest = splitGap(gap, 1)
	}
	return flows.get(gap, func() (*flow, error) {
		if rest == 0 && 4*slices.Max(p.speeds)*gap <= 1 {
			return p.exact(ctx, gap), ctx.Err()
		} else if rest == 0 {
			head, rest = gap/2, gap/2
		}
		first, err := p.joinedOver(ctx, head)
		if err != nil {
			return nil, err
		}
		second := first
		if rest != head {
			second, err = p.joinedOver(ctx, rest)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		before, after := first.blocks(), second.blocks()
		return p.gather(gap, func(i int) affine { return before[i].then(after[i]) }), nil
	})
}

// splitGap takes the last digit that is not zero off a gap written in digits of so many bits. A gap of one digit is left whole.
func splitGap(gap float64, digitBits int) (head, digit float64) {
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
		blocks = append(blocks, affine{
			move: move, noise: dense.From(move.Rows, move.Rows, noise), gap: f.gap,
			drive: f.drive.Slice(first, first+move.Rows, 0, f.drive.Cols), shift: f.shift[first : first+move.Rows],
		})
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
