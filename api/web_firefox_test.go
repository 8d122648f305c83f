package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// firefox is driven by WebDriver BiDi, which it speaks without a driver.
type firefox struct {
	t      *testing.T
	socket *websocket.Conn
	tab    string
	lastID int
}

// bidi is the parameters of a command.
type bidi = map[string]any

func startFirefox(t *testing.T) browser {
	address := testbed.Address(t)
	_, port, _ := net.SplitHostPort(address)
	// Its helper processes may still write there for a moment after it has ended, which t.TempDir would not forgive.
	home := testbed.Must(os.MkdirTemp("", "firefox"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	// Its own services have no business in a test.
	succeed(t, os.WriteFile(filepath.Join(home, "user.js"), []byte(`user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");`), 0o600))
	command := testbed.Command(need.Program(t, "firefox-esr"), "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", port)
	command.Env = append(command.Environ(), "HOME="+home, "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	process := testbed.Start(t, command)
	testbed.Await(t, "Firefox", func() bool { return strings.Contains(process.Output(), "WebDriver BiDi listening") || process.Ended() })
	socket, _, err := websocket.Dial(t.Context(), "ws://"+address+"/session", nil) //nolint:bodyclose // Dial has closed it.
	if err != nil {
		t.Fatalf("%v: %s", err, process.Output())
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	f := &firefox{t: t, socket: socket}
	var tree struct{ Contexts []struct{ Context string } }
	succeed(t, f.call("session.new", bidi{"capabilities": bidi{}}, nil))
	succeed(t, f.call("session.subscribe", bidi{"events": []string{"log.entryAdded"}}, nil))
	succeed(t, f.call("browsingContext.getTree", bidi{}, &tree))
	f.tab = tree.Contexts[0].Context
	succeed(t, f.call("browsingContext.activate", bidi{"context": f.tab}, nil))
	return f
}

// call sends a command and waits for its result. An error that the page has logged meanwhile fails the test.
func (f *firefox) call(method string, params bidi, result any) error {
	ctx, cancel := context.WithTimeout(f.t.Context(), browserPatience)
	defer cancel()
	f.lastID++
	err := wsjson.Write(ctx, f.socket, bidi{"id": f.lastID, "method": method, "params": params})
	for err == nil {
		var reply struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		switch err = wsjson.Read(ctx, f.socket, &reply); {
		case reply.Params.Level == "error":
			f.t.Errorf("the console says: %s", reply.Params.Text)
		case reply.Error != "":
			return fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		case reply.ID == f.lastID && result == nil:
			return nil
		case reply.ID == f.lastID:
			return json.Unmarshal(reply.Result, result)
		}
	}
	return err
}

func (f *firefox) navigate(url string) error {
	return f.call("browsingContext.navigate", bidi{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

func (f *firefox) evaluate(expression string) (json.RawMessage, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", bidi{"expression": "JSON.stringify((" + expression + ") ?? null)", "target": bidi{"context": f.tab}, "awaitPromise": false}, &reply)
	if reply.ExceptionDetails != nil {
		err = errors.New(reply.ExceptionDetails.Text)
	}
	return json.RawMessage(reply.Result.Value), err
}

func (f *firefox) perform(kind string, actions ...bidi) error {
	return f.call("input.performActions", bidi{"context": f.tab, "actions": []bidi{{"type": kind, "id": kind, "actions": actions}}}, nil)
}

// webDriverKeys turns chromedp's names for keys into WebDriver's.
var webDriverKeys = strings.NewReplacer("\r", "\ue006", "\t", "\ue004", "\b", "\ue003", kb.End, "\ue010", kb.ArrowRight, "\ue014")

func (f *firefox) keys(text string) error {
	var actions []bidi
	for _, key := range webDriverKeys.Replace(text) {
		actions = append(actions, bidi{"type": "keyDown", "value": string(key)}, bidi{"type": "keyUp", "value": string(key)})
	}
	return f.perform("key", actions...)
}

func (f *firefox) stroke(from, to [2]float64) error {
	move := func(at [2]float64) bidi { return bidi{"type": "pointerMove", "x": at[0], "y": at[1]} }
	return f.perform("pointer", move(from), bidi{"type": "pointerDown", "button": 0}, move(to), bidi{"type": "pointerUp", "button": 0})
}

func (f *firefox) choose(selector, path string) error {
	var found struct{ Nodes []struct{ SharedID string } }
	err := f.call("browsingContext.locateNodes", bidi{"context": f.tab, "locator": bidi{"type": "css", "value": selector}}, &found)
	if err != nil {
		return err
	}
	return f.call("input.setFiles", bidi{"context": f.tab, "element": bidi{"sharedId": found.Nodes[0].SharedID}, "files": []string{path}}, nil)
}

func (f *firefox) resize(width, height int) error {
	return f.call("browsingContext.setViewport", bidi{"context": f.tab, "viewport": bidi{"width": width, "height": height}}, nil)
}

func (f *firefox) screenshot() ([]byte, error) {
	var picture struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", bidi{"context": f.tab, "origin": "document"}, &picture)
	return picture.Data, err
}
