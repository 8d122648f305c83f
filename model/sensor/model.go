// Package sensor is the observation model of point readings: a logger's sensors, or the sites at which a camera reads a field.
//
// Each thing that an instrument can do wrong has a term in the model, whose size is fitted by the marginal likelihood. A term that
// the data do not call for is left out, and costs no precision. Readings have heavy tails, so that a fault is set aside, and so
// has the forcing in time, so that a hold or a strike is an event.
package sensor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Sensor is a named Probe.
type Sensor struct {
	Name string
	statfem.Probe
	// Site marks one of many alike, such as a camera's. Sites share one noise level, and have no errors of their own but wild readings.
	Site bool
}

// Model is some sensors with their readings. It is an observe.Model, whose Fitted is a *Fit.
type Model struct {
	Sensors []Sensor
	// Clips are independent runs of the experiment, which share every parameter.
	Clips []Clip
	// Holdout names sensors that are kept out of the fit, to be predicted by it.
	Holdout []string
	// Offsets gives each sensor an offset, or none. If nil, the evidence decides whenever anything is fitted.
	Offsets *bool
	// Scale says what is unknown of the sites' units.
	Scale Scale
	// Curved says that the sites read through a response that is not known.
	Curved bool
	// MaxRank, if positive, bounds the uncertain states, as the Setting's does.
	MaxRank int
	// Guess, where it names a learned parameter, takes the place of the physics' own.
	Guess infer.Values
	// Local climbs from the guesses, without looking for other peaks.
	Local bool
	// Refine lets the fit choose a mesh that is free. The Fit's ChosenDomain then has it.
	Refine bool
	// Progress, if set, is told what is being done and the fraction of the fit that is finished. It may be called from several goroutines.
	Progress func(stage string, fraction float64)
}

// Scale says what is unknown of the units in which sites read the field.
type Scale int

// The scales.
const (
	// Calibrated sites read the field itself.
	Calibrated Scale = iota
	// Shifted sites share an unknown offset.
	Shifted
	// Scaled sites share an unknown gain too, of either sign and guessed as 1. It is in the posterior as SiteGain.
	Scaled
)

// SiteGain names the gain of Scaled sites.
const SiteGain = "gain of the sites"

// Check refuses sensors that a domain cannot use, and a holdout that leaves nothing to fit.
// A refusal's field is "dataset", "holdout" or under "physics".
func Check(d *statfem.Domain, sensors []Sensor, holdout []string) error {
	// Checking a probe costs a pass over the mesh, so the one to blame is found by halving.
	probes := probesOf(sensors)
	if d.CheckProbes(probes) != nil {
		first := 0
		for len(probes) > 1 {
			if half := len(probes) / 2; d.CheckProbes(probes[:half]) != nil {
				probes = probes[:half]
			} else {
				first, probes = first+half, probes[half:]
			}
		}
		return fault.Invalid("dataset", "sensor %q: %v", sensors[first].Name, d.CheckProbes(probes))
	}
	for _, driven := range d.Problem.Driven {
		place, name := "physics."+driven.Place, driven.Sensor
		if i := index(sensors, name); i < 0 {
			return fault.Invalid(place, "%s", noSuchSensor(sensors, name))
		} else if cmp.Or(sensors[i].Quantity, statfem.Value) != statfem.Value {
			return fault.Invalid(place, "%q reads %s, but a boundary is driven by a value", name, sensors[i].Quantity)
		}
	}
	for i, name := range holdout {
		switch {
		case index(sensors, name) < 0:
			return fault.Invalid("holdout", "%s", noSuchSensor(sensors, name))
		case slices.Contains(d.Drivers, name):
			return fault.Invalid("holdout", "%q drives a boundary, so the fit needs it", name)
		case slices.Contains(holdout[:i], name):
			return fault.Invalid("holdout", "%q is listed twice", name)
		}
	}
	if len(holdout) == len(sensors) {
		return fault.Invalid("holdout", "no sensor is left to fit")
	}
	return nil
}

func probesOf(sensors []Sensor) []statfem.Probe {
	probes := make([]statfem.Probe, len(sensors))
	for i, s := range sensors {
		probes[i] = s.Probe
	}
	return probes
}

func index(sensors []Sensor, name string) int {
	return slices.IndexFunc(sensors, func(s Sensor) bool { return s.Name == name })
}

func noSuchSensor(sensors []Sensor, name string) string {
	var names []string
	for _, sensor := range sensors[:min(len(sensors), 20)] {
		names = append(names, sensor.Name)
	}
	return fmt.Sprintf("there is no sensor %.80q; the sensors include %.80q", name, names)
}
