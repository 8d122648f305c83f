package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// call is one exchange with the S3 server, which ends when the server has been silent for too long.
type call struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
	key      string
}

var errSilent = fmt.Errorf("%w: its server does not answer", ErrUnavailable)

func (b *bucket) call(ctx context.Context, key string) *call {
	c := &call{patience: b.patience, key: key}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(c.patience, func() { c.cancel(errSilent) })
	return c
}

// allow starts the wait afresh, with time for so many bytes on a slow line.
func (c *call) allow(bytes int) {
	const slowest = 100_000 // bytes a second
	c.timer.Reset(c.patience + time.Duration(bytes/slowest)*time.Second)
}

// Read is how minio reports an upload's progress.
func (c *call) Read(sent []byte) (int, error) {
	c.allow(len(sent))
	return len(sent), nil
}

func (c *call) end(err error) error {
	defer c.cancel(nil)
	c.timer.Stop()
	return c.translate(err)
}

// translate maps the server's answers to this package's errors, which do not name its address.
func (c *call) translate(err error) error {
	answer := minio.ToErrorResponse(err)
	switch status := answer.StatusCode; {
	case err == nil:
		return nil
	case errors.Is(context.Cause(c.ctx), errSilent), errors.Is(c.ctx.Err(), context.DeadlineExceeded):
		return errSilent
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case status == 0:
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
	case answer.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", c.key, ErrNotFound)
	case status == http.StatusPreconditionFailed:
		return fmt.Errorf("%s: %w", c.key, ErrExists)
	case status == http.StatusInsufficientStorage || strings.Contains(answer.Code, "QuotaExceeded"):
		return ErrFull
	case status >= http.StatusInternalServerError || slices.Contains(passing, status) || answer.Code == "RequestTimeout":
		return fmt.Errorf("%w: %s", ErrUnavailable, answer.Code)
	}
	return fmt.Errorf("%w: %s: %s", ErrRefused, answer.Code, answer.Message)
}

// passing are the statuses below 500 that may not be given again. A 404 that is not for a key is for the bucket.
var passing = []int{http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
