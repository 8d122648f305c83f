package statfem

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/sparse"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Driver describes a boundary value whose rate wanders at random. That of a driven boundary is pinned down
// by a sensor that reads it. That of an unknown edge is the field just outside, or the wave that comes in.
type Driver struct {
	// Jolt is the standard deviation of the rate's change for each root unit of time.
	Jolt float64 `json:"jolt"`
	// Memory is the time over which the rate is forgotten. Zero means never.
	Memory float64 `json:"memory,omitempty"`
	// RateSD is the standard deviation of the first rate.
	RateSD float64 `json:"rate_sd"`
	// Length is the correlation length along an unknown edge of a plane: the Domain's DefaultLength if zero.
	Length float64 `json:"length,omitempty"`
	// Cycles are added to a driven boundary's value.
	Cycles []Cycle `json:"cycles,omitempty"`
}

// Cycle is a swing whose size and phase wander, as the warmth of the day does.
type Cycle struct {
	Period float64 `json:"period"`
	// SD is its root-mean-square size in the long run.
	SD float64 `json:"sd"`
	// Memory is the time over which its size and phase are forgotten. Zero means never.
	Memory float64 `json:"memory,omitempty"`
}

// swing is a value and its rate, with value″ = −stiffness·value − fade·value′ + jolt·ξ.
type swing struct {
	stiffness, fade, jolt float64
	// share is the first value's standard deviation over the field's, and sd and rateSD are absolute.
	share, sd, rateSD float64
	field             int
}

func (d Driver) swing() swing {
	return swing{fade: inverse(d.Memory), jolt: d.Jolt, share: 1, rateSD: d.RateSD}
}

func (c Cycle) swing() swing {
	angular, fade := 2*math.Pi/c.Period, 2*inverse(c.Memory)
	return swing{stiffness: angular * angular, fade: fade, jolt: c.SD * angular * math.Sqrt(2*fade), sd: c.SD, rateSD: c.SD * angular}
}

func inverse(time float64) float64 {
	if time > 0 {
		return 1 / time
	}
	return 0
}

// signals is what moves the boundaries: a swing for each driver, then for each signal of an unknown edge, then for each cycle.
// Each has two coordinates. In the nodal state they follow the field as z, where a driver
// has only its rate, since its value is the field's.
type signals struct {
	swings  []swing
	drivers int
	// feed·z is added to the forces, and follow·z is what the rates of a second-order equation are held to.
	feed, follow *sparse.Matrix
}

// swings counts the drivers, the signals of the unknown edges and the cycles.
func (d *Domain) swings() int { return len(d.Drivers) + d.Problem.Signals() + len(d.cycles) }

// rateIndex is the place in z of a swing's rate. Unless it is a driver, its value comes just before.
func (d *Domain) rateIndex(swing int) int { return max(swing, 2*swing-len(d.Drivers)+1) }

// withCycles returns the Domain with room in its state for a Setting's cycles.
func (d *Domain) withCycles(setting Setting) *Domain {
	var cycles []int
	for j, name := range d.Drivers {
		cycles = append(cycles, slices.Repeat([]int{j}, len(setting.Drivers[name].Cycles))...)
	}
	if slices.Equal(cycles, d.cycles) {
		return d
	}
	wider := *d
	wider.cycles = cycles
	return &wider
}

// newSignals takes the load that each signal of an unknown edge gives, or nil if there is none.
func (d *Domain) newSignals(setting Setting, incoming *sparse.Matrix) (signals, error) {
	s := signals{drivers: len(d.Drivers)}
	for _, name := range d.Drivers {
		w := setting.Drivers[name].swing()
		w.field = d.Problem.Driven[slices.IndexFunc(d.Problem.Driven, func(driven pdes.Driven) bool { return driven.Sensor == name })].Field
		s.swings = append(s.swings, w)
	}
	edges, err := d.edgeSwings(setting)
	if err != nil {
		return s, err
	}
	s.swings = append(s.swings, edges...)
	parts := make([][]int, len(d.Drivers)) // of each driver's rate, in z
	for j, name := range d.Drivers {
		parts[j] = []int{j}
		for _, cycle := range setting.Drivers[name].Cycles {
			parts[j], s.swings = append(parts[j], d.rateIndex(len(s.swings))), append(s.swings, cycle.swing())
		}
	}

	size := d.nodalSize() - d.order*d.Problem.Size
	feed, follow := sparse.NewBuilder(d.Problem.Size, size), sparse.NewBuilder(d.Problem.Size, size)
	for _, held := range d.held {
		for k := 0; held.driver >= 0 && k < len(parts[held.driver]); k++ {
			[...]*sparse.Builder{1: feed, 2: follow}[d.order].Add(held.index, parts[held.driver][k], 1)
		}
	}
	for row := 0; incoming != nil && row < incoming.Rows; row++ {
		if _, held := slices.BinarySearchFunc(d.held, row, func(h heldUnknown, row int) int { return h.index - row }); held {
			continue
		}
		columns, loads := incoming.Row(row)
		for k, signal := range columns {
			place := d.rateIndex(s.drivers + signal)
			if !d.Problem.Equation.Radiates() {
				place--
			}
			feed.Add(row, place, loads[k])
		}
	}
	s.feed, s.follow = feed.Build(), follow.Build()
	return s, nil
}

// edgeSwings shares each edge's variance among its patterns, as a Gaussian kernel does.
func (d *Domain) edgeSwings(setting Setting) (swings []swing, err error) {
	if len(d.Edges) == 0 {
		return nil, nil
	}
	outside, err := d.Problem.Outside()
	if err != nil {
		return nil, err
	}
	for _, edge := range d.Problem.Edges {
		driver, total := setting.Edges[edge.Name], 0.0
		length, wavenumber2 := cmp.Or(driver.Length, d.DefaultLength()), outside.Wavenumber2[len(swings):][:edge.Signals]
		for _, k2 := range wavenumber2 {
			total += math.Exp(-length * length * k2 / 2)
		}
		for _, k2 := range wavenumber2 {
			w, share := driver.swing(), math.Sqrt(math.Exp(-length*length*k2/2)/total)
			w.jolt, w.share, w.rateSD, w.field = share*w.jolt, share, share*w.rateSD, edge.Field
			swings = append(swings, w)
		}
	}
	return swings, nil
}
