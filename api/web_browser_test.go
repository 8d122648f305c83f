package api_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// page is the web page in a headless browser, on a server of its own.
type page struct {
	*testing.T
	browser context.Context
	url     string
}

func openPage(t *testing.T, token string) *page {
	t.Helper()
	if testing.Short() {
		t.Skip("a browser is too slow for a short run")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(need.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	service, err := jobs.Open(t.Context(), jobs.Options{Data: t.TempDir(), Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	var background sync.WaitGroup
	background.Go(func() { _ = service.Run(t.Context()) })
	server := httptest.NewServer(api.Handler(service, api.Options{Token: token}))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	browser, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		closeTab()
		stop()
		server.Close()
		background.Wait()
		_ = service.Close()
	})
	// Exceptions and breaches of the page's policy fail the test. Refusals by the API are expected.
	messages := chromedp.Console(browser)
	background.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error") && message.Source != "network" {
				t.Errorf("the console says: %v", message)
			}
		}
	})
	p := &page{t, browser, server.URL}
	p.do(chromedp.EmulateViewport(1100, 800), chromedp.Navigate(server.URL))
	return p
}

func pageRun[T any](p *page, action chromedp.Action[T]) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.browser, 3*time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		text, _ := chromedp.Run(p.browser, chromedp.Evaluate[string]("document.body.innerText"))
		p.Fatalf("%v, with the page showing:\n%s", err, text)
	}
	return value
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	pageRun(p, chromedp.Steps(steps...))
}

// wait returns when an expression holds.
func (p *page) wait(format string, args ...any) {
	p.Helper()
	expression := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(time.Minute); !pageRun(p, chromedp.Evaluate[bool]("Boolean("+expression+")")); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("never true: %s, with the page showing:\n%s", expression, p.text("body"))
		}
	}
}

func (p *page) text(selector string) string {
	p.Helper()
	return pageRun(p, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
}

// see waits until an element shows the words.
func (p *page) see(selector, words string) {
	p.Helper()
	p.wait("[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.innerText.includes(%q))", selector, words)
}

// focus waits for the first visible element that matches, and gives it the keyboard.
func (p *page) focus(selector, words string) {
	p.Helper()
	p.wait(`(() => {
		const found = [...document.querySelectorAll(%q)].find((e) => e.checkVisibility() && e.innerText.includes(%q));
		found?.focus();
		found?.select?.();
		return found && document.activeElement === found && !found.closest('[aria-busy=true]');
	})()`, selector, words)
}

// press works a link or a button by keyboard.
func (p *page) press(words string) {
	p.Helper()
	p.focus("a, button, summary", words)
	p.do(chromedp.KeyEvent("\r"))
}

// enter types over a text box, or chooses the option that starts with the text.
func (p *page) enter(selector, text string) {
	p.Helper()
	p.focus(selector, "")
	p.do(chromedp.KeyEvent(text))
}

func pageField(path string) string { return fmt.Sprintf("[data-field=%q] :is(input, select)", path) }
func pageLabel(text string) string { return fmt.Sprintf("[aria-label=%q]", text) }

func (p *page) choose(name string, content []byte) {
	p.Helper()
	path := filepath.Join(p.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		p.Fatal(err)
	}
	p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
}

// look checks that the view fits a phone, and that users' markup has stayed text.
// With FIELDTWIN_SCREENSHOTS set to a folder, it also leaves pictures there.
func (p *page) look(name string) {
	p.Helper()
	for _, width := range []int64{375, 1100} {
		p.do(chromedp.EmulateViewport(width, 800))
		p.wait("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth && !document.querySelector('u')", width)
		p.wait("[...document.images].every((image) => image.naturalWidth > 0)")
		if folder := os.Getenv("FIELDTWIN_SCREENSHOTS"); folder != "" {
			time.Sleep(200 * time.Millisecond) // charts follow a resize
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), pageRun(p, chromedp.FullScreenshot(100)), 0o600); err != nil {
				p.Fatal(err)
			}
		}
	}
	if text := p.text("main"); strings.Contains(text, "undefined") || strings.Contains(text, "NaN") || strings.Contains(text, "[object") {
		p.Errorf("the %s view shows:\n%s", name, text)
	}
}
