// Package placement chooses where further sensors would best determine a fit's parameters, or its field, in a repeat of its run.
//
// The fit's smoothed field stands for the repeat. A layout is scored by filtering what it would read of that, under
// the fit's own noise and instrument errors, which gives the Fisher information that a second fit would have.
package placement

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Run is a finished fit.
type Run struct {
	Domain *statfem.Domain
	Rig    sensor.Rig
	// Clip has the readings that the fit believed.
	Clip sensor.Clip
	// Estimates are what it reported of the learned parameters.
	Estimates map[string]infer.Estimate
}

// Plan is where to put the sensors, and what to expect of them.
type Plan struct {
	Positions []fem.Point
	// After is expected of the kept sensors with the new ones, and Before is what the fit's own gave.
	After, Before Outlook
	// Places are those that were tried. Worth is, for each, how well one more sensor there would do beside the kept ones:
	// the best place's interval over its own.
	Places []fem.Point
	Worth  []float64
	Notes  []string
}

// Outlook is what a layout of sensors determines.
type Outlook struct {
	Parameters map[string]infer.Estimate
	// FieldSD is the root mean square of the field's standard deviation, over the mesh and the run.
	FieldSD float64
}

// Choose plans a request that has passed Check. progress, if not nil, is told the fraction done.
func Choose(ctx context.Context, run Run, request Request, progress func(float64)) (*Plan, error) {
	p, err := newPlanner(run, request)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Places: p.places}
	chosen, err := p.search(ctx, plan, progress)
	if err != nil {
		return nil, err
	}
	for _, place := range chosen {
		plan.Positions = append(plan.Positions, p.places[place])
	}
	slices.SortFunc(plan.Positions, func(a, b fem.Point) int { return slices.Compare(a[:], b[:]) })
	return plan, p.promise(ctx, plan)
}

// search adds the best place each time, and then tries each sensor elsewhere with the others held, since the first were chosen alone.
func (p *planner) search(ctx context.Context, plan *Plan, progress func(float64)) (chosen []int, err error) {
	rounds := 2*p.Add - 1
	repeat, err := p.screening(ctx, rounds)
	if err != nil {
		return nil, err
	}
	for round := range rounds {
		if round >= p.Add {
			chosen = chosen[1:]
		}
		spreads, err := p.tryEach(ctx, repeat, chosen)
		if err != nil {
			return nil, err
		}
		best := slices.Min(spreads)
		if math.IsInf(best, 1) {
			return nil, p.noRoom(len(chosen))
		}
		if chosen = append(chosen, slices.Index(spreads, best)); round == 0 {
			for _, spread := range spreads {
				plan.Worth = append(plan.Worth, best/spread)
			}
		}
		if progress != nil {
			progress(float64(round+1) / float64(rounds+1))
		}
	}
	return chosen, nil
}

// promise scores the chosen layout, and the fit's own, on the whole run.
func (p *planner) promise(ctx context.Context, plan *Plan) error {
	whole, err := p.repeat(ctx, plan.Positions, p.everyRow(), 0)
	if err != nil {
		return err
	}
	outlook := func(kept, added []int) (outcome, error) {
		bench, err := p.newBench(ctx, whole, kept, added, nil)
		if err != nil {
			return outcome{}, err
		}
		return bench.score(ctx, -1, true)
	}
	before, err := outlook(whole.fitted, nil)
	if err != nil {
		return err
	}
	after, err := outlook(p.kept, count(len(plan.Positions)))
	if err != nil {
		return err
	}
	// What the fit's checks added to its intervals comes from the model's faults, which a repeat will have too. Half as much again is chance.
	const chance = 1.5
	widening := slices.Repeat([]float64{1}, len(p.learned))
	expected, err := p.estimates(before.cov, widening)
	if err != nil {
		return err
	}
	for i, parameter := range p.learned {
		got, ideal := p.Estimates[parameter.Name], expected[parameter.Name]
		if ratio := (got.Upper - got.Lower) / (ideal.Upper - ideal.Lower); ratio > chance && ideal.Determined {
			widening[i] = math.Sqrt(1 + ratio*ratio - chance*chance)
			plan.Notes = append(plan.Notes, fmt.Sprintf("the fit's interval for %s was %.2g times as wide as noise alone explains, and the expected one is widened likewise", parameter.Name, ratio))
		}
		if !got.Determined {
			plan.Notes = append(plan.Notes, fmt.Sprintf("the fit did not determine %s, so the plan is only as good as its value of %.3g", parameter.Name, got.Estimate))
		}
	}
	plan.Before, plan.After.FieldSD = Outlook{p.Estimates, before.fieldSD}, after.fieldSD
	plan.After.Parameters, err = p.estimates(after.cov, widening)
	return err
}

func (p *planner) estimates(cov [][]float64, widening []float64) (map[string]infer.Estimate, error) {
	values, widened := make([]float64, len(p.learned)), make([][]float64, len(cov))
	for i, row := range cov {
		values[i] = p.learned[i].Start
		for j, v := range row {
			widened[i] = append(widened[i], v*widening[i]*widening[j])
		}
	}
	posterior, err := infer.NewPosterior(p.learned, values, widened, 0, len(p.Clip.Times)*(len(p.kept)+p.Add))
	if err != nil {
		return nil, err
	}
	estimates := map[string]infer.Estimate{}
	for _, parameter := range p.learned {
		estimates[parameter.Name] = posterior.Estimate(parameter.Name)
	}
	return estimates, nil
}

// count lists the numbers below n.
func count(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// WorthNear is that of the nearest place that was tried.
func (p *Plan) WorthNear(at fem.Point) float64 {
	nearest := slices.MinFunc(count(len(p.Places)), func(a, b int) int { return cmp.Compare(distance(at, p.Places[a]), distance(at, p.Places[b])) })
	return p.Worth[nearest]
}
