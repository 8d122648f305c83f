package api_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/fieldtwin/fieldtwin/internal/need"
)

// chromium is driven by its DevTools protocol.
type chromium struct {
	tab   context.Context
	touch bool
}

func startChromium(t *testing.T, touch bool) browser {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(need.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		listening.Wait()
	})
	// Exceptions and breaches of the page's policy fail the test. Refusals by the API are expected.
	messages := chromedp.Console(tab)
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error") && message.Source != "network" {
				t.Errorf("the console says: %v", message)
			}
		}
	})
	return chromium{tab, touch}
}

func inChromium[T any](c chromium, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(c.tab, browserPatience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) error {
	_, err := inChromium(c, chromedp.Steps(steps...))
	return err
}

func (c chromium) navigate(url string) error { return c.do(chromedp.Navigate(url)) }

func (c chromium) evaluate(expression string) (json.RawMessage, error) {
	text, err := inChromium(c, chromedp.Evaluate[string]("JSON.stringify(("+expression+") ?? null)"))
	return json.RawMessage(text), err
}

func (c chromium) keys(text string) error { return c.do(chromedp.KeyEvent(text)) }

func (c chromium) stroke(from, to [2]float64) error {
	switch {
	case !c.touch && from == to:
		return c.do(chromedp.MouseClickXY(from[0], from[1]))
	case !c.touch:
		return c.do(chromedp.DragAndDropXY(from[0], from[1], to[0], to[1]))
	case from == to:
		return c.do(chromedp.TapXY(from[0], from[1]))
	}
	const moves = 6
	for i := range moves + 1 {
		share := float64(i) / moves
		event := input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: from[0] + share*(to[0]-from[0]), Y: from[1] + share*(to[1]-from[1])}}}
		if i == 0 {
			event.Type = "touchStart"
		}
		if _, err := chromedp.Call(c.tab, input.DispatchTouchEvent, event); err != nil {
			return err
		}
	}
	time.Sleep(150 * time.Millisecond) // A finger that lifts while it moves flings the page.
	_, err := chromedp.Call(c.tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}})
	return err
}

func (c chromium) choose(selector, path string) error {
	return c.do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

func (c chromium) resize(width, height int) error {
	var options []chromedp.EmulateViewportOption
	if c.touch {
		options = append(options, chromedp.EmulateMobile, chromedp.EmulateTouch)
	}
	return c.do(chromedp.EmulateViewport(int64(width), int64(height), options...))
}

func (c chromium) screenshot() ([]byte, error) { return inChromium(c, chromedp.FullScreenshot(100)) }
