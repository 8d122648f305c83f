package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// health answers as long as the process lives.
//
//	@Summary	Is the process alive?
//	@Tags		service
//	@Produce	plain
//	@Success	200	{string}	string
//	@Router		/healthz [get]
func (h *handlers) health(c *gin.Context) { c.String(http.StatusOK, "ok\n") }

// ready says whether jobs can run.
//
//	@Summary		Do the store and Redis take writes?
//	@Description	While only Redis is away, everything but the start of a job still works.
//	@Tags			service
//	@Produce		json
//	@Success		200	{object}	jobs.Readiness
//	@Failure		503	{object}	jobs.Readiness
//	@Router			/readyz [get]
func (h *handlers) ready(c *gin.Context) {
	status, ready := http.StatusOK, h.service.Ready(c.Request.Context())
	if !ready.Store || !ready.Redis {
		status = http.StatusServiceUnavailable
	}
	respond(c, status, ready, nil)
}

// metrics serves this process's metrics.
//
//	@Summary	Prometheus metrics
//	@Tags		service
//	@Security	Token
//	@Produce	plain
//	@Success	200		{string}	string
//	@Failure	default	{object}	Problem
//	@Router		/metrics [get]
func (h *handlers) metrics() gin.HandlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(h.service.Metrics()...)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return gin.WrapH(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}
