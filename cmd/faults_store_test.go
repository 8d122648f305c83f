//go:build unix

package cmd

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// fillable returns where a cluster should keep its data, and a function that fills that store
// and returns one that frees it again. It is nil for a folder that cannot be made to fill.
func fillable(t *testing.T, data string) (location string, fill func() (free func())) {
	if strings.HasPrefix(data, "s3://") {
		return withQuota(t, data)
	}
	if !*longFaults {
		return data, nil
	}
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=64m", "none", data).CombinedOutput(); err != nil {
		t.Logf("the folder will not fill, as no small file system could be mounted on it: %s", output)
		return data, nil
	}
	t.Cleanup(func() { succeed(t, exec.Command("umount", data).Run()) })
	return data, func() func() {
		filler := testbed.Must(os.Create(filepath.Join(data, "filler")))(t)
		var full atomic.Bool
		var filling sync.WaitGroup
		topUp := func() {
			for err := error(nil); err == nil; {
				_, err = filler.Write(make([]byte, 1<<16))
			}
		}
		full.Store(true)
		topUp()
		filling.Go(func() {
			for ; full.Load(); time.Sleep(10 * time.Millisecond) {
				topUp()
			}
		})
		return func() {
			full.Store(false)
			filling.Wait()
			succeed(t, errors.Join(filler.Close(), os.Remove(filler.Name())))
		}
	}
}

// withQuota puts a proxy before a bucket, which refuses writes while it is full.
func withQuota(t *testing.T, data string) (string, func() func()) {
	endpoint := testbed.Must(url.Parse(data))(t).Query().Get("endpoint")
	proxy := httputil.NewSingleHostReverseProxy(testbed.Must(url.Parse(endpoint))(t))
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Killed clients are the point.
	var full atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !full.Load() || r.Method != http.MethodPut {
			proxy.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<Error><Code>QuotaExceeded</Code></Error>")
	}))
	t.Cleanup(server.Close)
	return strings.Replace(data, endpoint, server.URL, 1), func() func() {
		full.Store(true)
		return func() { full.Store(false) }
	}
}

// strikeFull fills the store, and checks that the server says so and still lets a job be cancelled and deleted.
func (c *cluster) strikeFull() (mend func()) {
	ctx, doomed := c.t.Context(), submit(c.t, c.client, trainingSpec(c.film, "aligned", 5_000_000))
	free := c.fill()
	testbed.Await(c.t, "the server is not ready", func() bool {
		_, err := client.Get[jobs.Readiness](ctx, c.client, "/readyz")
		return err != nil
	})
	if job, err := c.client.Cancel(ctx, doomed); err != nil || job.State != jobs.Canceled {
		c.t.Errorf("cancelling on a full store gave %s, %v", job.State, err)
	}
	if err := c.client.Delete(ctx, "jobs", doomed); err != nil {
		c.t.Errorf("deleting on a full store gave %v", err)
	}
	return free
}
