package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/jobs"
)

var errCanceled = errors.New("the job was cancelled")

// runJob submits a spec and follows it with a progress bar. It cancels the job
// if ctx ends, and returns an error unless the job succeeds.
func runJob(ctx context.Context, c console, server *client.Client, spec any) (jobs.Job, error) {
	return startJob(ctx, c, server, func(ctx context.Context) (jobs.Job, error) { return server.Submit(ctx, spec) })
}

// startJob is runJob for any way of getting a job.
func startJob(ctx context.Context, c console, server *client.Client, start func(context.Context) (jobs.Job, error)) (jobs.Job, error) {
	// An interrupt must not lose the id of a job that the server has accepted.
	steady, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, cancel) })()
	queued, err := start(steady)
	if err != nil {
		return queued, err
	}
	job, err := followJob(ctx, c, server, queued.ID)
	if ctx.Err() != nil && !job.State.Final() {
		if _, err := server.Cancel(steady, queued.ID); err != nil {
			fmt.Fprintf(c.err, "job %s could not be cancelled: %v\n", queued.ID, err)
		} else {
			fmt.Fprintf(c.err, "job %s was cancelled\n", queued.ID)
		}
	}
	return job, err
}

// followJob shows a job's progress until it ends, and returns an error unless it succeeds.
func followJob(ctx context.Context, c console, server *client.Client, id string) (jobs.Job, error) {
	m := newMeter(c.err)
	job, err := server.Follow(ctx, id, func(job jobs.Job) { m.show(job, time.Now()) })
	m.end(job)
	switch {
	case err != nil:
		return job, err
	case job.State == jobs.Failed && job.Error != nil:
		return job, fmt.Errorf("the %s job failed: %s", job.Kind, *job.Error)
	case job.State == jobs.Canceled:
		return job, errCanceled
	}
	return job, nil
}

// meter draws a bar on a terminal. Elsewhere, such as in a log, it writes a line now and then.
type meter struct {
	out io.Writer
	bar *progressbar.ProgressBar
	// The time left comes from the pace since this first sight of the attempt.
	attempt  int
	since    time.Time
	fraction float64
	printed  time.Time
}

const barLength = 1000

func newMeter(out io.Writer) *meter {
	m := &meter{out: out, printed: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		m.bar = progressbar.NewOptions(barLength, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return m
}

func (m *meter) show(job jobs.Job, now time.Time) {
	if job.State.Final() {
		return
	}
	caption := m.caption(job, now)
	if m.bar != nil {
		m.bar.Describe(caption)
		_ = m.bar.Set(min(int(job.Progress.Fraction*barLength), barLength-1))
	} else if now.Sub(m.printed) >= 3*time.Second {
		fmt.Fprintf(m.out, "%3.0f%% %s\n", 100*job.Progress.Fraction, caption)
		m.printed = now
	}
}

func (m *meter) caption(job jobs.Job, now time.Time) string {
	p := job.Progress
	if job.State == jobs.Queued {
		return printable(job.Kind + ": " + cmp.Or(job.Waiting, "queued"))
	}
	if job.Attempts != m.attempt || m.fraction == 0 || p.Fraction < m.fraction {
		m.attempt, m.since, m.fraction = job.Attempts, now, p.Fraction
	}
	caption := cmp.Or(p.Stage, job.Kind)
	if len(p.Loss) > 0 {
		caption += fmt.Sprintf(", loss %.4g", p.Loss[len(p.Loss)-1].Train)
	}
	if gained := p.Fraction - m.fraction; gained > 0 {
		left := min(now.Sub(m.since).Seconds()*(1-p.Fraction)/gained, 1e9)
		caption += fmt.Sprintf(", %s left", time.Duration(left+1)*time.Second)
	}
	return printable(caption)
}

func (m *meter) end(job jobs.Job) {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	if job.State == jobs.Succeeded {
		fmt.Fprintf(m.out, "%s: done in %.1f s\n", printable(job.Kind), job.Finished.Sub(job.Started).Seconds())
	}
}

// printable keeps other people's text, such as a file's name, from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
