package api

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/gin-gonic/gin"
)

//go:embed web
var webFiles embed.FS

// webPolicy lets the page load nothing from elsewhere, and stops any text from being parsed as markup.
const webPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// webTypes does not ask the system's table, which on Windows may not know modules.
var webTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// mountWeb serves the page. Its files hold no data, so they need no token.
func mountWeb(router gin.IRoutes) {
	methods := []string{http.MethodGet, http.MethodHead}
	router.Match(methods, "/", func(c *gin.Context) { serveWeb(c, "index.html") })
	router.Match(methods, "/web/:name", func(c *gin.Context) { serveWeb(c, c.Param("name")) })
}

func serveWeb(c *gin.Context, name string) {
	content, err := webFiles.ReadFile("web/" + name)
	if err != nil {
		refuse(c, http.StatusNotFound, "the page has no such file")
		return
	}
	c.Header("Content-Type", webTypes[path.Ext(name)])
	c.Header("Content-Security-Policy", webPolicy)
	c.Header("Cache-Control", "no-cache")
	c.Header("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(c.Writer, c.Request, name, time.Time{}, bytes.NewReader(content))
}
