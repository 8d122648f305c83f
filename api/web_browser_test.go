package api_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

const browserPatience = time.Minute

// browser is what the tests need of one, whichever protocol drives it.
type browser interface {
	navigate(url string) error
	// evaluate returns the JSON of an expression's value.
	evaluate(expression string) (json.RawMessage, error)
	keys(text string) error
	// stroke presses at one point of the window and lets go at another, with the mouse or a finger.
	stroke(from, to [2]float64) error
	choose(selector, path string) error
	resize(width, height int) error
	screenshot() ([]byte, error)
}

// device is a browser at a width, and what presses its buttons.
type device struct {
	name  string
	width int
	by    hand
	start func(*testing.T) browser
}

type hand int

const (
	keyboard hand = iota
	mouse
	finger
)

var (
	desktop = device{"chromium", 1100, keyboard, func(t *testing.T) browser { return startChromium(t, false) }}
	devices = []device{desktop, {"firefox", 1100, mouse, startFirefox}, {"phone", 375, finger, func(t *testing.T) browser { return startChromium(t, true) }}}
)

// page is the web page in a headless browser, on a server of its own.
type page struct {
	*testing.T
	device
	browser browser
	server  *client.Client
	// stall has a channel for each route that hold keeps waiting.
	stall *sync.Map
}

// onEachDevice runs a flow in each browser, one after another.
func onEachDevice(t *testing.T, token string, flow func(*page)) {
	for _, d := range devices {
		t.Run(d.name, func(t *testing.T) { flow(openPage(t, d, token)) })
	}
}

// openDesktop runs the test beside others of its kind, as they mostly wait. They press by the keyboard,
// which cannot miss as a pointer does when a busy machine lays the page out late.
func openDesktop(t *testing.T) *page {
	t.Helper()
	t.Parallel()
	return openPage(t, desktop, "")
}

func openPage(t *testing.T, d device, token string) *page {
	t.Helper()
	if testing.Short() {
		t.Skip("a browser is too slow for a short run")
	}
	service := testbed.Must(jobs.Open(t.Context(), jobs.Options{Data: t.TempDir(), Workers: 1}))(t)
	var running sync.WaitGroup
	running.Go(func() { _ = service.Run(t.Context()) })
	p, handler := &page{T: t, device: d, stall: new(sync.Map)}, api.Handler(service, api.Options{Token: token})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate, held := p.stall.Load(filepath.Base(r.URL.Path)); held {
			select {
			case <-gate.(chan struct{}):
			case <-t.Context().Done():
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		running.Wait()
		_ = service.Close()
	})
	p.server, p.browser = client.New(server.URL, token), d.start(t)
	p.check(p.browser.resize(d.width, 800))
	p.check(p.browser.navigate(server.URL))
	return p
}

// hold keeps requests for a route's last word waiting, until release is called.
func (p *page) hold(word string) (release func()) {
	gate := make(chan struct{})
	p.stall.Store(word, gate)
	return func() { close(gate) }
}

func (p *page) check(err error) {
	p.Helper()
	if err != nil {
		text, _ := p.browser.evaluate("document.body.innerText")
		p.save("failure-" + strings.Split(p.Name(), "/")[0])
		p.Fatalf("%v, with the page showing:\n%s", err, strings.ReplaceAll(string(text), `\n`, " | "))
	}
}

func pageValue[T any](p *page, format string, args ...any) T {
	p.Helper()
	text, err := p.browser.evaluate(fmt.Sprintf(format, args...))
	p.check(err)
	return decoded[T](p, text)
}

// wait returns when an expression holds. It may fail meanwhile, as while the page loads.
func (p *page) wait(format string, args ...any) {
	p.Helper()
	expression := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(browserPatience); ; time.Sleep(50 * time.Millisecond) {
		holds, err := p.browser.evaluate("Boolean(" + expression + ")")
		if string(holds) == "true" {
			return
		}
		if p.Failed() || time.Now().After(deadline) {
			p.check(errors.Join(errors.New("never true: "+expression), err))
		}
	}
}

// visible is the script for the first visible element that matches and has the words.
func visible(selector, words string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.checkVisibility() && e.innerText.includes(%q))", selector, words)
}

func (p *page) text(selector string) string {
	p.Helper()
	p.see(selector, "")
	return pageValue[string](p, "%s.innerText", visible(selector, ""))
}

// see waits until an element shows the words.
func (p *page) see(selector, words string) {
	p.Helper()
	p.wait("%s", visible(selector, words))
}

// holds waits until an input has the value.
func (p *page) holds(selector, value string) {
	p.Helper()
	p.wait("%s.value === %q", visible(selector, ""), value)
}

// focus waits for an element that is not busy, and gives it the keyboard.
func (p *page) focus(selector, words string) {
	p.Helper()
	p.wait(`((found) => {
		window.aim = found;
		found.focus();
		found.select?.();
		return document.activeElement === found && !found.matches('[aria-busy=true]');
	})(%s)`, visible(selector, words))
}

// press works a link or a button.
func (p *page) press(words string) {
	p.Helper()
	p.work("a, button, summary", words, "\r")
}

