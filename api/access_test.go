package api_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestOtherSitesAreRefusedOnLoopback(t *testing.T) {
	server := newServer(t, api.Options{})
	for _, c := range []struct {
		route   string
		headers []string
		allowed bool
	}{
		{"GET /v1/jobs", nil, true},
		{"GET /v1/jobs", []string{"Host: localhost:9000"}, true},
		{"GET /v1/jobs", []string{"Host: [::1]:9000"}, true},
		{"POST /v1/session", []string{"Origin: " + server.URL, "Sec-Fetch-Site: same-origin"}, true},
		{"GET /swagger/index.html", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}, true},
		{"GET /v1/jobs", []string{"Host: rebound.example"}, false},
		{"GET /v1/jobs", []string{"Host: localhost.example"}, false},
		{"POST /v1/jobs", []string{"Origin: https://other.example"}, false},
		{"POST /v1/jobs", []string{"Origin: http://127.0.0.1:1"}, false},
		{"POST /v1/jobs", []string{"Origin: null"}, false},
		{"POST /v1/jobs", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}, false},
		{"GET /v1/jobs", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: image"}, false},
	} {
		if got := ask(t, server, c.route, "", c.headers...); c.allowed && got.Status >= 300 || !c.allowed && got.Status != http.StatusForbidden {
			t.Errorf("%s with %q gave %d", c.route, c.headers, got.Status)
		}
	}
}

func TestTokenOpensEverythingAndItsCookieOnlyReading(t *testing.T) {
	server := newServer(t, api.Options{Token: "right"})
	cookieOf := func(reply answer) string {
		cookie, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
		return "Cookie: " + cookie
	}
	cookie := cookieOf(ask(t, server, "POST /v1/session", "", "Authorization: Bearer right"))
	foreign := cookieOf(ask(t, newServer(t, api.Options{Token: "other"}), "POST /v1/session", "", "Authorization: Bearer other"))
	for _, c := range []struct {
		route   string
		headers []string
		allowed bool
	}{
		{"GET /v1/jobs", []string{"Authorization: bearer right", "Host: lab.example"}, true},
		{"GET /v1/jobs", []string{cookie}, true},
		{"GET /v1/jobs", []string{"Authorization: Bearer wrong"}, false},
		{"GET /v1/jobs", []string{"Authorization: Basic right"}, false},
		{"GET /v1/jobs", []string{foreign}, false},
		{"GET /v1/jobs", []string{strings.Replace(cookie, "=", "=9", 1)}, false},
		{"GET /v1/jobs", []string{cookie, "Sec-Fetch-Site: same-site"}, false},
		{"POST /v1/jobs", []string{cookie}, false},
		{"POST /v1/session", []string{cookie}, false},
	} {
		if got := ask(t, server, c.route, "", c.headers...); c.allowed && got.Status != http.StatusOK || !c.allowed && got.Status != http.StatusUnauthorized {
			t.Errorf("%s with %q gave %d", c.route, c.headers, got.Status)
		}
	}
	if strings.Contains(cookie, "right") {
		t.Error("the cookie holds the token")
	}
}

func TestOnlyLoopbackIsServedWithoutAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", ""} {
		listener, err := api.Listen(address, "")
		if err == nil {
			listener.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "token") {
			t.Errorf("%q gave %v", address, err)
		}
	}
}

func TestSigningOutRemovesTheCookie(t *testing.T) {
	server := newServer(t, api.Options{Token: "right"})
	jar, address := testbed.Must(cookiejar.New(nil))(t), testbed.Must(url.Parse(server.URL+"/v1/jobs"))(t)
	server.HTTP.Jar = jar
	for _, c := range []struct {
		method  string
		cookies int
	}{{"POST", 1}, {"DELETE", 0}} {
		if ask(t, server, c.method+" /v1/session", "", "Authorization: Bearer right"); len(jar.Cookies(address)) != c.cookies {
			t.Errorf("after a %s the cookies are %v", c.method, jar.Cookies(address))
		}
	}
}
