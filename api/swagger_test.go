package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/docs/swagger"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// swaggerFile is the description, made strict: a field that it does not list is an error.
var swaggerFile = sync.OnceValues(func() (*openapi3.T, error) {
	var v2 openapi2.T
	if err := json.Unmarshal(swagger.JSON, &v2); err != nil {
		return nil, err
	}
	v3, err := openapi2conv.ToV3(&v2)
	if err != nil {
		return nil, err
	}
	for _, schema := range v3.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return v3, nil
})

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func documentedOperation(doc *openapi3.T, r *http.Request) *openapi3.Operation {
	for template, item := range doc.Paths.Map() {
		if regexp.MustCompile("^" + pathParameter.ReplaceAllString(template, "[^/]+") + "$").MatchString(r.URL.EscapedPath()) {
			return item.GetOperation(strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1))
		}
	}
	return nil
}

// swaggerChecker fails the test on an answer that the Swagger file does not describe.
type swaggerChecker struct {
	t    testing.TB
	next http.RoundTripper
}

func (c swaggerChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil {
		if err := conforms(request, response); err != nil {
			c.t.Errorf("%s %s answered %d, unlike the Swagger file: %.600v", request.Method, request.URL.Path, response.StatusCode, err)
		}
	}
	return response, err
}

func conforms(request *http.Request, response *http.Response) error {
	doc, err := swaggerFile()
	if err != nil {
		return err
	}
	operation, failed := documentedOperation(doc, request), response.StatusCode >= http.StatusBadRequest
	if operation == nil {
		if strings.HasPrefix(request.URL.Path, "/v1/") && !failed {
			return errors.New("the route is not documented")
		}
		return nil
	}
	described := operation.Responses.Status(response.StatusCode)
	if described == nil && failed {
		described = operation.Responses.Default()
	}
	if described == nil {
		return errors.New("the status is not documented")
	}
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if !strings.HasSuffix(media, "json") || request.Method == http.MethodHead || response.StatusCode == http.StatusNoContent || response.Header.Get("ETag") != "" {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	var value map[string]any
	if err := errors.Join(err, json.Unmarshal(body, &value)); err != nil {
		return err
	}
	if kind, _ := value["kind"].(string); value["result"] != nil {
		err = doc.Components.Schemas["jobs."+strings.ToUpper(kind[:1])+kind[1:]+"Result"].Value.VisitJSON(value["result"])
	}
	// Swagger 2 gives one schema to a status, whatever the media type.
	for _, content := range described.Value.Content {
		return errors.Join(err, content.Schema.Value.VisitJSON(value))
	}
	return errors.New("no body is documented")
}

func TestSwaggerFileIsValidAndItsExamplesAreAccepted(t *testing.T) {
	doc, err := swaggerFile()
	succeed(t, err)
	succeed(t, doc.Validate(t.Context()))

	server := newServer(t, api.Options{})
	for _, route := range []string{"GET /swagger/index.html", "GET /swagger/swagger-ui-bundle.js", "GET /swagger/"} {
		if got := ask(t, server, route, ""); got.Status != http.StatusOK || len(got.Body) < 500 {
			t.Errorf("%s gave %d", route, got.Status)
		}
	}
	// The examples in the boxes are run on Swagger's own page. These are the ones in the text.
	examples := regexp.MustCompile(`(?m)^\{"(\w+)".*$`).FindAllStringSubmatch(doc.Paths.Find("/v1/jobs").Post.Description, -1)
	clip := testbed.Must(server.Upload(t.Context(), "swing.npy", bytes.NewReader(webSwing(t)), json.RawMessage(`{"dt": 0.05}`)))(t)
	table := testbed.Must(server.Upload(t.Context(), "rod.csv", bytes.NewReader(swagger.Rod()), json.RawMessage(`{"sensors": {"T1": 0, "T2": 0.03, "T3": 0.06, "T4": 0.1}}`)))(t)
	for _, example := range examples {
		id := table.ID
		if example[1] == "train" {
			id = clip.ID
		}
		job := testbed.Must(server.Submit(t.Context(), json.RawMessage(strings.Replace(example[0], "PASTE-THE-ID", id, 1))))(t)
		_, _ = server.Cancel(t.Context(), job.ID) // It may have ended already.
	}
	if len(examples) < 2 {
		t.Errorf("the examples are %q", examples)
	}
}

func TestEveryDocumentedRouteExistsAndNeedsTheToken(t *testing.T) {
	doc, err := swaggerFile()
	succeed(t, err)
	server := newServer(t, api.Options{Token: "right"})
	for template, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			route := method + " " + pathParameter.ReplaceAllString(template, "x")
			public := template == "/healthz" || template == "/readyz"
			if refused := ask(t, server, route, "").Status == http.StatusUnauthorized; refused == public || public != (operation.Security == nil) {
				t.Errorf("%s: refused without a token is %v, and its documented security is %v", route, refused, operation.Security)
			}
		}
	}
}
