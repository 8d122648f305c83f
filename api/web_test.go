package api_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// webMarkup would underline and run a script, if it were ever parsed. It has no slash, as it also names files.
const webMarkup = `<u onclick='alert(1)'>&`

func TestPageNeedsNoTokenAndLoadsNothingFromElsewhere(t *testing.T) {
	service, err := jobs.Open(t.Context(), jobs.Options{Data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	handler := api.Handler(service, api.Options{Token: "a long enough token"})
	for path, kind := range map[string]string{"/": "text/html", "/web/main.js": "text/javascript", "/web/..%2fweb.go": "application/problem+json"} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		guarded := strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'")
		if got := reply.Header().Get("Content-Type"); !strings.HasPrefix(got, kind) || reply.Code == http.StatusOK && !guarded {
			t.Errorf("%s: %d, %s, with a policy: %t", path, reply.Code, got, guarded)
		}
	}
}

// webSquare is the unit square in two triangles, with its bottom edge named.
const webSquare = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n1 1 \"" + webMarkup + "\"\n$EndPhysicalNames\n" +
	"$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n$EndNodes\n$Elements\n2\n1 1 2 1 1 1 2\n2 3 0 1 2 3 4\n$EndElements\n"

func TestPageSimulatesTheUsersEquationOnTheirMesh(t *testing.T) {
	onEachDevice(t, "", func(p *page) {
		p.press("Simulate")
		p.see("h1", "Simulate")
		p.pick(pageField("physics.pde"), "Lorenz")
		p.enter(pageField("steps"), "50\r")
		p.see("figcaption", "z = 1")
		p.look("variables")

		p.back()
		p.holds(pageField("steps"), "50")
		p.pick(pageField("physics.pde"), "Your own")
		p.pick(pageField("shape"), "Gmsh")
		p.choose(pageLabel("Mesh: upload a file"), "log.csv", []byte("time,a\n0,1\n1,2\n"))
		p.see(pageError("physics.mesh.dataset"), "“log.csv” holds a table")

		p.press("Fit")
		p.drop("square.msh", []byte(webSquare))
		p.see("h1", "square.msh")
		p.pick(pageField("physics.pde"), "Your own")
		p.enter(pageField("physics.equation.reaction"), "-fading * u")
		p.press("Add a coupled field")
		p.enter(pageLabel("fading"), "0,6931")
		p.enter(pageLabel("spread"), "1e-9")
		p.pick(pageLabel(webMarkup+", u: condition"), "fixed")
		p.enter(".stack:nth-child(2) > .fields > "+pageField("physics.equation.reaction"), "fading * u")
		p.enter(pageField("initial"), "u: 8 * y; v: 0")
		p.look("simulate-form")
		p.check(p.browser.keys("\r"))
		p.see("output", "t = 0")
		p.enter(pageLabel("Time"), kb.End)
		p.see("output", "t = 1")
		// The field has halved, so its top edge has the middle colour of the scale, and its bottom edge the lowest.
		p.wait(`((canvas) => [[0, 145], [canvas.height - 1, 1]].every(([y, green]) => Math.abs(canvas.getContext('2d').getImageData(9, y, 1, 1).data[1] - green) < 4))(document.querySelector('canvas'))`)
		p.pick(pageLabel("Which field"), "v") // It has what u has lost.
		p.wait(`Math.abs(document.querySelector('.bar span:last-child').innerText - 4) < 0.3`)
		p.look("simulate-result")

		p.wait("window.confirm = () => true")
		p.press("Delete")
		p.see("h1", "Jobs")
		p.wait("document.querySelectorAll('tbody tr').length === 1")
	})
}
