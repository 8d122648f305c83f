package statfem

import (
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/formula"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Input is a logged quantity that formulas may use by name.
type Input = pdes.Input

// Experiment is what belongs to one run of a Physics, and not to the rig.
type Experiment struct {
	Inputs []Input
	// Start is the time at which it began.
	Start float64
	// Initial and InitialRate are the state then, as far as it is known.
	Initial, InitialRate *Initial
	// Reads are the formulas that probes will read, by any name.
	Reads map[string]string
	// Checked says that the Physics was accepted before, so that a parameter which only formulas now left out used is no mistake.
	Checked bool
}

// NewDomain checks a Physics for this experiment. uploaded is the mesh that its mesh.dataset names, if it names one.
// A refusal's field is "initial", "initial_rate", or under those, "reads" or "physics".
func (e Experiment) NewDomain(physics Physics, uploaded *fem.Mesh) (*Domain, error) {
	if _, err := e.setup(); err != nil {
		return nil, err
	}
	d, err := newDomain(physics, uploaded, e, DenseLimit, RankLimit)
	if err != nil {
		return nil, fault.Within("physics", err)
	}
	d.Experiment.Initial, d.Experiment.InitialRate = e.Initial.placed(d), e.InitialRate.placed(d)
	if _, _, err := d.FirstState(d.Experiment.Initial, d.Experiment.InitialRate, nil); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(e.Reads)) {
		if _, err := d.parseRead(e.Reads[name]); err != nil {
			return nil, fault.Within("reads."+name, err)
		}
	}
	return d, nil
}

func (e Experiment) setup() (pdes.Setup, error) {
	setup, texts := pdes.Setup{Inputs: e.Inputs, Start: e.Start, Checked: e.Checked}, map[string]string{}
	e.Initial.formulas("initial", texts)
	e.InitialRate.formulas("initial_rate", texts)
	for name, text := range e.Reads {
		texts["reads."+name] = text
	}
	for _, field := range slices.Sorted(maps.Keys(texts)) {
		names, err := formula.Names(texts[field])
		if err != nil {
			return setup, fault.Within(field, err)
		}
		setup.Elsewhere = append(setup.Elsewhere, names...)
	}
	return setup, nil
}

// WithInputs is the same Domain with another history for each input, such as a longer one. Its Systems have the same state.
func (d *Domain) WithInputs(inputs []Input) (*Domain, error) {
	problem, err := d.Problem.WithInputs(inputs)
	if err != nil {
		return nil, err
	}
	other := *d
	other.Problem, other.Experiment.Inputs = problem, inputs
	return &other, nil
}

// UsedInputs names the inputs that any formula uses.
func (d *Domain) UsedInputs() (names []string) {
	setup, _ := d.Experiment.setup() // it has been checked
	for _, in := range d.Experiment.Inputs {
		if d.Problem.Uses(in.Name) || slices.Contains(setup.Elsewhere, in.Name) {
			names = append(names, in.Name)
		}
	}
	return names
}

// Timed reports whether the equation, or what is read of it, may depend on the time.
func (d *Domain) Timed() bool { return d.Problem.Timing != pdes.Steady || len(d.Experiment.Reads) > 0 }

// CheckTimes refuses formulas that fail at or between these times, which ascend, at the parameters as given.
// A refusal's field is under "physics" or "reads".
func (d *Domain) CheckTimes(times []float64) error {
	if err := d.Problem.CheckTimes(times); err != nil {
		return fault.Within("physics", err)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Experiment.Reads)) {
		if err := d.checkRead(d.Experiment.Reads[name], times); err != nil {
			return fault.Within("reads."+name, err)
		}
	}
	return nil
}
