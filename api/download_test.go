package api_test

import (
	"bytes"
	"fmt"
	"mime"
	"strings"
	"sync"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

func TestRangePastTheEndIsAProblem(t *testing.T) {
	server := newServer(t, api.Options{})
	const name, content = `röd "1".html`, "t,a\n0,1\n1,2\n"
	route := "GET /v1/datasets/" + testbed.Must(server.Upload(t.Context(), name, strings.NewReader(content), nil))(t).ID + "/file"
	whole := ask(t, server, route, "")
	if _, given, _ := mime.ParseMediaType(whole.Header.Get("Content-Disposition")); string(whole.Body) != content || given["filename"] != name || whole.Header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("the file came back as %q, with %v", whole.Body, whole.Header)
	}
	got := ask(t, server, route, "", "Range: bytes=100-")
	if p := decoded[api.Problem](t, got.Body); got.Status != 416 || p.Status != 416 || got.Header.Get("Content-Range") != "bytes */12" || got.Header.Get("Content-Type") != "application/problem+json" {
		t.Errorf("got %d, %v, %s", got.Status, got.Header, got.Body)
	}
}

func TestParallelRangesComeWholeAndAreNotCached(t *testing.T) {
	need.Program(t, "ffmpeg")
	need.EachStore(t, func(t *testing.T, data string) {
		server := newServerOn(t, jobs.Options{Data: data, Workers: 1}, api.Options{})
		// An MP4 is not made until these ask for it.
		route := "GET /v1/jobs/" + finishJob(t, server, rodSpec).ID + "/artifacts/field.mp4"
		var parts [12]answer
		var readers sync.WaitGroup
		for i := range parts {
			readers.Go(func() { parts[i] = ask(t, server, route, "", fmt.Sprintf("Range: bytes=%d-%d", 50*i, 50*i+99)) })
		}
		readers.Wait()
		whole := ask(t, server, route, "").Body
		for i, part := range parts {
			if !bytes.Equal(part.Body, whole[50*i:50*i+100]) || part.Header.Get("Cache-Control") != "no-store" {
				t.Errorf("range %d gave %d, with %d bytes and %v", i, part.Status, len(part.Body), part.Header)
			}
		}
	})
}
