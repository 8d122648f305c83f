package brightness

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/waves"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

var errNotUniform = errors.New("the equation does not move plane waves by themselves")

// dispersion gives a domain's equation with its learned parameters at some values.
func dispersion(domain *statfem.Domain) func(values []float64) (pdes.Dispersion, error) {
	return func(values []float64) (pdes.Dispersion, error) {
		numbers := map[string]float64{}
		for j, name := range domain.Physics.Learn {
			numbers[name] = values[j]
		}
		d, err := domain.Problem.Dispersion(numbers)
		if d == nil && err == nil {
			err = errNotUniform
		}
		return d, err
	}
}

// effect is how much the rate of a wave as long as the domain changes with one parameter's value, the others being at their guesses.
func effect(domain *statfem.Domain, guesses []float64, j int, value float64) float64 {
	moved := slices.Clone(guesses)
	moved[j] = value
	before, err := dispersion(domain)(guesses)
	after, other := dispersion(domain)(moved)
	if err != nil || other != nil {
		return math.NaN()
	}
	k := fem.Vector{X: 2 * math.Pi / domain.Extent(), Y: float64(domain.Dim()-1) * 2 * math.Pi / domain.Extent()}
	return cmplx.Abs(after(k)[0] - before(k)[0])
}

// newProblem states the joint fit of some takes.
func (f *film) newProblem(domain *statfem.Domain, takes []joint.Take, linear bool) (*joint.Problem, error) {
	low, high := domain.Mesh.Bounds()
	grid := waves.Grid{Width: f.Columns, Height: f.Rows, Extent: [2]float64{(high[0] - low[0]) * float64(f.Columns*f.Wide) / float64(f.Width), 1}}
	grid.Spare[0] = (high[0] - low[0]) * float64(f.Width%f.Wide) / float64(f.Width)
	if domain.Dim() == 2 {
		grid.Extent[1] = (high[1] - low[1]) * float64(f.Rows*f.Tall) / float64(f.Height)
		grid.Spare[1] = (high[1] - low[1]) * float64(f.Height%f.Tall) / float64(f.Height)
	}
	frames := takes[0].Frames
	// A parameter that is guessed as zero is measured by the value at which it would matter within the first take.
	axes, err := infer.NewAxes(observe.Parameters(domain), func(guesses []float64, j int, _ infer.Parameter) float64 {
		size := 1e-20
		for size < 1e20 && effect(domain, guesses, j, size)*(frames[len(frames)-1].Time-frames[0].Time) < 1 {
			size *= 2
		}
		return size
	})
	var ends [2]waves.Wall
	if err == nil {
		ends = walls(domain, axes)
	}
	return &joint.Problem{
		Grid: grid, Walls: ends, Takes: takes, Noise: f.noise / f.size, Least: leastNoise, Linear: linear, Order: domain.Order(), Travels: domain.Order() > 1 || carries(domain),
		Periodic: domain.Mesh.Periodic, Unknowns: axes, Dispersion: dispersion(domain),
	}, err
}

// walls are the ends of a line, if mirror images meet the conditions that the physics gives for both.
func walls(domain *statfem.Domain, axes []infer.Axis) (ends [2]waves.Wall) {
	guesses := make([]float64, len(axes))
	for j, a := range axes {
		guesses[j] = cmp.Or(a.Start, a.Scale)
	}
	rates, err := dispersion(domain)(guesses)
	if err != nil || domain.Dim() != 1 || domain.Problem.Equation.Derivatives != 1 {
		return ends
	}
	k := fem.Vector{X: math.Pi / domain.Extent()}
	if rates(k) != rates(fem.Vector{X: -k.X}) {
		return ends
	}
	var levels []float64
	for i, name := range []string{"left", "right"} {
		switch b := domain.Physics.Boundary[name]; {
		case b.Formulas.Flux != "" || b.Formulas.Value != "":
		case b.Flux != nil && *b.Flux == 0:
			ends[i] = waves.Sealed
		// With a loss, the field does not rest at the level of its ends.
		case b.Value != nil && rates(fem.Vector{})[0] == 0:
			ends[i], levels = waves.Held, append(levels, *b.Value)
		}
	}
	if slices.Contains(ends[:], 0) || len(slices.Compact(levels)) > 1 {
		return [2]waves.Wall{}
	}
	return ends
}

// movesWaves reports whether a joint fit can stand for the physics. It knows nothing of boundaries, sources or a random
// forcing, so it does not where those are driven, learned or given, or where the field has holes. It always fits the pixels' noise itself.
func movesWaves(domain *statfem.Domain) bool {
	p := domain.Physics
	if p.Mesh.Dataset != "" || len(domain.Drivers) > 0 || p.Noise.Process != nil && *p.Noise.Process > 0 {
		return false
	}
	var guesses []float64
	for _, name := range p.Learn {
		guesses = append(guesses, p.Params[name].Number)
	}
	if _, err := dispersion(domain)(guesses); err != nil {
		return false
	}
	for j, guess := range guesses {
		// One of the two lies within any bounds.
		if nudge := 1e-3 * cmp.Or(guess, 1); !(effect(domain, guesses, j, guess+nudge) > 0 || effect(domain, guesses, j, guess-nudge) > 0) {
			return false
		}
	}
	return true
}
