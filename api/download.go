package api

import (
	"fmt"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs"
)

func serveFile(c *gin.Context, file jobs.Download, err error) {
	if err != nil {
		fail(c, err)
		return
	}
	defer file.Close()
	c.Header("Content-Type", file.MediaType)
	c.Header("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": file.Name}))
	c.Header("ETag", `"`+file.Tag+`"`)
	c.Header("Cache-Control", "private, no-cache")
	if c.GetHeader("Range") != "" {
		// Browsers' caches are known to cut answers short when they piece a file together from ranges.
		c.Header("Cache-Control", "no-store")
	}
	switch {
	case strings.HasPrefix(file.MediaType, "text/html"):
		// A report holds users' text, and has no business with this server's session.
		c.Header("Content-Security-Policy", "sandbox")
	case !strings.HasPrefix(file.MediaType, "image/"):
		// Without this, Swagger's page treats what it does not know as text, and saves it so.
		c.Header("Content-Description", "File Transfer")
	}
	content := &contentWriter{ResponseWriter: c.Writer}
	http.ServeContent(content, c.Request, "", time.Time{}, file)
	if content.refusal != 0 {
		for _, name := range []string{"Content-Disposition", "Content-Description"} {
			c.Header(name, "")
		}
		refuse(c, content.refusal, fmt.Sprintf("the request's range or condition does not fit the file, which has %d bytes", file.Size()))
	}
}

// contentWriter holds back the plain text with which http.ServeContent refuses, so that a problem can be sent.
type contentWriter struct {
	http.ResponseWriter
	refusal int
}

func (w *contentWriter) WriteHeader(status int) {
	if status >= http.StatusBadRequest {
		w.refusal = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *contentWriter) Write(p []byte) (int, error) {
	if w.refusal != 0 {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}
