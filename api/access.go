package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
)

// guardSite protects a server with no token from the pages in its user's
// browser. Host gives away a site that points its own name at loopback, and
// Origin or Sec-Fetch-Site one that sends its requests here.
func (h *handlers) guardSite(c *gin.Context) {
	if h.options.Token != "" {
		return
	}
	r := c.Request
	// Another site may link to the pages. It cannot read them, and may not frame them.
	link := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	switch origin := r.Header.Get("Origin"); {
	case !loopbackName(r.Host):
		refuse(c, http.StatusForbidden, "the Host header must be localhost or a loopback address; to serve other names, start the server with --token")
	case origin != "" && origin != "http://"+r.Host, fromOtherSite(r) && !link:
		refuse(c, http.StatusForbidden, "the request's Origin is another site, whose pages may not use this server")
	}
}

func loopbackName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

func fromOtherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

// authorize asks for the token, if there is one. For reading, a session's cookie will do.
func (h *handlers) authorize(c *gin.Context) {
	if h.options.Token == "" {
		return
	}
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && sameSecret(strings.TrimSpace(token), h.options.Token) {
		return
	}
	if scheme == "" && h.inSession(c.Request) {
		return
	}
	c.Header("WWW-Authenticate", `Bearer realm="fieldtwin"`)
	refuse(c, http.StatusUnauthorized, "the token is missing or wrong: send the header Authorization: Bearer TOKEN")
}

// sameSecret compares hashes, so that its time shows neither the content nor the length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

const (
	sessionCookie = "fieldtwin_session"
	sessionPath   = "/v1/"
	sessionLength = 12 * time.Hour
)

// pass is a session's cookie: its end, signed with the token. Any server with the token can check it.
func (h *handlers) pass(end int64) string {
	signature := hmac.New(sha256.New, []byte(h.options.Token))
	fmt.Fprintf(signature, "session until %d", end)
	return fmt.Sprintf("%d.%x", end, signature.Sum(nil))
}

func (h *handlers) inSession(r *http.Request) bool {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead || fromOtherSite(r) {
		return false
	}
	stamp, _, _ := strings.Cut(cookie.Value, ".")
	end, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && time.Now().Unix() < end && sameSecret(cookie.Value, h.pass(end))
}

// openSession trades the token for a cookie.
//
//	@Summary		Let a browser read without the header
//	@Description	Sets a cookie that is good for GET requests for 12 hours, since videos, images, links and event streams cannot send a header.
//	@Tags			service
//	@Security		Token
//	@Success		204
//	@Failure		default	{object}	Problem
//	@Router			/v1/session [post]
func (h *handlers) openSession(c *gin.Context) {
	if h.options.Token != "" {
		http.SetCookie(c.Writer, &http.Cookie{
			Name: sessionCookie, Value: h.pass(time.Now().Add(sessionLength).Unix()), Path: sessionPath,
			HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(c.GetHeader("Origin"), "https://"),
		})
	}
	c.Status(http.StatusNoContent)
}

// closeSession signs a browser out.
//
//	@Summary	Remove a browser's cookie
//	@Tags		service
//	@Security	Token
//	@Success	204
//	@Failure	default	{object}	Problem
//	@Router		/v1/session [delete]
func closeSession(c *gin.Context) {
	http.SetCookie(c.Writer, &http.Cookie{Name: sessionCookie, Path: sessionPath, MaxAge: -1})
	c.Status(http.StatusNoContent)
}
