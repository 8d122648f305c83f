package brightness

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness/joint"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// checkShape doubts a rate that rests on a slight change in the shape of one fading pattern. A bent response can make that up, and the
// posterior then has another peak far away. The signs are a change of under half the noise, an interval that is wide already,
// or a change that is slighter still under an exposure that drifts.
func checkShape(domain *statfem.Domain, fitted *fitted) infer.Check {
	const slight, slighter, wide = 0.03, 0.01, 0.1
	s := fitted.shares
	unmoored := s.Reshaping < slighter && fitted.fit.Drifts()
	check := infer.Check{Name: "shape", Detail: "the picture shows one pattern that fades with little change of shape, " +
		"so another response or another edge would give another rate; list the boundaries, or state a linear response"}
	for _, name := range domain.Physics.Learn {
		if unmoored || s.Reshaping < slight && (s.Reshaping*s.Signal < 0.25 || fitted.posterior.Spread(name) > wide) {
			check.Parameters = append(check.Parameters, name)
		}
	}
	check.Passed = check.Parameters == nil
	return check
}

// changesAsOne reports whether the picture brightens and dims nearly all together: the second pattern of its changes has under a fiftieth of the first's energy.
func (f *film) changesAsOne() bool {
	const frames, slight = 256, 0.02
	all := slices.Concat(f.reels...)
	picked := camera.Spread(len(all), frames)
	changes := dense.New(f.cells(), len(picked))
	for cell := range changes.Rows {
		row := changes.Row(cell)
		for i, frame := range picked {
			row[i] = orZero(float64(all[frame].Pixels[cell] - f.still[cell]))
		}
		floats.AddConst(-stat.Mean(row, nil), row)
	}
	products := dense.New(len(picked), len(picked))
	dense.MulT(dense.Set, products, changes, changes)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(len(picked), products.Data), false) {
		return false
	}
	energies := eigen.Values(nil)
	return energies[len(energies)-2] < slight*energies[len(energies)-1]
}

func (f *film) findings(domain *statfem.Domain, fitted *fitted, aside []clipAside) observe.Findings {
	signal := infer.Check{Name: "signal", Passed: fitted.shares.Signal > joint.LeastSignal}
	signal.Detail = fmt.Sprintf("the field's changes are %.2g times what the noise alone would give", fitted.shares.Signal)
	if !signal.Passed {
		signal.Detail += "; crop to what changes, or film with more light"
	}
	found := observe.Findings{Checks: []infer.Check{signal}, Edges: map[string]observe.Edge{}}
	if shape := checkShape(domain, fitted); !shape.Passed && signal.Passed {
		found.Checks = append(found.Checks, shape)
	}
	if fitted.fit.Wraps() || fitted.fit.Skips() || carries(domain) && !domain.Mesh.Periodic && f.changesAsOne() {
		found.Checks = append(found.Checks, infer.Check{Name: "pace", Detail: "the pattern crosses the picture almost at once, so uneven light could pass for its delay; film a longer stretch, or faster"})
	}
	for _, a := range append(aside, f.rejected(fitted.fit)...) {
		found.SetAside = append(found.SetAside, a.In(f.footage.Picture, a.clip, f.footage.Clips[a.clip].Times))
	}
	for _, name := range domain.Unlisted() {
		found.Edges[name] = observe.Unknown
		if axis := map[string]int{"top": 1, "bottom": 1}[name]; fitted.fit.Sealed(axis, name == "right" || name == "bottom") {
			found.Edges[name] = observe.NoFlux
		}
	}
	if f.stage != nil {
		found.Notes = append(found.Notes, "The whole scene shakes, and the frames were steadied.")
	}
	if effects := f.describe(fitted.fit.Effects()); len(effects) > 0 {
		found.Notes = append(found.Notes, "The fit allowed for "+strings.Join(effects, ", ")+".")
	}
	for _, take := range fitted.fit.Takes {
		if first := take.Frames[take.Still]; take.Still > 0 {
			found.Notes = append(found.Notes, fmt.Sprintf("The field appears at t = %.6g. The frames before it gave the background.", f.footage.Clips[first.Clip].Times[first.First]))
		}
	}
	if used, all := fitted.fit.Frames(), f.footage.Count(); 5*used < 4*all {
		found.Notes = append(found.Notes, fmt.Sprintf("The parameters come from the liveliest %d of the %d frames.", used, all))
	}
	return found
}

// describe names the effects that are large enough to see.
func (f *film) describe(e joint.Effects) (words []string) {
	add := func(seen bool, format string, size float64) {
		if seen {
			words = append(words, fmt.Sprintf(format, size))
		}
	}
	add(e.Bend > 1.2, "a response whose slope changes by a factor of %.2g", e.Bend)
	add(e.Flat > 0.02, "light that is uneven by %.0f%%", 100*e.Flat)
	add(e.Background > 0.02, "a still background that varies by %.2g", e.Background*f.size)
	add(e.Gain > 0.01, "an exposure that changes by %.0f%%", 100*e.Gain)
	add(e.Offset > 0.01, "a black level that changes by %.2g", e.Offset*f.size)
	add(e.Fade > 0.01, "a contrast that changes by %.0f%%", 100*e.Fade)
	add(e.Warp > 0.005, "a scale that is uneven, by up to %.2g%% of the length (the parameters are averages along it)", 100*e.Warp)
	add(e.Shake*float64(f.Wide) > 0.1, "a shake of %.2g pixels", e.Shake*float64(f.Wide))
	return words
}

// rejected joins the neighbouring frames in which a fit rejected pixels.
func (f *film) rejected(fit *joint.Fit) (runs []clipAside) {
	fit.Rejected(func(frame joint.Frame, cells []bool) {
		if n := len(runs); n == 0 || runs[n-1].clip != frame.Clip || runs[n-1].To != frame.First {
			runs = append(runs, clipAside{frame.Clip, camera.Aside{From: frame.First, Reason: "a patch of the picture does not follow the field"}})
		}
		run := &runs[len(runs)-1]
		run.To = frame.First + frame.Count
		for cell, rejected := range cells {
			if rejected {
				run.Region = run.Region.Union(f.block(cell))
			}
		}
	})
	return runs
}
