package api_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

const formHeader = "Content-Type: multipart/form-data; boundary=edge"

// formBody takes each part's name and then its content.
func formBody(parts ...string) (body string) {
	for i := 0; i < len(parts); i += 2 {
		body += fmt.Sprintf("--edge\r\nContent-Disposition: form-data; name=%q; filename=\"f\"\r\n\r\n%s\r\n", parts[i], parts[i+1])
	}
	return body + "--edge--\r\n"
}

func TestRefusalsAreProblemsThatNameTheCause(t *testing.T) {
	data := t.TempDir()
	server := newServerOn(t, jobs.Options{Data: data, MaxQueue: 1, MaxMemory: 1 << 30}, api.Options{MaxUpload: 1000})
	const table, post, upload = "t,a\n0,1\n1,2\n", "POST /v1/jobs", "POST /v1/datasets"
	rod := func(old, new string) string { return strings.Replace(rodSpec, old, new, 1) }
	for _, c := range []struct {
		route, body  string
		status       int
		field, cause string
	}{
		{post, "", 422, "", "empty"},
		{post, "{}", 422, "", "exactly one of train, forecast, simulate, assimilate"},
		{post, `{"train": {}, "simulate": {}}`, 422, "", "exactly one"},
		{post, rod(`"mesh"`, `"mehs"`), 422, "simulate.physics.mehs", "unknown field"},
		{post, rod("0.1}", "-1}"), 422, "simulate.physics.params.diffusivity", "-1"},
		{post, rod(`"heat"`, `"whirl"`), 422, "simulate.physics.pde", "whirl"},
		{post, rod(`"elements": 8`, `"elements": 1000000000`), 413, "simulate.physics.mesh.elements", "elements"},
		{post, rod(`"steps": 2`, `"steps": 9999999`), 413, "simulate", "limit"},
		{post, `{"forecast": {"model": "../x", "steps": 1}}`, 422, "forecast.model", "not found"},
		{post, strings.Repeat("[", 100), 413, "", "levels deep"},
		{post, `{"simulate": {"initial": [` + strings.Repeat("0,", 1_000_000) + "0]}}", 413, "simulate.initial", "1000000 items"},
		{post, "[" + strings.Repeat("{},", 4_000_000) + "{}]", 413, "", "of memory"},
		{"GET /v1/twins/nothing/state?x=0" + strings.Repeat("%2C-1.2345678901234567e-100", 20_000), "", 404, "", "not found"},
		{post, rodSpec, 202, "", ""},
		{post, rodSpec, 429, "", "queue is full"},
		{upload, formBody("meta", `{"dt": 2}`, "file", table), 201, "", ""},
		{upload, formBody("file", table, "meta", `{"td": 2}`), 422, "meta.td", "unknown field"},
		{upload, formBody("file", table, "meta", `{"size": "big"}`), 422, "meta.size", "pixels"},
		{upload, formBody("meta", "{}"), 422, "file", "required"},
		{upload, formBody("file", ""), 422, "file", "empty"},
		{upload, formBody("file", table, "file", table), 422, "file", "twice"},
		{upload, formBody("file", table, "mta", "{}"), 422, "", "mta"},
		{upload, formBody("file", strings.Repeat(table, 100)), 413, "file", "1000 B"},
		{upload, strings.TrimSuffix(formBody("file", table), "\r\n--edge--\r\n"), 400, "", "could not be read"},
		{"GET /v1/jobs?limit=many", "", 422, "limit", "from 1 to 200"},
		{"GET /v1/models?after=x", "", 422, "after", "next"},
		{"GET /v1/jobs/nothing/artifacts/field.npz", "", 404, "", "not found"},
		{"GET /v1/jobs/nothing/events", "", 404, "", "not found"},
		{"GET /v1/pdes/whirl", "", 404, "", "whirl"},
		{"GET /v2", "", 404, "", "no such route"},
		{"PUT /v1/jobs", "", 405, "", "PUT"},
	} {
		got := ask(t, server, c.route, c.body, formHeader)
		p := decoded[api.Problem](t, got.Body)
		isProblem := got.Header.Get("Content-Type") == "application/problem+json" && p.Status == got.Status
		if got.Status != c.status || isProblem != (c.status >= 400) || p.Field != c.field || !strings.Contains(p.Detail, c.cause) {
			t.Errorf("%.60s %.60q gave %d: %.300s", c.route, c.body, got.Status, got.Body)
		}
	}
	for accept, want := range map[string]string{"application/json": "application/problem+json", "application/json, application/problem+json": "application/json"} {
		if got := ask(t, server, post, "", "Accept: "+accept).Header.Get("Content-Type"); got != want {
			t.Errorf("accepting %s gave %s", accept, got)
		}
	}
	if got := ask(t, server, upload, table); got.Status != http.StatusUnsupportedMediaType {
		t.Errorf("a bare file gave %d", got.Status)
	}
	// The server may still be removing the last one, as it does so after it has answered.
	testbed.Await(t, "no upload is left on the disk", func() bool { return len(testbed.Must(os.ReadDir(filepath.Join(data, "tmp")))(t)) == 0 })
}

// converse sends a request's first bytes, then calls more, and returns all that the server says before it hangs up.
func converse(t *testing.T, server *client.Client, start string, more func(io.Writer)) string {
	t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	succeed(t, err)
	defer connection.Close()
	succeed(t, connection.SetDeadline(time.Now().Add(2*time.Minute)))
	fmt.Fprint(connection, start)
	go more(connection)
	reply, err := io.ReadAll(connection)
	if os.IsTimeout(err) {
		t.Fatal("the server never hung up")
	}
	return string(reply)
}

func requestHead(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n%s\r\nContent-Length: %d\r\n\r\n", path, formHeader, length)
}

func TestBodyPastTheLimitIsRefusedUnread(t *testing.T) {
	server := newServer(t, api.Options{MaxUpload: 1 << 20})
	for _, path := range []string{"/v1/jobs", "/v1/datasets"} {
		if reply := converse(t, server, requestHead(path, 1<<30), func(io.Writer) {}); !strings.HasPrefix(reply, "HTTP/1.1 413") {
			t.Errorf("%s gave %.200q", path, reply)
		}
	}
}

func TestSlowClientsAreCutOffButSteadyOnesAreNot(t *testing.T) {
	const patience = 400 * time.Millisecond
	server := newServer(t, api.Options{Patience: patience})
	drip := func(piece string, count int, last string) func(io.Writer) {
		return func(w io.Writer) {
			for range count {
				fmt.Fprint(w, piece)
				time.Sleep(patience / 20)
			}
			fmt.Fprint(w, last)
		}
	}
	const pieces, size = 40, 4096
	for name, c := range map[string]struct {
		start  string
		more   func(io.Writer)
		served bool
	}{
		"stalls in the headers":    {"GET /healthz HTTP/1.1\r\n", drip("", 0, ""), false},
		"stalls in the body":       {requestHead("/v1/jobs", 100), drip("", 0, ""), false},
		"stalls in an unread body": {requestHead("/nowhere", 100), drip("", 0, ""), false},
		"trickles":                 {requestHead("/v1/jobs", pieces+len(rodSpec)), drip(" ", pieces, rodSpec), false},
		"is steady for longer":     {requestHead("/v1/jobs", pieces*size+len(rodSpec)), drip(strings.Repeat(" ", size), pieces, rodSpec), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if reply := converse(t, server, c.start, c.more); strings.HasPrefix(reply, "HTTP/1.1 2") != c.served {
				t.Errorf("the reply is %.200q", reply)
			}
		})
	}
}
