package nn

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// Along one side, the three taps w0 w1 w2 make four filters: w0, w1, w2 and w0+w2.
// A cell has five products, each taking one slot through one filter into another
// slot; package kernel's patterns say what the slots hold. Both sides together
// square all of this.
const (
	taps    = 3 * 3
	filters = 4 * 4
)

// A route is one product of a cell.
type route struct{ from, filter, to int }

var (
	// From SpreadLarge to CollectSmall.
	downRoutes = square([]route{{0, 0, 0}, {1, 1, 0}, {2, 3, 1}, {3, 1, 2}, {4, 2, 2}}, 5, 3)
	// From SpreadSmall to CollectLarge.
	upRoutes = square([]route{{0, 1, 0}, {1, 1, 1}, {2, 2, 2}, {1, 3, 3}, {3, 0, 4}}, 4, 5)
)

func square(side []route, froms, tos int) (routes []route) {
	for _, y := range side {
		for _, x := range side {
			routes = append(routes, route{y.from*froms + x.from, y.filter*4 + x.filter, y.to*tos + x.to})
		}
	}
	return routes
}

// A share says that a tap is part of a filter.
type share struct{ tap, filter int }

var shares = func() (all []share) {
	for _, r := range square([]route{{from: 0, filter: 0}, {from: 1, filter: 1}, {from: 2, filter: 2}, {from: 0, filter: 3}, {from: 2, filter: 3}}, 3, 0) {
		all = append(all, share{r.from, r.filter})
	}
	return all
}()

// A batch of cells is large enough to pay for fetching each filter, and small
// enough for its slots to stay in the L2 cache.
const batchCells = 6 * kernel.Band

var (
	largeFloats   = batchCells * kernel.SpreadLarge.Stride()
	scratchFloats = filters*block + largeFloats + batchCells*kernel.SpreadSmall.Stride()
)

// A batch is a range of cells, and the scratch space that they go through.
type batch struct {
	from, to               int
	gradient, large, small []float32 // of the filters; the slots of the two images
}

func newBatch(scratch []float32, from, to int) batch {
	slots := scratch[filters*block:]
	return batch{from, to, scratch[:filters*block], slots[:largeFloats], slots[largeFloats:]}
}

// squares holds the pixels of every cell, for one pattern.
type squares struct {
	pattern kernel.Pattern
	area    int
	pixels  kernel.Offsets
}

func (b batch) spread(s squares, image, slots []float32) {
	kernel.Spread(s.pattern, image, s.pixels.Slice(b.from*s.area, b.to*s.area), slots)
}

func (b batch) collect(s squares, slots, bias []float32, finish kernel.Finish, image []float32) {
	kernel.Collect(s.pattern, slots, bias, finish, image, s.pixels.Slice(b.from*s.area, b.to*s.area))
}

// group sorts routes by a key, into n lists.
func group(routes []route, n int, key func(route) int) [][]route {
	groups := make([][]route, n)
	for _, r := range routes {
		groups[key(r)] = append(groups[key(r)], r)
	}
	return groups
}

// Each direction is one kernel call for each slot that it fills, with all the
// routes into that slot in a row. Only the tables are set.
var (
	downward = direction(downRoutes, kernel.SpreadLarge, kernel.CollectSmall)
	upward   = direction(upRoutes, kernel.SpreadSmall, kernel.CollectLarge)
)

func direction(routes []route, from, to kernel.Pattern) (calls []kernel.Product) {
	side, _ := to.Sides()
	for slot, into := range group(routes, side*side, func(r route) int { return r.to }) {
		calls = append(calls, kernel.Product{
			RowsA:  kernel.NewOffsets(batchCells, every(from.Stride())),
			RowsC:  kernel.NewOffsets(batchCells, func(cell int) int { return cell*to.Stride() + slot*panel }),
			StepsA: kernel.NewOffsets(len(into)*panel, func(i int) int { return into[i/panel].from*panel + i%panel }),
			StepsB: kernel.NewOffsets(len(into)*panel, func(i int) int { return into[i/panel].filter*block + i%panel*panel }),
		})
	}
	return calls
}

func (b batch) multiply(calls []kernel.Product, from, filters, to []float32) {
	p := kernel.Product{A: from, B: filters, C: to, RowsA: calls[0].RowsA.Slice(0, b.to-b.from)}
	for i := range calls {
		p.RowsC, p.StepsA, p.StepsB = calls[i].RowsC, calls[i].StepsA, calls[i].StepsB
		p.Run()
	}
}

// correlations is one call for each filter's gradient. Its steps go cell by cell
// through the routes that use the filter, between SpreadLarge and SpreadPair.
var correlations = func() (calls []kernel.Product) {
	for filter, through := range group(downRoutes, filters, func(r route) int { return r.filter }) {
		n := len(through)
		calls = append(calls, kernel.Product{
			RowsA:  kernel.NewOffsets(panel, every(1)),
			RowsC:  kernel.NewOffsets(panel, func(i int) int { return filter*block + i*panel }),
			StepsA: kernel.NewOffsets(batchCells*n, func(i int) int { return i/n*kernel.SpreadLarge.Stride() + through[i%n].from*panel }),
			StepsB: kernel.NewOffsets(batchCells*n, func(i int) int { return i/n*kernel.SpreadPair.Stride() + through[i%n].to*panel }),
		})
	}
	return calls
}()

func (b batch) correlate() {
	p := kernel.Product{A: b.large, B: b.small, C: b.gradient, RowsA: correlations[0].RowsA}
	if b.from > 0 {
		p.Finish = kernel.Accumulate
	}
	for i := range correlations {
		call := &correlations[i]
		p.RowsC, p.StepsA, p.StepsB = call.RowsC, call.StepsA.Slice(0, call.StepsA.Len()/batchCells*(b.to-b.from)), call.StepsB
		p.Run()
	}
}
