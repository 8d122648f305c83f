package api_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/npz"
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

// webSwing is a spot that swings 1.5 times a second, filmed at 20 frames a second.
func webSwing(t *testing.T) []byte {
	const frames, height, width = 60, 20, 40
	var pixels []uint8
	for i := range frames * height * width {
		x := float64(i%width) - 20 - 8*math.Cos(2*math.Pi*1.5*float64(i/(height*width))/20)
		y := float64(i/width%height) - 10
		pixels = append(pixels, uint8(40+200*math.Exp(-(x*x+y*y)/18)))
	}
	var file bytes.Buffer
	if err := npz.Save(&file, pixels, frames, height, width); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestPageFromUploadToPlayingVideo(t *testing.T) {
	need.Program(t, "ffmpeg")
	const token = "the page's own secret"
	p := openPage(t, token)
	p.enter("#token", "wrong\r")
	p.see("dialog", "not accepted")
	p.look("token")
	p.enter("#token", token+"\r")
	p.see("h1", "Fit an equation")
	p.look("start")

	p.choose(webMarkup+".npy", webSwing(t))
	p.see(`[data-field="meta.dt"] .error`, "is needed")
	p.look("refused")
	p.enter(pageField("meta.dt"), "0.05\r")
	p.see("dd", "40 × 20")
	box := pageRun(p, chromedp.Evaluate[map[string]float64](`document.querySelector('.crop').getBoundingClientRect().toJSON()`))
	p.do(chromedp.DragAndDropXY(box["x"]+box["width"]/10, box["y"]+box["height"]/10, box["x"]+box["width"]*0.9, box["y"]+box["height"]*0.9))
	p.enter(pageField("physics.pde"), "Damped")
	p.enter(pageLabel("frequency"), "-1")
	p.press("Fit and forecast")
	p.see("dd", "32 × 16")
	p.see(`[data-field="physics.params.frequency"] .error`, "-1")
	p.enter(pageLabel("frequency"), "1")
	p.press("Training")
	p.enter(pageField("steps"), "60")
	p.look("video-form")
	p.press("Fit and forecast")

	p.wait("document.querySelector('video')?.currentTime > 0.1")
	if frequency, err := strconv.ParseFloat(p.text(".estimate"), 64); err != nil || math.Abs(frequency-1.5) > 0.1 {
		t.Errorf("the frequency is shown as %q", p.text(".estimate"))
	}
	p.see("output", "t = 2.95 · observed")
	p.enter(pageLabel("Time"), kb.End)
	p.see("output", "t = 5.95 · forecast")
	p.press("This job as a curl command")
	p.look("video-result")
	p.wait(`(window.download ??= fetch(document.querySelector('[download="field.npz"]').href).then((r) => { window.downloaded = r.ok; })) && window.downloaded`)

	command := exec.Command(need.Program(t, "sh"), "-c", p.text("pre"))
	command.Env = append(command.Environ(), "FIELDTWIN_TOKEN="+token, "no_proxy=*")
	need.Program(t, "curl")
	if out, err := command.Output(); err != nil || !bytes.Contains(out, []byte(`"kind":"train"`)) || strings.Contains(p.text("pre"), token) {
		t.Errorf("the curl command gave %s, %v", out, err)
	}

	p.press("its model")
	p.see("h1", "Model")
	p.look("model")
	p.enter(pageField("steps"), "3\r")
	p.see("h1", "Forecast")
	p.wait("document.querySelector('video')?.currentTime > 0")
	p.press("its model")
	p.see("h1", "Model")
	p.press("Start a live twin")
	p.see("dd", "nothing seen yet")
	p.choose("more.npy", webSwing(t))
	p.press("Send the file")
	p.see("h2", "The field at t = 2.95")
	for _, list := range []string{"Jobs", "Models", "Datasets"} {
		p.press(list)
		p.see("h1", list)
		p.look(strings.ToLower(list))
	}
	p.wait("document.querySelectorAll('tbody tr').length === 1") // the upload before the crop is gone
	p.press(webMarkup)
	p.see("h1", webMarkup+".npy")
	p.enter(pageField("physics.pde"), "Damped")
	p.press("Training")
	p.enter(pageField("steps"), "100000\r")
	p.wait("document.querySelector('progress')?.value > 0 && document.querySelector('.chart polyline')")
	p.look("training")
	p.press("Cancel")
	p.see(".state", "canceled")
}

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

func TestPageFromLoggerFileToTwin(t *testing.T) {
	p := openPage(t, "")
	p.see("h1", "Fit")
	p.wait(`((dataTransfer) => {
		dataTransfer.items.add(new File(['when,where,reading\n0,1,5\n0,3,6\n1,1,7\n'], 'long'));
		return !document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
	})(new DataTransfer())`)
	p.see(`[data-field="meta.columns.time"] .error`, "no column")
	p.enter(pageField("meta.columns.time"), "when")
	p.press("Long tables")
	p.enter(pageField("meta.columns.value"), "reading\twhere\r")
	p.see("[data-field=holdout]", "x=3")

	p.choose("rod.csv", webRod())
	p.see("th", webMarkup)
	p.enter(pageField("physics.pde"), "Heat")
	p.press("Fit and forecast")
	p.see(`[data-field="meta.sensors"] > .error`, "where")
	for i, name := range []string{webMarkup, "T2", "T3", "T4"} {
		p.enter(pageLabel(name+": x"), fmt.Sprint("0.", 2*i+2))
	}
	p.enter(pageLabel("Ends: left"), "0,0")
	p.press("Fit and forecast")
	p.see(`[data-field="physics.mesh.interval"] .error`, "not a number")
	p.enter(pageLabel("Ends: left"), "0\t1")
	p.enter(pageLabel("left: condition"), "fixed")
	p.enter(pageLabel("right: condition"), "fixed")
	p.enter(`[data-field=holdout] label:nth-child(3) input`, " ")
	p.look("table-form")
	p.press("Fit and forecast")

	p.see("dt", "Held-out error")
	p.see("td", webMarkup)
	if diffusivity, err := strconv.ParseFloat(p.text(".estimate"), 64); err != nil || math.Abs(diffusivity-0.05) > 0.005 {
		t.Errorf("the diffusivity is shown as %q", p.text(".estimate"))
	}
	p.see("output", "t = 3.95")
	p.look("table-result")

	p.press("Start a live twin")
	p.see("h2", "The field at t = 3.95")
	p.enter(pageField("rows.time"), "4\t9\r")
	p.see("td", webMarkup) // as a surprise
	p.see("h2", "The field at t = 4")
	p.enter(pageField("ahead"), "1.5\r")
	p.see("h2", "Forecast for t = 5.5")
	p.enter(pageField("rows.time"), "2\r")
	p.see(".alert, .error", "past")
	p.look("twin")
	p.choose("more.csv", webRod())
	p.enter(pageField("start"), "10\r")
	p.see("h2", "Forecast for t = 15.45")
	p.press("Twins")
	p.see("td", "t = 13.95")
	p.look("twins")
}

// webSquare is the unit square in two triangles, with its bottom edge named.
const webSquare = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n1 1 \"" + webMarkup + "\"\n$EndPhysicalNames\n" +
	"$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n$EndNodes\n$Elements\n2\n1 1 2 1 1 1 2\n2 3 0 1 2 3 4\n$EndElements\n"

func TestPageSimulatesTheUsersEquationOnTheirMesh(t *testing.T) {
	p := openPage(t, "")
	p.press("Simulate")
	p.see("h1", "Simulate")
	p.enter(pageField("physics.pde"), "Lorenz")
	p.enter(pageField("steps"), "50\r")
	p.see("figcaption", "z = 1")
	p.look("variables")

	p.press("Fit")
	p.see("h1", "Fit")
	p.choose("square.msh", []byte(webSquare))
	p.see("h1", "square.msh")
	p.enter(pageField("physics.pde"), "Your own")
	p.enter(pageField("physics.equation.reaction"), "-fading * u")
	p.enter(pageLabel("fading"), "0.6931")
	p.enter(pageLabel("spread"), "1e-9")
	p.enter(pageLabel(webMarkup+": condition"), "fixed")
	p.enter(pageField("initial"), "8 * y")
	p.look("simulate-form")
	p.do(chromedp.KeyEvent("\r"))
	p.see("output", "t = 0")
	p.enter(pageLabel("Time"), kb.End)
	p.see("output", "t = 1")
	// The field has halved, so its top edge has the middle colour of the scale, and its bottom edge the lowest.
	p.wait(`((canvas) => [[0, 145], [canvas.height - 1, 1]].every(([y, green]) => Math.abs(canvas.getContext('2d').getImageData(9, y, 1, 1).data[1] - green) < 4))(document.querySelector('canvas'))`)
	p.look("simulate-result")

	p.wait("window.confirm = () => true")
	p.press("Delete")
	p.see("h1", "Jobs")
	p.wait("document.querySelectorAll('tbody tr').length === 1")
}
