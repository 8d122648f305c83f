package api_test

import (
	"bytes"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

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

func TestPageFromAClipToItsForecastAndAgain(t *testing.T) {
	need.Program(t, "ffmpeg")
	const token = "the page's own secret"
	onEachDevice(t, token, func(p *page) {
		p.enter("#token", "wrong\r")
		p.see("dialog", "not accepted")
		p.enter("#token", token+"\r")
		p.see("h1", "Fit an equation")
		p.look("start")
		seeAndFrameTheClip(p)
		first := fitTheClip(p)
		repeatByCurl(p, token)
		changeTheClipsFit(p, first)
		useTheModel(p)
		p.press("Sign out")
		p.see("dialog", "needs its token")
		p.wait("(window.asked ??= fetch('/v1/jobs').then(({ status }) => { window.answered = status; })) && window.answered === 401")
	})
}

func seeAndFrameTheClip(p *page) {
	p.drop("page.mp4", []byte("<html>Please sign in</html>"))
	p.see(pageError("file"), "is no video")
	p.drop(webMarkup+".npy", webSwing(p.T))
	p.see(pageError("meta.dt"), "is needed")
	p.enter(pageField("meta.dt"), "0.05 s\r")
	p.see(pageError("meta.dt"), "Write the number alone, 0.05")
	p.enter(pageField("meta.dt"), "0,05\r")
	p.see("dd", "40 × 20")

	p.enter(pageLabel("Frame"), kb.ArrowRight+kb.ArrowRight)
	p.see("output", "t = 0.1")
	p.press("Start here")
	p.holds(pageLabel("Times to keep: from"), "0.1")
	p.press("Play")
	p.wait(`/frame=[2-5]\d/.test(document.querySelector('.screen img').src)`)
	p.press("Motion")
	p.see("output", "where things move")

	crop := pageLabel("Crop: width")
	if p.by == finger {
		p.stroke(0.5, 0.9, 0.6, 0.1)
		p.wait("%s.value === '' && %s.getBoundingClientRect().top < 400 - 100", visible(crop, ""), visible(".screen", "")) // It has scrolled.
	}
	p.press("Corners")
	for _, corner := range [][2]float64{{0.1, 0.2}, {0.9, 0.1}, {0.9, 0.9}, {0.1, 0.8}} {
		p.stroke(corner[0], corner[1], corner[0], corner[1])
	}
	p.wait("JSON.parse(document.querySelector(%q).value).flat().map(Math.round).join() === '4,4,36,2,36,18,4,16'", pageField("meta.corners"))
	p.look("corners")
	p.press("Clear")
	p.press("Mask")
	for _, point := range [][2]float64{{0.12, 0.12}, {0.25, 0.12}, {0.12, 0.3}} {
		p.stroke(point[0], point[1], point[0], point[1])
	}
	p.press("Crop")
	p.stroke(0.1, 0.1, 0.9, 0.9)
	p.holds(crop, "32")
}

func fitTheClip(p *page) jobs.Job {
	p.pick(pageField("recipe"), "pendulum")
	p.enter(pageLabel("frequency"), "0.7 Hz")
	release := p.hold("derive")
	p.press("Read it again")
	p.press("Fit and forecast") // while the file is being read
	release()
	p.see("dd", "32 × 16")
	p.see(pageError("physics.params.frequency"), "0.7")
	p.enter(pageLabel("frequency"), "1")
	p.enter(pageField("forecast.steps"), "-3\r")
	p.see(pageError("forecast.steps"), "-3")
	p.enter(pageField("forecast.steps"), "20")
	p.press("Bounds, priors")
	p.enter(pageLabel("frequency: at most"), "5")
	p.look("video-form")

	release = p.hold("forecast.mp4")
	p.press("Fit and forecast")
	p.wait("%s.naturalWidth > 0", visible(`[alt="The result as an animation"]`, ""))
	release()
	p.wait("((video) => (video.scrollIntoView(), video.currentTime > 0.1))(%s)", visible("video", "")) // It plays only while in view.
	p.see("tr:last-child", "frequency")
	if frequency, err := strconv.ParseFloat(p.text("tr:last-child .estimate"), 64); err != nil || math.Abs(frequency-1.5) > 0.05 {
		p.Errorf("the frequency is shown as %q", p.text("table"))
	}
	p.see("output", "t = 2.95 · observed")
	p.enter(pageLabel("Time"), kb.End)
	p.see("output", "t = 3.95 · forecast")
	p.look("video-result")
	job, _ := p.job()
	return job
}

func repeatByCurl(p *page, token string) {
	if p.name != desktop.name {
		return
	}
	p.press("This job as a curl command")
	need.Program(p, "curl")
	command := exec.Command(need.Program(p, "sh"), "-c", p.text("pre"))
	command.Env = append(command.Environ(), "FIELDTWIN_TOKEN="+token, "no_proxy=*")
	out, err := command.Output()
	if err != nil || !bytes.Contains(out, []byte(`"kind":"train"`)) || strings.Contains(p.text("pre"), token) {
		p.Fatalf("the curl command gave %s, %v", out, err)
	}
	_, _ = p.server.Cancel(p.Context(), decoded[jobs.Job](p, out).ID) // It may have ended already.
}

func changeTheClipsFit(p *page, first jobs.Job) {
	isFilled := func() {
		p.Helper()
		p.holds(pageLabel("Crop: width"), "32")
		p.holds(pageLabel("Times to keep: from"), "0.1")
		p.holds(pageLabel("frequency: at most"), "5")
		p.holds(pageField("forecast.steps"), "20")
	}
	p.back()
	isFilled()
	p.wait("history.forward() ?? true")
	p.press("Change and run again")
	p.see("h1", "Change and run again")
	isFilled()
	p.press("Play") // The whole picture still plays.
	p.wait("((image) => image.src.includes('frame=') && image.naturalWidth === 40)(document.querySelector('.screen img'))")
	p.press("Pause")
	p.look("video-change")
	p.enter(pageLabel("Times to keep: to"), "2")
	p.press("A neural network")
	p.enter(pageField("steps"), "100000\r")
	p.wait("document.querySelector('progress')?.value > 0 && document.querySelector('.chart polyline')")
	p.look("training")

	second, _ := p.job()
	meta := testbed.Must(client.Get[jobs.Dataset](p.Context(), p.server, "/v1/datasets/"+second.Inputs[0].ID))(p).Meta
	if second.RerunOf != first.ID || !slices.Equal(meta.Window, []float64{0.1, 2}) || !slices.Equal(meta.Crop, []int{4, 2, 32, 16}) || len(meta.Mask) != 1 {
		p.Errorf("the rerun of %q has the meta %+v", second.RerunOf, meta)
	}
	p.press(webMarkup)
	p.see("h1", webMarkup+".npy")
	p.wait("window.confirm = () => true")
	p.press("Delete")
	p.press("Open that job")
	p.press("Cancel")
	p.see(".state", "canceled")
	p.press("Change and run again")
	p.holds(pageField("steps"), "100000")
	p.press("Datasets")
	p.wait("document.querySelectorAll('.list tbody tr').length === 2") // The drafts are gone.
}

func useTheModel(p *page) {
	p.press("Models")
	p.see("td", "frequency 1.")
	p.look("models")
	p.press("Model: oscillator")
	p.see("h2", "Verdict")
	p.look("model")
	p.enter(pageField("steps"), "3\r")
	p.see("h1", "Forecast")
	p.press("Change and run again")
	p.holds(pageField("steps"), "3")
	p.back()
	p.see("output", "t = ") // The field comes last, and moves the page.
	p.press("its model")
	p.see("h1", "Model")
	p.press("Start a live twin")
	p.see("dd", "nothing seen yet")
	p.choose("input[type=file]", "more.npy", webSwing(p.T))
	p.press("Send the file")
	p.see("h2", "The field at t = 2.95")
}