func (p *page) tick(selector string) {
	p.Helper()
	p.work(selector, "", " ")
}

// work tries again if the page moved under the pointer, or was drawn afresh before the key came.
func (p *page) work(selector, words, key string) {
	p.Helper()
	const tries = 5
	for range tries {
		if p.focus(selector, words); p.workFocused(key) {
			return
		}
	}
	p.check(fmt.Errorf("something else takes the clicks on %s %q", selector, words))
}

// workFocused reports whether the element that was last given the focus has had a click. One that misses does nothing.
func (p *page) workFocused(key string) bool {
	p.Helper()
	p.wait(`(() => {
		window.lastClick = 'coming';
		window.judgeClick ??= (event) => {
			if (window.lastClick !== 'coming') return;
			window.lastClick = window.aim.contains(event.target) ? 'landed' : 'missed';
			if (window.lastClick === 'missed') {
				event.preventDefault();
				event.stopPropagation();
			}
		};
		window.addEventListener('click', window.judgeClick, { capture: true });
		return true;
	})()`)
	if p.by == keyboard {
		p.check(p.browser.keys(key))
	} else {
		middle := p.pointIn("(window.aim.isConnected ? window.aim : document.body)", 0.5, 0.5)
		p.check(p.browser.stroke(middle, middle))
	}
	p.wait("window.lastClick !== 'coming' || !window.aim.isConnected")
	missed, _ := p.browser.evaluate("['coming', 'missed'].includes(window.lastClick)") // It fails if the click has left the page.
	return string(missed) != "true"
}

// pointIn brings an element into view, and returns the point at those shares of its width and height.
func (p *page) pointIn(element string, across, down float64) [2]float64 {
	p.Helper()
	return pageValue[[2]float64](p, `((e) => {
		e.scrollIntoView({ block: 'center', inline: 'nearest' });
		const [box] = e.getClientRects();
		return [Math.round(box.x + %g * box.width), Math.round(box.y + %g * box.height)];
	})(%s)`, across, down, element)
}

// stroke drags over the clip, between shares of its width and height.
func (p *page) stroke(x0, y0, x1, y1 float64) {
	p.Helper()
	p.see(".screen", "")
	p.check(p.browser.stroke(p.pointIn(visible(".screen", ""), x0, y0), p.pointIn(visible(".screen", ""), x1, y1)))
}

// enter types over a text box, or chooses the option that starts with the text.
func (p *page) enter(selector, text string) {
	p.Helper()
	p.focus(selector, "")
	p.check(p.browser.keys(text))
}

// pick chooses an option at one go, where typing its start would choose others on the way.
func (p *page) pick(selector, words string) {
	p.Helper()
	p.focus(selector, "")
	p.wait(`((select) => {
		[...select.options].find((option) => option.text.includes(%q)).selected = true;
		return ['input', 'change'].map((name) => select.dispatchEvent(new Event(name, { bubbles: true })));
	})(document.activeElement)`, words)
}

func pageField(path string) string { return fmt.Sprintf("[data-field=%q] :is(input, select)", path) }
func pageError(path string) string { return fmt.Sprintf("[data-field=%q] > .error", path) }
func pageLabel(text string) string { return fmt.Sprintf("[aria-label=%q]", text) }

func (p *page) choose(selector, name string, content []byte) {
	p.Helper()
	path := filepath.Join(p.TempDir(), name)
	p.check(os.WriteFile(path, content, 0o600))
	p.wait("document.querySelector(%q)", selector)
	p.check(p.browser.choose(selector, path))
}

func (p *page) drop(name string, content []byte) {
	p.Helper()
	p.choose(".drop input", name, content)
}

func (p *page) back() {
	p.Helper()
	p.wait("history.back() ?? true")
}

// job waits for a job's page, and returns the job as it stands and the spec that it was posted with.
func (p *page) job() (jobs.Job, json.RawMessage) {
	p.Helper()
	p.see("a", "Change and run again")
	path := "/v1" + pageValue[string](p, "location.hash.slice(1)")
	return testbed.Must(client.Get[jobs.Job](p.Context(), p.server, path))(p), testbed.Must(client.Get[json.RawMessage](p.Context(), p.server, path+"/request"))(p)
}

// look checks that the view fits its width, and that users' markup has stayed text.
func (p *page) look(name string) {
	p.Helper()
	p.wait("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth && !document.querySelector('u')", p.width)
	p.wait("[...document.images].every((image) => image.naturalWidth > 0)")
	p.save(name)
	if text := p.text("body"); strings.Contains(text, "undefined") || strings.Contains(text, "NaN") || strings.Contains(text, "[object") {
		p.Errorf("the %s view shows:\n%s", name, text)
	}
}

// save leaves a picture in the folder FIELDTWIN_SCREENSHOTS, if that is set.
func (p *page) save(name string) {
	if folder := os.Getenv("FIELDTWIN_SCREENSHOTS"); folder != "" {
		time.Sleep(200 * time.Millisecond) // charts follow a resize
		succeed(p, os.WriteFile(filepath.Join(folder, name+"-"+p.name+".png"), testbed.Must(p.browser.screenshot())(p), 0o600))
	}
}
