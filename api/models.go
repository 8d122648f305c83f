package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

// listModels pages through the models.
//
//	@Summary	List models, newest first
//	@Tags	models
//	@Security	Token
//	@Produce	json
//	@Param	after	query	string	false	"The `next` of the page before"
//	@Param	limit	query	int	false	"Items in a page"	minimum(1)	maximum(200)	default(50)
//	@Success	200	{object}	jobs.Page[jobs.Model]
//	@Failure	default	{object}	Problem
//	@Router	/v1/models [get]
func (h *handlers) listModels(c *gin.Context) {
	after, limit := pageQuery(c)
	page, err := h.service.Models(c.Request.Context(), after, limit)
	respond(c, http.StatusOK, page, err)
}

// getModel shows one model.
//
//	@Summary	Get a model
//	@Tags	models
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The model's id"
//	@Success	200	{object}	jobs.Model
//	@Failure	default	{object}	Problem
//	@Router	/v1/models/{id} [get]
func (h *handlers) getModel(c *gin.Context) {
	model, err := h.service.Model(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, model, err)
}

// deleteModel frees a model.
//
//	@Summary	Delete a model
//	@Description	It is a 409 while an unfinished job or a twin needs the model.
//	@Tags	models
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The model's id"
//	@Success	204
//	@Failure	default	{object}	Problem
//	@Router	/v1/models/{id} [delete]
func (h *handlers) deleteModel(c *gin.Context) {
	respond(c, http.StatusNoContent, nil, h.service.DeleteModel(c.Request.Context(), c.Param("id")))
}
