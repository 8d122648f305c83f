package api

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// slowestUpload is the least average rate, in bytes a second, at which a body may come.
const slowestUpload = 4 << 10

// paced cuts off clients that stall or trickle. A fixed timeout would also cut
// off a large upload or a long event stream.
func paced(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			body := &pacedBody{ReadCloser: r.Body, control: control, patience: patience, deadline: time.Now().Add(patience)}
			// Set now, it also bounds the server's draining of a body that no handler reads.
			_ = control.SetReadDeadline(body.deadline)
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(pacedWriter{w, control, patience}, r)
	})
}

type pacedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	patience time.Duration
	deadline time.Time
	ended    bool
}

// Read earns time with each byte, up to patience.
func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.deadline = b.deadline.Add(time.Duration(n) * time.Second / slowestUpload)
	if latest := time.Now().Add(b.patience); b.deadline.After(latest) {
		b.deadline = latest
	}
	// Past the body's end, the server reads the connection to notice a hang-up, and that must not time out.
	if b.ended = b.ended || errors.Is(err, io.EOF); !b.ended {
		_ = b.control.SetReadDeadline(b.deadline)
	}
	return n, err
}

type pacedWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration
}

func (w pacedWriter) Write(p []byte) (int, error) {
	// Twice the patience, as a first write may have to wait for a stalled body to time out.
	_ = w.control.SetWriteDeadline(time.Now().Add(2 * w.patience))
	return w.ResponseWriter.Write(p)
}

func (w pacedWriter) Flush() { _ = w.control.Flush() }

func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
