package sensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// A sensor that is knocked, or zeroed again, reads off by a constant from then on.

// jump is the row into which a Jump steps, and the standard deviation of that step.
type jump struct {
	row int
	sd  float64
}

func (j jump) within(from, to int) bool { return j.row > from && j.row <= to }

func (r Rig) jumps() bool {
	return slices.ContainsFunc(r.Errors, func(e Error) bool { return e.Kind == Jump })
}

// afterJumps widens a first state by the jumps between two rows.
func (in *Instrument) afterJumps(prior kalman.State, from, to int) kalman.State {
	prior, state := prior.Clone(), 0
	for _, e := range in.Rig.Errors {
		if e.jump.within(from, to) {
			prior.Cov.Set(state, state, e.jump.sd*e.jump.sd)
		}
		state += e.states()
	}
	return prior
}

// jumps offers one for each sensor whose readings step between two rows, and go on as before.
func (f *fitter) jumps(h hypothesis, k *kind) (offers []hypothesis) {
	for _, sensor := range k.own {
		if j := f.largestJump(h, sensor); j.sd > 0 {
			t := term{name: fmt.Sprintf("jump of sensor %.60q at t = %.6g", f.Sensors[sensor].Name, f.record.times[j.row]), price: f.price(1) + eventPrice(len(f.record.value))}
			next := h.clone()
			next.terms = append(next.terms, t)
			next.rig.Errors = append(next.rig.Errors, Error{Kind: Jump, Sensors: []int{sensor}, SD: k.leastNoise(), term: t.name, jump: j})
			offers = append(offers, next)
		}
	}
	return offers
}

// largestJump looks among the rows where the hypothesis has none. A spike steps back, and a true change goes on, at the next row.
func (f *fitter) largestJump(h hypothesis, sensor int) (largest jump) {
	r := f.record
	var rows []int
	var steps []float64
	last := math.NaN()
	for _, k := range f.columns[sensor] {
		if f.screened.takes(r, int(k)) {
			rows, steps, last = append(rows, int(r.row[k])), append(steps, r.value[k]-last), r.value[k]
		}
	}
	// White noise gives a step √2 times its own size, and the change between two steps √6 times.
	usual := max(robustScale(len(steps)-1, func(i int) float64 { return steps[i+1] - steps[i] })/math.Sqrt(3), f.surveys[sensor].resolution)
	for i := 3; i+2 < len(steps); i++ {
		size, unrest := math.Abs(steps[i]-(steps[i-1]+steps[i+1])/2), max(math.Abs(steps[i-1]-steps[i-2]), math.Abs(steps[i+1]-steps[i+2]))
		known := func(e Error) bool { return e.jump.row == rows[i] && e.Sensors[0] == sensor }
		if size > max(largest.sd, kalman.WildLevel*usual, 2*unrest) && r.clipOf(rows[i-2]) == r.clipOf(rows[i+2]) && !slices.ContainsFunc(h.rig.Errors, known) {
			largest = jump{rows[i], size}
		}
	}
	return largest
}
