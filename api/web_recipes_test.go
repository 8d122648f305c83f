package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// submitAndReturn starts the form's job, cancels it, and goes back to the form.
func submitAndReturn(p *page) {
	p.Helper()
	p.enter("button.primary", "\r")
	job, _ := p.job()
	_, _ = p.server.Cancel(p.Context(), job.ID) // It may have ended already.
	p.back()
	p.see("h2", "The fit")
}

func TestEveryRecipeIsAcceptedAndEveryJobReopensUnchanged(t *testing.T) {
	p := openDesktop(t)
	tryEach := func(count int) {
		titles := pageValue[[]string](p, "[...%s.options].slice(1).map(({ text }) => text)", visible(pageField("recipe"), ""))
		if len(titles) != count {
			t.Errorf("the recipes are %q", titles)
		}
		for _, title := range titles {
			if strings.Contains(title, "ringing") {
				p.pick(pageField("layout"), "variables")
				p.enter(pageLabel("T2: variable"), "u")
			}
			p.pick(pageField("recipe"), title)
			submitAndReturn(p)
		}
	}
	p.drop("rod.csv", webRod())
	placeTheRodsSensors(p)
	p.pick(pageLabel("T3: what it reads"), "flux")
	tryEach(7)
	p.drop("swing.npy", webSwing(t))
	p.see(pageError("meta.dt"), "")
	p.enter(pageField("meta.dt"), "0.05")
	p.press("Read it again")
	p.see(pageField("recipe"), "pendulum")
	tryEach(3)

	// These have keys with a field, keys with none, and a condition that no choice states.
	upload := func(meta string) string {
		return testbed.Must(p.server.Upload(t.Context(), "rod.csv", strings.NewReader(string(webRod())), json.RawMessage(meta)))(t).ID
	}
	first, second := upload(`{"sensors": {"T2": {"position": 0.4, "quantity": "displacement"}}, "inputs": {"volts": "Battery"}, "window": [null, 2], "missing": ["-9"]}`), upload(`{"sensors": {"T2": 0.5, "T4": 0.8}}`)
	for _, spec := range []string{
		`{"assimilate": {"datasets": ["` + first + `", "` + second + `"], "start": -1, "initial": {"c": "a*x", "s": "0"}, "reads": {"T2#2": "gain*c + s"}, "holdout": ["T2"], "gains": {"T4": 2}, "offsets": "never",
			"physics": {"pde": "custom", "equation": {"fields": [{"name": "c", "diffusion": "D", "reaction": "s - c"}, {"name": "s", "source": "volts*t"}]},
			"params": {"D": 0.1, "a": 1, "gain": 2, "h": 3}, "learn": ["D", "gain"], "bounds": {"D": [0.01, null]}, "priors": {"gain": {"mean": 2, "sd": 0.1}}, "derived": {"lag": "1/D"},
			"mesh": {"interval": [0.1, 1], "elements": 8, "geometry": "radial", "spacing": "geometric"}, "units": {"x": "m", "lag": "s"}, "noise": {"process": 0}, "substeps": 2,
			"boundary": {"left": {"c": {"transfer": "h", "ambient": "sin(t)"}, "s": {"flux": 0}}, "right": {"c": {"sensor": "T4"}}}}}}`,
		`{"simulate": {"initial": "x*x", "initial_rate": "0", "dt": 0.1, "steps": 2, "seed": 3, "inputs": {"push": [[0, 0], [1, 1]]},
			"physics": {"pde": "beam", "params": {"stiffness": 1, "load": "push"}, "mesh": {"interval": [0, 2], "elements": 4}, "boundary": {"left": {"support": "clamped"}, "right": {"flux": 1, "open": false}}}}}`,
	} {
		job := testbed.Must(p.server.Submit(t.Context(), json.RawMessage(spec)))(t)
		_, _ = p.server.Cancel(t.Context(), job.ID)
		p.wait("location.hash = '#/jobs/%s/change'", job.ID)
		p.see("h1", "Change and run again")
		p.look("reopened-" + job.Kind)
		p.enter("button.primary", "\r")
		again, request := p.job()
		_, _ = p.server.Cancel(t.Context(), again.ID)
		if got, want := fmt.Sprint(decoded[any](t, request)), fmt.Sprint(decoded[any](t, []byte(spec))); got != want || again.RerunOf != job.ID {
			t.Errorf("reopened, the spec\n%s\nbecame\n%s", want, got)
		}
	}
}
