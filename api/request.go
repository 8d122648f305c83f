package api

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// The limits on JSON, in bytes. A spec may list the field at every node of the largest mesh.
const (
	maxJSON = 64 << 20
	maxMeta = 1 << 20
)

// limitBody refuses at once a body that announces itself as too long, and cuts off one that does not.
func limitBody(c *gin.Context, limit int64) error {
	if c.Request.ContentLength > limit {
		return unreadable(&http.MaxBytesError{Limit: limit})
	}
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, limit)
	return nil
}

// readBody returns a JSON request's text, once there is the memory to decode it.
func readBody(c *gin.Context, limit int64) ([]byte, error) {
	if err := limitBody(c, limit); err != nil {
		return nil, err
	}
	ctx := c.Request.Context()
	if err := memory.Check(ctx, "the request", copies*float64(c.Request.ContentLength)); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reserving{ctx, fromClient{c.Request.Body}})
	if err == nil {
		_, err = memory.Reserve(ctx, "the request", strict.Bytes(text))
	}
	return text, err
}

// copies is how often a body is in memory, as its pieces are joined at the end.
const copies = 2

// reserving sets memory aside as a body arrives, so that a slow client holds only what it has sent.
type reserving struct {
	ctx context.Context
	io.Reader
}

func (r reserving) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if _, refused := memory.Reserve(r.ctx, "the request", copies*float64(n)); refused != nil {
		return 0, refused
	}
	return n, err
}

// fromClient marks read errors as the client's, since a copy's error could also be the disk's.
type fromClient struct{ io.Reader }

func (r fromClient) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(err)
	}
	return n, err
}

// form is a multipart request: a file, now on the local disk, and the JSON about it.
type form struct {
	jobs.Upload
	meta []byte
}

// receive streams a form's file to disk. Unless it fails, the caller must Discard the result.
func (h *handlers) receive(c *gin.Context) (f form, err error) {
	if err := limitBody(c, h.options.MaxUpload+maxMeta); err != nil {
		return f, err
	}
	parts, err := c.Request.MultipartReader()
	if err != nil {
		return f, &Problem{Status: http.StatusUnsupportedMediaType, Detail: "send multipart/form-data, with a `file` and an optional JSON `meta`"}
	}
	for err == nil {
		var part *multipart.Part
		switch part, err = parts.NextPart(); {
		case err == nil:
			err = h.receivePart(part, &f)
		case err != io.EOF: //nolint:errorlint // A form that is cut short gives a wrapped EOF.
			err = unreadable(err)
		case f.Path == "":
			err = fault.Invalid("file", "is required")
		default:
			// The server notices a client that leaves only once the whole body has been read.
			if _, err = io.Copy(io.Discard, fromClient{c.Request.Body}); err == nil {
				return f, nil
			}
		}
	}
	f.Discard()
	return form{}, err
}

func (h *handlers) receivePart(part *multipart.Part, f *form) (err error) {
	switch name := part.FormName(); {
	case name == "file" && f.Path == "":
		f.Upload, err = h.service.Receive(part.FileName(), fromClient{http.MaxBytesReader(nil, part, h.options.MaxUpload)})
		return fault.Within(name, err)
	case name == "meta" && f.meta == nil:
		f.meta, err = io.ReadAll(fromClient{http.MaxBytesReader(nil, part, maxMeta)})
		return fault.Within(name, err)
	case name == "file" || name == "meta":
		return fault.Invalid(name, "is given twice")
	default:
		return fault.Invalid("", "unknown form field %.60q; the fields are file and meta", name)
	}
}
