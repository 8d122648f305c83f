// Package api serves a jobs.Service over HTTP.
package api

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs"
)

//go:generate go tool swag init --quiet --dir .,../jobs,../pdes,../model,../internal/dataset --generalInfo router.go --output ../docs/swagger --outputTypes json
//go:generate go run ../docs/swagger/amend.go ../docs/swagger

// Options configure the HTTP side of a service. The zero value suits loopback.
type Options struct {
	// Token, if set, must come with every request for data. Without one, only
	// this machine's programs and this server's own pages are answered.
	Token string
	// MaxUpload bounds an uploaded file, in bytes.
	MaxUpload int64
	// Patience is how long a client may stall while it sends or receives.
	Patience time.Duration
	// Monitoring leaves out every route but /healthz, /readyz and /metrics.
	Monitoring bool
	Log        *slog.Logger
}

// The defaults of Options.
const (
	DefaultMaxUpload = 8 << 30
	DefaultPatience  = 20 * time.Second
)

func (o Options) withDefaults() Options {
	o.MaxUpload = cmp.Or(o.MaxUpload, DefaultMaxUpload)
	o.Patience = cmp.Or(o.Patience, DefaultPatience)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return o
}

type handlers struct {
	service *jobs.Service
	options Options
}

func init() { gin.SetMode(gin.ReleaseMode) }

// Handler returns all the routes.
//
//	@title						fieldtwin
//	@version					1
//	@description				Fit physics to a video or to sensors, then estimate and forecast the whole field.
//	@description
//	@description				Errors are RFC 9457 problems, of type `application/problem+json`, or `application/json` if `Accept` lists both and that one first.
//	@description				Unknown, repeated and miscapitalised JSON fields are refused by name.
//	@description
//	@description				| Status | Cause |
//	@description				| --- | --- |
//	@description				| 400, 415 | A body that is cut short, or an upload that is not multipart |
//	@description				| 401, 403 | No valid token, or a request from another site's page |
//	@description				| 404, 405 | No such item, route or method |
//	@description				| 408 | The request came too slowly |
//	@description				| 409 | The present state does not allow it |
//	@description				| 413 | The request is past a limit of size |
//	@description				| 416 | A range past the file's end |
//	@description				| 422 | Bad input: the JSON, a value, a file's content, or an id in a spec |
//	@description				| 429 | The queue is full, or the server's memory or cores are taken. Try again after `Retry-After` |
//	@description				| 500 | A defect. The server's log has the cause |
//	@description				| 503 | The store is out of reach or refuses, or the server is stopping. Send the request again |
//	@description				| 507 | The store is full |
//	@description
//	@description				The examples fit [rod.csv](/swagger/rod.csv), a simulated rod whose diffusivity is 3.4e-5 m²/s. Save it, and then try:
//	@description				1. `POST /v1/datasets` with that file.
//	@description				2. `POST /v1/jobs`, with the dataset's `id` in place of `PASTE-THE-ID`.
//	@description				3. `GET /v1/jobs/{id}`, until its `state` is `succeeded`. Then download `report.html` from its artifacts.
//	@description				4. `POST /v1/twins` with the job's `id`, and send the twin observations.
//	@securityDefinitions.apikey	Token
//	@in							header
//	@name						Authorization
//	@description				"Bearer " and then the token, if the server was started with one.
func Handler(service *jobs.Service, options Options) http.Handler {
	h := &handlers{service, options.withDefaults()}
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.Use(h.observe, h.guardSite)
	router.NoRoute(func(c *gin.Context) {
		refuse(c, http.StatusNotFound, "there is no such route; /swagger/index.html lists them")
	})
	router.NoMethod(func(c *gin.Context) {
		refuse(c, http.StatusMethodNotAllowed, "this route does not take "+c.Request.Method)
	})

	router.GET("/healthz", h.health)
	router.GET("/readyz", h.ready)
	router.GET("/metrics", h.authorize, h.metrics())
	if !options.Monitoring {
		mountSwagger(router)
		mountWeb(router)
		h.routeData(router.Group("/v1", h.authorize, h.account))
	}
	return paced(router, h.options.Patience)
}

func (h *handlers) routeData(v1 gin.IRoutes) {
	download := []string{http.MethodGet, http.MethodHead}
	v1.POST("/session", h.openSession)
	v1.DELETE("/session", closeSession)

	v1.GET("/pdes", listEquations)
	v1.GET("/pdes/:name", getEquation)

	v1.POST("/datasets", h.addDataset)
	v1.GET("/datasets", h.listDatasets)
	v1.GET("/datasets/:id", h.getDataset)
	v1.Match(download, "/datasets/:id/preview", h.getPreview)
	v1.Match(download, "/datasets/:id/file", h.getOriginal)
	v1.POST("/datasets/:id/derive", h.deriveDataset)
	v1.DELETE("/datasets/:id", h.deleteDataset)

	v1.GET("/models", h.listModels)
	v1.GET("/models/:id", h.getModel)
	v1.DELETE("/models/:id", h.deleteModel)

	v1.POST("/jobs", h.submitJob)
	v1.GET("/jobs", h.listJobs)
	v1.GET("/jobs/:id", h.getJob)
	v1.GET("/jobs/:id/events", h.followJob)
	v1.POST("/jobs/:id/cancel", h.cancelJob)
	v1.GET("/jobs/:id/request", h.getRequest)
	v1.POST("/jobs/:id/rerun", h.rerunJob)
	v1.Match(download, "/jobs/:id/artifacts/:name", h.getArtifact)
	v1.DELETE("/jobs/:id", h.deleteJob)

	h.routeViewing(v1)
	h.routeTwins(v1)
}

// observe logs the request, and turns a panic into a 500.
func (h *handlers) observe(c *gin.Context) {
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		level, details := slog.LevelDebug, []any{
			"method", c.Request.Method, "path", c.Request.URL.Path, "status", c.Writer.Status(), "seconds", time.Since(start).Seconds(),
		}
		if err := c.Errors.Last(); err != nil {
			level, details = slog.LevelError, append(details, "error", err.Err)
		}
		h.options.Log.Log(c.Request.Context(), level, "request", details...)
	}()
	c.Header("X-Content-Type-Options", "nosniff")
	c.Next()
}

// account charges what a request reserves to the process's memory, until it has been answered.
func (h *handlers) account(c *gin.Context) {
	ctx, account := h.service.Memory().Open(c.Request.Context())
	defer account.Close()
	c.Request = c.Request.WithContext(ctx)
	c.Next()
}
