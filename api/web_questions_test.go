package api_test

import (
	"strings"
	"testing"
)

func TestPageComparesEquationsMapsAndPlans(t *testing.T) {
	p := openDesktop(t)
	p.drop("near.csv", webRod())
	p.enter(pageLabel("T2: x"), "0.4")
	p.enter(pageLabel(webMarkup+": x"), "0.2")
	p.choose(".upload input", "far.csv", []byte(strings.Replace(string(webRod()), "T2;T3;T4", "T5;T2;T4", 1)))
	p.enter(".card + .card "+pageLabel("T2: x"), "0.6")
	p.enter(".card + .card "+pageLabel("T4: x"), "0.8")
	p.see("[data-field=holdout]", "T2#2")
	p.pick(pageField("physics.pde"), "Heat")
	holdTheRodsEnds(p, "12")

	p.press("Compare with another")
	const rival = `[data-candidate="heat 2"] `
	p.enter(rival+pageLabel("loss"), "-5\r")
	p.see(rival+pageError("physics.params.loss"), "-5")
	p.enter(rival+pageLabel("loss"), "5")
	p.look("compare-form")
	p.press("Compare the equations")
	p.see(".candidate:first-of-type", "diffusivity\t0.0")
	p.see(".candidate + .candidate h3", "heat 2")
	p.look("compare-result")

	p.press("Change and run again")
	p.focus(rival+"button", "Remove this equation")
	p.check(p.browser.keys("\r"))
	p.press("Fit and forecast")
	p.see("h1", "Assimilate")
	p.press("Where should more sensors go?")
	p.enter(pageField("add"), "1\r")
	p.see("p", "Put the sensors at x = 0.")
	p.see("td", "to expect")
	p.look("plan-result")
	plan, _ := p.job()
	if positions := decoded[struct{ Positions []float64 }](t, plan.Result).Positions; len(positions) != 1 {
		t.Errorf("the plan is %s", plan.Result)
	}
	p.press("Change and run again")
	p.holds(pageField("add"), "1")

	p.back()
	p.press("its fit")
	p.see("h1", "Assimilate")
	p.press("Change and run again")
	p.press("Bounds, priors and maps")
	p.enter(pageLabel("Map diffusivity"), " \r")
	p.see("p", "The map of diffusivity")
	p.see("img[alt*='maps.png']", "")
	p.look("map-result")
}
