//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// errand is one thing that a user asks for.
type errand struct {
	// file is the path of an upload, which meta describes. Only the command line takes a folder.
	file, meta string
	// spec is a job in JSON, with @dataset in place of the upload's id. Without one the errand is only the upload.
	spec string
	// before, if not nil, is a fit that is run first and not timed. Its model fills in @model, and its id @job.
	before *errand
	// call, if not nil, is timed in place of all else, after before.
	call func(b *testing.B, server *client.Client, fit jobs.Job)
}

// BenchmarkSurvey times everything that users call, at a usual size and at ten times that, through HTTP
// and the command line. Each figure is from a fresh process: the wall time from upload to the last
// download, the processor time, the peak memory, and the share of the time that is not the job's compute_seconds.
func BenchmarkSurvey(b *testing.B) {
	for _, c := range surveyCases() {
		for _, scale := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/x%d", c.name, scale), func(b *testing.B) {
				e := c.make(b, scale)
				if info, err := os.Stat(e.file); err != nil || !info.IsDir() {
					b.Run("http", func(b *testing.B) { repeat(b, e.overHTTP) })
				}
				if e.spec != "" {
					b.Run("cli", func(b *testing.B) { repeat(b, e.onCommandLine) })
				}
			})
		}
	}
}

type cost struct{ seconds, processor, computing, peakBytes float64 }

func repeat(b *testing.B, run func(*testing.B) cost) {
	var total cost
	for b.Loop() {
		one := run(b)
		total = cost{total.seconds + one.seconds, total.processor + one.processor, total.computing + one.computing, max(total.peakBytes, one.peakBytes)}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.seconds/float64(b.N), "s")
	b.ReportMetric(total.processor/float64(b.N), "cpu-s")
	b.ReportMetric(total.peakBytes/1e6, "MB")
	b.ReportMetric(100*(1-total.computing/total.seconds), "%other")
}

func (e errand) overHTTP(b *testing.B) cost {
	process := testbed.Serve(b, testbed.Binary(b))
	defer process.Kill()
	server := client.New(process.URL, "")
	fit := e.prepare(b, server)
	start, used := time.Now(), processorSeconds(process.Pid)
	var job jobs.Job
	if e.call != nil {
		e.call(b, server, fit)
	} else if job = e.submit(b, server, fit); e.spec != "" {
		for _, artifact := range job.Artifacts {
			if filepath.Ext(artifact.Name) != ".mp4" { // which is made on demand, and has a case of its own
				download(b, server, job, artifact.Name)
			}
		}
	}
	return cost{time.Since(start).Seconds(), processorSeconds(process.Pid) - used, outcomeOf(b, job).ComputeSeconds, peakBytes(process.Pid)}
}

func (e errand) onCommandLine(b *testing.B) cost {
	folder := b.TempDir()
	data, recipe := filepath.Join(folder, "data"), filepath.Join(folder, "recipe.json")
	var fit jobs.Job
	if e.before != nil {
		process := testbed.Serve(b, testbed.Binary(b), "--data", data)
		fit = e.prepare(b, client.New(process.URL, ""))
		process.Kill()
	}
	text := e.fill(b, "", fit)
	if e.meta != "" {
		text = `{"meta": ` + e.meta + ", " + text[1:]
	}
	if err := os.WriteFile(recipe, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
	args := []string{"run", "--out", folder, "--data", data, recipe}
	if e.file != "" {
		args = append(args, e.file)
	}
	start, peak := time.Now(), 0.0
	process := testbed.Start(b, testbed.Command(testbed.Binary(b), args...))
	for ; !process.Ended(); time.Sleep(5 * time.Millisecond) {
		peak = max(peak, peakBytes(process.Pid))
	}
	spent := cost{seconds: time.Since(start).Seconds(), peakBytes: peak}
	state := process.Wait()
	if spent.processor = (state.UserTime() + state.SystemTime()).Seconds(); !state.Success() {
		b.Fatal("the command failed")
	}
	for _, kind := range []string{"train", "forecast", "simulate", "assimilate", "compare", "plan"} {
		var job jobs.Job
		if text, err := os.ReadFile(filepath.Join(folder, kind+".json")); err == nil && json.Unmarshal(text, &job) == nil {
			spent.computing += outcomeOf(b, job).ComputeSeconds
		}
	}
	return spent
}

func (e errand) prepare(b *testing.B, server *client.Client) jobs.Job {
	if e.before == nil {
		return jobs.Job{}
	}
	return e.before.submit(b, server, jobs.Job{})
}

// submit uploads the errand's file and runs its job to the end.
func (e errand) submit(b *testing.B, server *client.Client, fit jobs.Job) jobs.Job {
	var dataset jobs.Dataset
	if e.file != "" {
		file := testbed.Must(os.Open(e.file))(b)
		defer file.Close()
		var meta json.RawMessage
		if e.meta != "" {
			meta = json.RawMessage(e.meta)
		}
		dataset = testbed.Must(server.Upload(b.Context(), filepath.Base(e.file), file, meta))(b)
	}
	if e.spec == "" {
		return jobs.Job{}
	}
	job := testbed.Must(server.Submit(b.Context(), json.RawMessage(e.fill(b, dataset.ID, fit))))(b)
	if job = testbed.Must(server.Follow(b.Context(), job.ID, func(jobs.Job) {}))(b); job.State != jobs.Succeeded {
		b.Fatalf("the job is %s: %v", job.State, job.Error)
	}
	return job
}

func (e errand) fill(b *testing.B, dataset string, fit jobs.Job) string {
	return strings.NewReplacer("@dataset", dataset, "@job", fit.ID, "@model", outcomeOf(b, fit).Model).Replace(e.spec)
}

func download(b *testing.B, server *client.Client, job jobs.Job, name string) {
	if err := server.Download(b.Context(), job.ID, name, io.Discard); err != nil {
		b.Fatal(err)
	}
}

type outcome struct {
	jobs.Timing
	Model string
}

func outcomeOf(b *testing.B, job jobs.Job) (out outcome) {
	if job.Result != nil {
		if err := json.Unmarshal(job.Result, &out); err != nil {
			b.Fatal(err)
		}
	}
	return out
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakBytes is a running process's peak resident memory. getrusage would count this process's own at the fork.
func peakBytes(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if found := highWaterMark.FindSubmatch(status); found != nil {
		kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
		return 1024 * kilobytes
	}
	return 0
}

// processorSeconds is what a running process has used, with the children that it has waited for.
func processorSeconds(pid int) (seconds float64) {
	const first, ticksPerSecond = 13, 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	for i, field := range strings.Fields(string(stat)) {
		if ticks, _ := strconv.ParseFloat(field, 64); first <= i && i < first+4 {
			seconds += ticks / ticksPerSecond
		}
	}
	return seconds
}
