package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

// addDataset reads and stores an upload.
//
//	@Summary	Upload a video, a table of sensor readings or a mesh
//	@Description	The answer shows what was understood. The two parts may come in either order.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Accept	mpfd
//	@Param	file	formData	file	true	"The file, as it is"
//	@Param	meta	formData	string	false	"JSON, with the fields of dataset.Meta"
//	@Success	201	{object}	jobs.Dataset
//	@Header	201	{string}	Location	"The dataset's URL"
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets [post]
func (h *handlers) addDataset(c *gin.Context) {
	form, err := h.receive(c)
	if err != nil {
		fail(c, err)
		return
	}
	defer form.Discard()
	dataset, err := h.service.AddDataset(c.Request.Context(), form.Upload, form.meta)
	if err == nil {
		c.Header("Location", "/v1/datasets/"+dataset.ID)
	}
	respond(c, http.StatusCreated, dataset, err)
}

// getPreview shows a video's first frame.
//
//	@Summary	Get a video's first frame, before any crop
//	@Tags	datasets
//	@Security	Token
//	@Produce	png
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	200	{file}	file
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/preview [get]
func (h *handlers) getPreview(c *gin.Context) {
	file, err := h.service.OpenPreview(c.Request.Context(), c.Param("id"))
	serveFile(c, file, err)
}

// getDataset shows one dataset.
//
//	@Summary	Get a dataset
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	200	{object}	jobs.Dataset
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id} [get]
func (h *handlers) getDataset(c *gin.Context) {
	dataset, err := h.service.Dataset(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, dataset, err)
}

// deleteDataset frees a dataset.
//
//	@Summary	Delete a dataset
//	@Description	It is a 409 while an unfinished job needs the dataset, or while it is the mesh of a model or a twin.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	204
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id} [delete]
func (h *handlers) deleteDataset(c *gin.Context) {
	respond(c, http.StatusNoContent, nil, h.service.DeleteDataset(c.Request.Context(), c.Param("id")))
}
