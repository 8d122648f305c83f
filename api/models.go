package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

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
