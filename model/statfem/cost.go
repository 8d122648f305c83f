package statfem

import (
	"cmp"
	"math"
)

// Bytes estimates the memory of one System with its filter, without the readings and results.
// With uncertain false it is that of a plain simulation.
func (d *Domain) Bytes(uncertain bool) int64 {
	nodal, states := int64(d.order*d.Problem.Size), int64(min(d.states(), d.denseLimit))
	factors := int64(d.Problem.Size) * int64(100*math.Log2(float64(d.Problem.Size)+1)) * factorsKept
	flows := min(flowCacheBytes, 2*mostFlows*16*states*states)
	switch {
	case !d.large():
		return 8*24*states*states + flows + factors
	case uncertain:
		return 8*8*nodal*int64(d.rankLimit) + flows + factors
	}
	return 8*64*nodal + factors
}

// RowSeconds estimates, to within a few times, what one core needs to filter one row.
func (d *Domain) RowSeconds(uncertain bool) float64 {
	const flopsPerSecond, substeps, perUnknown = 2e10, 8, 4e-7
	seconds, rank := 0.0, float64(min(d.states(), d.rankLimit))
	if uncertain {
		seconds = (4*rank + 2*float64(d.Outputs())) * rank * rank / flopsPerSecond
	}
	if !d.Linear() {
		seconds *= substeps
	}
	if d.stepsNodes() {
		seconds += float64(cmp.Or(d.Physics.Substeps, substeps)*d.states()) * perUnknown
	}
	return seconds
}
