package kvae

import (
	"cmp"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Bytes estimates the memory of training with a resolved spec, without the video itself.
func (s Spec) Bytes(shape Shape, domain *statfem.Domain) int64 {
	network := s.networkSpec(shape, domain)
	// The weights are copied for a checkpoint, and the withheld frames are decoded.
	bytes := network.Memory(s.Batch*(s.Window+1)+mostAnchors) + 2*network.Memory(0) + int64(min(shape.LongestClip, 512)*8*shape.Width*shape.Height*shape.Channels)
	states := s.States
	if s.Dynamics == Physics {
		states = min(domain.Order()*domain.Problem.Size, statfem.RankLimit)
		bytes += domain.Bytes(true)
	}
	// The gains of a window are held for a known start and an unknown one, and by each calibration that runs at once.
	side := int64(states + network.Latents())
	return bytes + 8*side*side*int64(2*s.Window+4*min(shape.LongestClip, CalibrationWindow))
}

// Seconds estimates the time of training with a resolved spec on two cores, to within a few times.
func (s Spec) Seconds(shape Shape, domain *statfem.Domain) float64 {
	const flopsPerSecond, perFrame, calibratedRows = 1e11, 1e-5, 50_000
	frames := float64(cmp.Or(s.Steps, s.MaxSteps)) * float64(s.Batch*s.Window)
	seconds := frames * (perFrame + s.networkSpec(shape, domain).FLOPs()/flopsPerSecond)
	if s.Dynamics != Physics {
		return seconds
	}
	rows := frames * poolSize / roundSteps / float64(s.Batch)
	if domain.Linear() {
		rows = 0
	}
	if noise := domain.Physics.Noise; len(domain.Physics.Learn) > 0 || noise.Process == nil || noise.Observation == nil {
		rows += calibratedRows
	}
	return seconds + rows*domain.RowSeconds(true)/2
}
