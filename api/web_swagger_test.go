package api_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// tryOut runs a route on Swagger's page with the examples shown, but for the values that fill gives, and waits for the status.
func tryOut(p *page, route string, status int, fill func(block string)) (block string) {
	p.Helper()
	method, path, _ := strings.Cut(route, " ")
	block = fmt.Sprintf(".opblock-%s:has([data-path=%q]) ", strings.ToLower(method), path)
	// Every open route is drawn again after each change, so the last one is closed.
	p.wait("document.querySelector('.opblock.is-open .opblock-summary-control')?.click() ?? true")
	p.enter(block+".opblock-summary-control", "\r")
	p.enter(block+".try-out__btn", "\r")
	p.see(block+"button.execute", "")
	fill(block)
	time.Sleep(500 * time.Millisecond) // The page takes in what is typed only after 350 ms.
	p.enter(block+"button.execute", "\r")
	p.see(block+".live-responses-table .response td.response-col_status", fmt.Sprint(status))
	return block
}

// paste is for Swagger's page, which is slow to draw itself again after each key.
func paste(p *page, text string) {
	p.Helper()
	p.wait("document.execCommand('insertText', false, %q)", text)
}

func answerOn[T any](p *page, block string) T {
	p.Helper()
	return decoded[T](p, []byte(p.text(block+".live-responses-table .highlight-code pre")))
}

func TestSwaggersExamplesRunOnItsOwnPage(t *testing.T) {
	need.Program(t, "ffmpeg")
	p := openDesktop(t)
	p.press("API")
	p.see("a", "rod.csv")
	rod := ask(t, p.server, "GET "+pageValue[string](p, "%s.pathname", visible("a", "rod.csv")), "").Body
	pasting := func(id string) func(string) {
		return func(block string) {
			p.wait(`((box) => (box.focus(), box.setSelectionRange(box.value.indexOf('PASTE'), box.value.indexOf('THE-ID') + 6), box.value.includes('PASTE')))(%s)`, visible(block+"textarea", ""))
			paste(p, id)
		}
	}
	naming := func(id string) func(string) {
		return func(block string) {
			p.focus(block+`[data-param-name="id"] input`, "")
			paste(p, id)
		}
	}

	upload := tryOut(p, "POST /v1/datasets", 201, func(block string) { p.choose(block+"input[type=file]", "rod.csv", rod) })
	id := answerOn[jobs.Job](p, tryOut(p, "POST /v1/jobs", 202, pasting(answerOn[jobs.Dataset](p, upload).ID))).ID
	testbed.Must(p.server.Follow(t.Context(), id, func(jobs.Job) {}))(t)
	result := decoded[jobs.AssimilateResult](t, answerOn[jobs.Job](p, tryOut(p, "GET /v1/jobs/{id}", 200, naming(id))).Result)
	if found := result.Parameters["diffusivity"]; !found.Determined || math.Abs(found.Estimate/3.4e-5-1) > 0.03 {
		t.Errorf("the example's diffusivity is %+v", found)
	}
	twin := answerOn[jobs.Twin](p, tryOut(p, "POST /v1/twins", 201, pasting(id))).ID
	if observed := answerOn[jobs.Observed](p, tryOut(p, "POST /v1/twins/{id}/observations", 200, naming(twin))); observed.Rows != 1 || len(observed.Surprises) > 0 {
		t.Errorf("the example's readings gave %+v", observed)
	}
	tryOut(p, "GET /v1/twins/{id}/state", 200, naming(twin))
	again := answerOn[jobs.Job](p, tryOut(p, "POST /v1/jobs/{id}/rerun", 202, naming(id)))
	_, _ = p.server.Cancel(t.Context(), again.ID) // It may have ended already.

	download := tryOut(p, "GET /v1/jobs/{id}/artifacts/{name}", 200, func(block string) {
		naming(id)(block)
		p.focus(block+`[data-param-name="name"] input`, "")
		paste(p, "field.mp4")
	})
	p.wait(`window.saved ??= fetch(document.querySelector(%q).href).then((reply) => reply.arrayBuffer()).then((file) => window.size = file.byteLength)`, download+`a[download="field.mp4"]`)
	p.wait("window.size === %d", len(ask(t, p.server, "GET /v1/jobs/"+id+"/artifacts/field.mp4", "").Body))
	p.save("swagger")
}
