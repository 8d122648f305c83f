package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

func reportQuantiles(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "p99-ms")
}

// BenchmarkPollingWhileTraining has 100 clients ask for a job while it trains
// on every core. Each has its own connection and asks b.N times, at a fixed pace.
func BenchmarkPollingWhileTraining(b *testing.B) {
	for _, pause := range []time.Duration{100 * time.Millisecond, 50 * time.Millisecond} {
		b.Run(fmt.Sprint("every ", pause), func(b *testing.B) { pollWhileTraining(b, pause) })
	}
}

func pollWhileTraining(b *testing.B, pause time.Duration) {
	const clients = 100
	server := client.New(testbed.Serve(b, self).URL, "")
	id := submit(b, server, trainingSpec(uploadPulse(b, server, 16, 40), "cnn", 5_000_000))
	awaitJob(b, server, id, func(job jobs.Job) bool { return job.Progress.Step > 10 })
	b.ResetTimer()
	times := make([]time.Duration, clients*b.N)
	var pollers sync.WaitGroup
	start := time.Now()
	for c := range clients {
		pollers.Go(func() {
			own := client.New(server.URL, "")
			own.HTTP.Transport = new(http.Transport)
			defer own.HTTP.CloseIdleConnections()
			for i := range b.N {
				// Time counts from when the request was due, so that a stall cannot hide the requests it delays.
				due := start.Add(pause*time.Duration(i) + pause*time.Duration(c)/clients)
				time.Sleep(time.Until(due))
				answer, err := own.Do(b.Context(), http.MethodGet, "/v1/jobs/"+id, nil, nil)
				if err != nil {
					b.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, answer)
				answer.Close()
				times[c*b.N+i] = time.Since(due)
			}
		})
	}
	pollers.Wait()
	reportQuantiles(b, times)
}

// BenchmarkSmallForecast goes from the POST to the downloaded GIF: one clip of 40 frames, and 60 more.
func BenchmarkSmallForecast(b *testing.B) {
	server := client.New(testbed.Serve(b, self).URL, "")
	dataset := uploadPulse(b, server, 1, 40)
	var trained jobs.TrainResult
	succeed(b, json.Unmarshal(finish(b, server, submit(b, server, trainingSpec(dataset, "cnn", 20))).Result, &trained))
	spec := json.RawMessage(fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 60}}`, trained.Model, dataset))
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		artifact(b, server, finish(b, server, submit(b, server, spec)).ID, "forecast.gif")
		times = append(times, time.Since(start))
	}
	reportQuantiles(b, times)
}

// BenchmarkServeReady goes from starting the process to its first answer.
func BenchmarkServeReady(b *testing.B) {
	for b.Loop() {
		testbed.Serve(b, self).Kill()
	}
}

// BenchmarkCancel goes from cancelling a training to the start of the next, which has to wait for its slot.
func BenchmarkCancel(b *testing.B) {
	server := client.New(testbed.Serve(b, self).URL, "")
	spec := trainingSpec(uploadPulse(b, server, 16, 40), "cnn", 5_000_000)
	running := func(job jobs.Job) bool { return job.State == jobs.Running }
	id := submit(b, server, spec)
	var times []time.Duration
	for b.Loop() {
		awaitJob(b, server, id, func(job jobs.Job) bool { return job.Progress.Step > 0 })
		next, start := submit(b, server, spec), time.Now()
		testbed.Must(server.Cancel(b.Context(), id))(b)
		awaitJob(b, server, next, running)
		id, times = next, append(times, time.Since(start))
	}
	reportQuantiles(b, times)
}
