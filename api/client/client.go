// Package client calls a fieldtwin server. A refusal comes back as an *api.Problem.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// ErrUnreachable marks a request that got no whole answer.
var ErrUnreachable = errors.New("the server cannot be reached")

// Client is safe for concurrent use.
type Client struct {
	// URL is the server's, such as http://127.0.0.1:8080.
	URL   string
	Token string
	HTTP  *http.Client
}

// New returns a client of a server. The token may be empty.
func New(server, token string) *Client {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return &Client{URL: strings.TrimRight(server, "/"), Token: token, HTTP: &http.Client{}}
}

// Do sends a request and returns the body of a successful answer, which the caller must close.
func (c *Client) Do(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response.Body, nil
	}
	defer response.Body.Close()
	problem := new(api.Problem)
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(problem) != nil || problem.Detail == "" {
		problem.Detail = "the server answered " + response.Status
	}
	problem.Status = response.StatusCode
	return nil, problem
}

func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

func call[T any](ctx context.Context, c *Client, method, path string, header http.Header, body io.Reader) (value T, err error) {
	answer, err := c.Do(ctx, method, path, header, body)
	if err != nil {
		return value, err
	}
	defer answer.Close()
	text, err := io.ReadAll(answer)
	if err != nil {
		return value, unreachable(ctx, err)
	}
	err = json.Unmarshal(text, &value)
	return value, err
}

// Get decodes the JSON at a path, such as /v1/models/ID.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil, nil)
}

// List returns a page of a collection: "datasets", "models", "jobs" or "twins".
func List[T any](ctx context.Context, c *Client, collection, after string, limit int) (jobs.Page[T], error) {
	return Get[jobs.Page[T]](ctx, c, fmt.Sprintf("/v1/%s?limit=%d&after=%s", collection, limit, url.QueryEscape(after)))
}

// Delete removes one item of a collection.
func (c *Client) Delete(ctx context.Context, collection, id string) error {
	answer, err := c.Do(ctx, http.MethodDelete, "/v1/"+collection+"/"+url.PathEscape(id), nil, nil)
	if err != nil {
		return err
	}
	return answer.Close()
}

// Upload streams a file to a new dataset. meta is nil, or anything that encodes as the upload's meta.
func (c *Client) Upload(ctx context.Context, name string, content io.Reader, meta any) (jobs.Dataset, error) {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	described, err := json.Marshal(meta)
	if err == nil && string(described) != "null" {
		err = form.WriteField("meta", string(described))
	}
	if err == nil {
		_, err = form.CreateFormFile("file", name)
	}
	split := frame.Len()
	if err := errors.Join(err, form.Close()); err != nil {
		return jobs.Dataset{}, err
	}
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:split]), content, bytes.NewReader(frame.Bytes()[split:]))
	return call[jobs.Dataset](ctx, c, http.MethodPost, "/v1/datasets", http.Header{"Content-Type": {form.FormDataContentType()}}, body)
}

// Submit queues a job. spec is a jobs.Spec, or anything that encodes as one, such as a json.RawMessage.
func (c *Client) Submit(ctx context.Context, spec any) (jobs.Job, error) {
	return post[jobs.Job](ctx, c, "/v1/jobs", spec)
}

func post[T any](ctx context.Context, c *Client, path string, body any) (value T, err error) {
	text, err := json.Marshal(body)
	if err != nil {
		return value, err
	}
	// The key also lets net/http resend the request on a connection that has gone stale.
	header := http.Header{"Content-Type": {"application/json"}, "Idempotency-Key": {rand.Text()}}
	return call[T](ctx, c, http.MethodPost, path, header, bytes.NewReader(text))
}

func jobPath(id string) string { return "/v1/jobs/" + url.PathEscape(id) }

// Job returns a job as it stands.
func (c *Client) Job(ctx context.Context, id string) (jobs.Job, error) {
	return Get[jobs.Job](ctx, c, jobPath(id))
}

// Cancel stops a job.
func (c *Client) Cancel(ctx context.Context, id string) (jobs.Job, error) {
	return call[jobs.Job](ctx, c, http.MethodPost, jobPath(id)+"/cancel", nil, nil)
}

// Rerun queues a job again. change is anything that encodes as a merge patch, such as a json.RawMessage.
func (c *Client) Rerun(ctx context.Context, id string, change any) (jobs.Job, error) {
	return post[jobs.Job](ctx, c, jobPath(id)+"/rerun", change)
}

// Derive reads a dataset's file again into a new dataset. change is a merge patch for its meta.
func (c *Client) Derive(ctx context.Context, id string, change any) (jobs.Dataset, error) {
	return post[jobs.Dataset](ctx, c, "/v1/datasets/"+url.PathEscape(id)+"/derive", change)
}

// Download copies a job's artifact to w.
func (c *Client) Download(ctx context.Context, id, name string, w io.Writer) error {
	answer, err := c.Do(ctx, http.MethodGet, jobPath(id)+"/artifacts/"+url.PathEscape(name), nil, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(w, answer)
	return err
}
