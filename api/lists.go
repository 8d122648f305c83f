package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

func respondPage[T any](c *gin.Context, list func(ctx context.Context, after string, limit int) (catalogue.Page[T], error)) {
	after, limit := pageQuery(c)
	page, err := list(c.Request.Context(), after, limit)
	respond(c, http.StatusOK, page, err)
}

// listDatasets pages through the datasets.
//
//	@Summary	List datasets, newest first
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	after	query	string	false	"The `next` of the page before"
//	@Param	limit	query	int	false	"Items in a page"	minimum(1)	maximum(200)	default(50)
//	@Success	200	{object}	catalogue.Page[catalogue.Dataset]
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets [get]
func (h *handlers) listDatasets(c *gin.Context) { respondPage(c, h.service.Datasets) }

// listModels pages through the models.
//
//	@Summary	List models, newest first
//	@Tags	models
//	@Security	Token
//	@Produce	json
//	@Param	after	query	string	false	"The `next` of the page before"
//	@Param	limit	query	int	false	"Items in a page"	minimum(1)	maximum(200)	default(50)
//	@Success	200	{object}	catalogue.Page[jobs.Model]
//	@Failure	default	{object}	Problem
//	@Router	/v1/models [get]
func (h *handlers) listModels(c *gin.Context) { respondPage(c, h.service.Models) }

// listJobs pages through the jobs.
//
//	@Summary	List jobs, newest first
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Param	after	query	string	false	"The `next` of the page before"
//	@Param	limit	query	int	false	"Items in a page"	minimum(1)	maximum(200)	default(50)
//	@Success	200	{object}	catalogue.Page[jobs.Job]
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs [get]
func (h *handlers) listJobs(c *gin.Context) { respondPage(c, h.service.Jobs) }

// list pages through the twins.
//
//	@Summary	List twins, newest first
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Param	after	query	string	false	"The `next` of the page before"
//	@Param	limit	query	int	false	"Items in a page"	minimum(1)	maximum(200)	default(50)
//	@Success	200	{object}	catalogue.Page[jobs.Twin]
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins [get]
func (t twinHandlers) list(c *gin.Context) { respondPage(c, t.twins.List) }
