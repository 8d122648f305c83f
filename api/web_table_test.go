package api_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// webRod is a logger's file of a rod with diffusivity 0.05, whose ends are held at zero.
func webRod() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	file := fmt.Appendf(nil, "Rod run\n\nTime;%s;T2;T3;T4;Battery\n", webMarkup)
	for row := range 80 {
		time := float64(row) / 20
		line := fmt.Sprint(time)
		for _, x := range []float64{0.2, 0.4, 0.6, 0.8} {
			mode := func(k float64) float64 { return math.Sin(k*math.Pi*x) * math.Exp(-0.05*k*k*math.Pi*math.Pi*time) }
			line += fmt.Sprintf(";%.4f", mode(1)+mode(2)/2+0.005*random.NormFloat64())
		}
		file = fmt.Appendf(file, "%s;12\n", strings.ReplaceAll(line, ".", ","))
	}
	return file
}

func placeTheRodsSensors(p *page) {
	p.Helper()
	for i, name := range []string{webMarkup, "T2", "T3", "T4"} {
		p.enter(pageLabel(name+": x"), fmt.Sprint("0.", 2*i+2))
	}
}

// holdTheRodsEnds gives the rod its length, its boundaries and a mesh of so many elements.
func holdTheRodsEnds(p *page, elements string) {
	p.Helper()
	p.enter(pageLabel("Ends: left"), "0")
	p.enter(pageLabel("Ends: right"), "1")
	p.pick(pageLabel("left: condition"), "fixed")
	p.pick(pageLabel("right: condition"), "fixed")
	p.press("Geometry and mesh")
	p.enter(pageField("physics.mesh.elements"), elements)
}

func TestPageFromALoggersFileToATwin(t *testing.T) {
	onEachDevice(t, "", func(p *page) {
		readALongTable(p)
		fitTheRodWrongly(p)
		mendTheRodsFit(p)
		feedTheTwin(p)
	})
}

func readALongTable(p *page) {
	p.see("h1", "Fit")
	p.wait(`((dataTransfer) => {
		dataTransfer.items.add(new File([%q], 'long'));
		return !document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
	})(new DataTransfer())`, "time,x,reading\n0,1,5\n0,3,6\n1,1,7\n1,3,8\n2,1,7.5\n2,3,9\n3,1,8\n3,3,9.5\n")
	p.press("Read it as a long table")
	p.see("[data-field=holdout]", "x=3")
	p.pick(pageField("physics.pde"), "Heat")
	p.enter(pageLabel("diffusivity"), "0.1")
}

// fitTheRodWrongly gives the rod far too few elements for its data.
func fitTheRodWrongly(p *page) {
	p.drop("rod.csv", webRod())
	p.see(".traces figure:has(polyline)", webMarkup)
	p.holds(pageLabel("diffusivity"), "0.1") // The equation has outlived the other file.
	p.press("Fit and forecast")
	p.see(pageError("meta.sensors"), "where")
	placeTheRodsSensors(p)
	p.wait("%s.selectedOptions[0].text === 'let the data decide'", visible(pageLabel("right: condition"), ""))
	p.pick(pageLabel("right: condition"), "driven")
	p.holds(pageLabel("right: sensor"), "T4")
	p.enter(pageLabel("Ends: left"), "1,000")
	p.press("Fit and forecast")
	p.see(pageError("physics.mesh.interval"), "Write 1000 or 1.000")
	holdTheRodsEnds(p, "3")
	p.tick(`[data-field=holdout] label:nth-child(3) input`)
	p.look("table-form")
	p.press("Fit and forecast")

	p.see("td", "not determined")
	p.wait("%s.getBoundingClientRect().top - %s.getBoundingClientRect().bottom < 40 && !document.querySelector('.estimate')", visible(".failure", "check failed"), visible(".estimates", ""))
	p.look("doubted")
	p.press("Jobs")
	p.wait("%s.innerText.match(/rod.csv[^]*diffusivity not determined[^]*failed/)", visible("tr", "Assimilate"))
	p.look("jobs")
	p.press("Assimilate")
}

func mendTheRodsFit(p *page) {
	p.press("Change and run again")
	p.see(".failure", "check failed")
	p.holds(pageLabel("T4: x"), "0.8")
	p.holds(pageLabel("Battery: x"), "")
	p.enter(pageField("physics.mesh.elements"), "16")
	p.enter(pageLabel("Times to keep: from"), "0.1")
	p.wait("document.querySelector('.traces .left-out')")
	p.press("Units")
	p.enter(pageField("physics.units.x"), "cm\tmin\t°C")
	p.press("Bounds, priors")
	p.enter(pageLabel("diffusivity: prior mean"), "0.06\t0.05")
	p.look("table-change")
	p.press("Fit and forecast")

	p.see("dt", "Held-out error")
	p.see("td", "cm²/min")
	p.see("td", webMarkup)
	if diffusivity, err := strconv.ParseFloat(p.text(".estimate"), 64); err != nil || math.Abs(diffusivity-0.05) > 0.005 {
		p.Errorf("the diffusivity is shown as %q", p.text(".estimate"))
	}
	p.see("output", "t = 3.95 min")
	p.look("table-result")
	result := pageValue[string](p, "location.href")
	p.check(p.browser.navigate(pageValue[string](p, "%s.href", visible("a", "Report"))))
	p.see("td", "cm²/min")
	p.look("report")
	p.check(p.browser.navigate(result))
}

func feedTheTwin(p *page) {
	p.press("Start a live twin")
	p.see("h2", "The field at t = 3.95")
	p.enter(pageField("rows.time"), "4")
	p.enter(pageField("rows.readings."+webMarkup), "9\r")
	p.see("td", webMarkup) // as a surprise
	p.see("h2", "The field at t = 4")
	p.enter(pageField("ahead"), "1.5\r")
	p.see("h2", "Forecast for t = 5.5")
	p.enter(pageField("rows.time"), "2\r")
	p.see(".alert, .error", "past")
	p.look("twin")
	p.choose("input[type=file]", "more.csv", webRod())
	p.enter(pageField("start"), "10\r")
	p.see("h2", "Forecast for t = 15.45")
	p.press("Take back the last batch")
	p.see("h2", "Forecast for t = 5.5")
	p.press("Twins")
	p.see("td", "t = 4")
	p.look("twins")
}
