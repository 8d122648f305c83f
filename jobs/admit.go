package jobs

import (
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/kvae"
)

// The limits on one job.
const (
	// MaxSteps bounds any `steps` of a spec.
	MaxSteps = kvae.MaxSteps
	// MaxOutput bounds the bytes of a job's artifacts together.
	MaxOutput = 16 << 30
)

// plan is what a kind says of a job before it is accepted. The estimates are
// floats so that absurd sizes cannot overflow.
type plan struct {
	*inputs
	// memory is the peak in bytes, loaded datasets included.
	memory float64
	// output is the size of the artifacts in bytes.
	output float64
	// seconds is the run time on two cores. It chooses the lane, so a factor of three is close enough.
	seconds float64
	parts   []plannedPart
}

// admit refuses a job that is estimated to be past the limits.
func (p *plan) admit(maxMemory int64) error {
	const remedy = "use fewer steps, clips or elements"
	peak := p.memory
	for _, part := range p.parts {
		peak = max(peak, part.memory)
	}
	switch {
	case len(p.parts) > MaxParts:
		return fault.Limit("", "the job would have %d parts, and the limit is %d", len(p.parts), MaxParts)
	case !(p.output <= MaxOutput):
		return fault.Limit("", "the output would be about %s, and the limit is %s; %s", fault.Bytes(p.output), fault.Bytes(MaxOutput), remedy)
	case !(peak <= float64(maxMemory)):
		return fault.Limit("", "the job would need about %s of memory, and the limit is %s; %s, or raise --max-memory",
			fault.Bytes(peak), fault.Bytes(float64(maxMemory)), remedy)
	}
	return nil
}
