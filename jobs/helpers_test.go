package jobs

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"
)

// startService runs a service with one worker on a temporary folder, until the test ends.
func startService(t testing.TB) *Service {
	t.Helper()
	s := openService(t, Options{Data: t.TempDir(), Workers: 1})
	runService(t, s)
	return s
}

func openService(t testing.TB, options Options) *Service {
	t.Helper()
	s, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// runService calls Run until the test ends or stop is called.
func runService(t testing.TB, s *Service) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return stop
}

// upload adds a dataset and returns its id. meta is JSON, or empty.
func upload(t testing.TB, s *Service, name string, content []byte, meta string) string {
	t.Helper()
	file, err := s.Receive(name, bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Discard()
	record, err := s.AddDataset(t.Context(), file, []byte(meta))
	if err != nil {
		t.Fatal(err)
	}
	return record.ID
}

func submitJob(t testing.TB, s *Service, spec string) string {
	t.Helper()
	job, err := s.Submit(t.Context(), []byte(spec), "")
	if err != nil {
		t.Fatal(err)
	}
	return job.ID
}

// awaitJob polls a job until done accepts it or its state is final.
func awaitJob(t testing.TB, s *Service, id string, done func(Job) bool) Job {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		job, err := s.Job(t.Context(), id)
		switch {
		case err != nil:
			t.Fatal(err)
		case job.State.Final() || done != nil && done(job):
			return job
		case time.Now().After(deadline):
			t.Fatalf("the job is still %s", job.State)
		}
	}
}

// runJob submits a JSON spec and returns the job, which must succeed.
func runJob(t testing.TB, s *Service, spec string) Job {
	t.Helper()
	job := awaitJob(t, s, submitJob(t, s, spec), nil)
	if job.Error != nil {
		t.Fatalf("the job failed: %s", *job.Error)
	}
	if job.State != Succeeded {
		t.Fatalf("the job is %s", job.State)
	}
	return job
}

func artifactBytes(t testing.TB, s *Service, job Job, name string) []byte {
	t.Helper()
	file, err := s.OpenArtifact(t.Context(), job.ID, name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
