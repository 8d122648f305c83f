package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// Follow tries a server that it has lost every retryPause, for five minutes.
const (
	retryPause = 500 * time.Millisecond
	maxRetries = 600
)

// Follow returns a job once its state is final, whichever that is. It passes
// every change to watch, unless that is nil, and outlasts a restart of the server.
func (c *Client) Follow(ctx context.Context, id string, watch func(jobs.Job)) (jobs.Job, error) {
	var job jobs.Job
	// A server that has never answered gets no retries.
	for retries := 0; ; retries-- {
		err := c.stream(ctx, id, func(now jobs.Job) {
			job, retries = now, maxRetries
			if watch != nil {
				watch(job)
			}
		})
		if job.State.Final() {
			return job, nil
		}
		problem, refused := errors.AsType[*api.Problem](err)
		if retries == 0 || refused && problem.Status < http.StatusInternalServerError {
			return job, err
		}
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

// stream reads a job's events until the stream ends, and returns why it did.
func (c *Client) stream(ctx context.Context, id string, each func(jobs.Job)) error {
	answer, err := c.Do(ctx, http.MethodGet, jobPath(id)+"/events", nil, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	for lines := bufio.NewReader(answer); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return unreachable(ctx, err)
		}
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			var job jobs.Job
			if err := json.Unmarshal(data, &job); err != nil {
				return err
			}
			each(job)
		}
	}
}
