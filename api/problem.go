package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// Problem is an error, as RFC 9457 lays it out.
type Problem struct {
	Type   string `json:"type" example:"about:blank"`
	Title  string `json:"title" example:"Unprocessable Entity"`
	Status int    `json:"status" example:"422"`
	// Detail names the cause.
	Detail string `json:"detail" example:"simulate.dt: must be positive"`
	// Field is the dotted path of the input at fault, if one is.
	Field string `json:"field,omitempty" example:"simulate.dt"`
	// InTheWay lists the records that rely on one that was to be deleted.
	InTheWay []catalogue.Ref `json:"in_the_way,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// respond sends value as JSON, or err as a problem.
func respond(c *gin.Context, status int, value any, err error) {
	if err != nil {
		fail(c, err)
		return
	}
	c.Header("Cache-Control", "no-store")
	c.JSON(status, value)
	// gin leaves the body empty when the value cannot be encoded.
	if last := c.Errors.Last(); last != nil && !c.Writer.Written() {
		fail(c, last.Err)
	}
}

// fail sends err as a problem. Errors of the server's own go to the log, not to the client.
func fail(c *gin.Context, err error) {
	p := problemOf(err)
	switch p.Status {
	case http.StatusTooManyRequests:
		c.Header("Retry-After", "5")
	case http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusInsufficientStorage:
		if !errors.Is(err, context.Canceled) {
			_ = c.Error(err)
		}
	}
	send(c, p)
}

func refuse(c *gin.Context, status int, detail string) {
	send(c, Problem{Status: status, Detail: detail})
}

func send(c *gin.Context, p Problem) {
	p.Type, p.Title = "about:blank", http.StatusText(p.Status)
	c.Header("Content-Type", problemType(c.Request))
	c.AbortWithStatusJSON(p.Status, p)
}

// problemType is plain JSON for a client that names that first and a problem's own type after it.
// Generated clients do, and many can read only the first.
func problemType(r *http.Request) string {
	const problem = "application/problem+json"
	if before, _, named := strings.Cut(strings.Join(r.Header.Values("Accept"), ","), problem); named && strings.Contains(before, gin.MIMEJSON) {
		return gin.MIMEJSON
	}
	return problem
}

func problemOf(err error) Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return *p
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		p := Problem{Status: http.StatusUnprocessableEntity, Detail: refusal.Error(), Field: refusal.Field}
		if refusal.TooLarge {
			p.Status = http.StatusRequestEntityTooLarge
		}
		return p
	}
	if used, ok := errors.AsType[*catalogue.InUse](err); ok {
		return Problem{Status: http.StatusConflict, Detail: used.Error(), InTheWay: used.By}
	}
	if conflict, ok := errors.AsType[fault.Conflict](err); ok {
		return Problem{Status: http.StatusConflict, Detail: conflict.Error()}
	}
	if _, ok := errors.AsType[fault.Busy](err); ok {
		return Problem{Status: http.StatusTooManyRequests, Detail: err.Error()}
	}
	switch {
	case errors.Is(store.Explain(err), store.ErrFull):
		return Problem{Status: http.StatusInsufficientStorage, Detail: store.ErrFull.Error()}
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, store.ErrRefused):
		return Problem{Status: http.StatusServiceUnavailable, Detail: store.Explain(err).Error()}
	case errors.Is(err, store.ErrNotFound):
		return Problem{Status: http.StatusNotFound, Detail: err.Error()}
	case errors.Is(err, context.Canceled):
		return Problem{Status: http.StatusServiceUnavailable, Detail: "the request was interrupted; send it again"}
	}
	return Problem{Status: http.StatusInternalServerError, Detail: "internal error; the server's log has the cause"}
}

// unreadable blames the client for an error in reading its request.
func unreadable(err error) error {
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fault.Limit("", "the request is past the size limit of %s", humanize.IBytes(uint64(tooLong.Limit)))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &Problem{Status: http.StatusRequestTimeout, Detail: "the request came too slowly"}
	}
	return &Problem{Status: http.StatusBadRequest, Detail: fmt.Sprintf("the request could not be read: %.200v", err)}
}
