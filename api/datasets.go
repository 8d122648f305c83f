package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs"
)

// addDataset reads and stores an upload.
//
//	@Summary	Upload a video, a table of sensor readings or a mesh
//	@Description	The answer shows what was understood. The two parts may come in either order.
//	@Description	The example's `meta` places the sensors of [rod.csv](/swagger/rod.csv). One for a video is `{"crop": [40, 0, 200, 120], "window": [1.5, null]}`.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Accept	mpfd
//	@Param	file	formData	file	true	"The file, as it is"
//	@Param	meta	formData	string	false	"JSON, with the fields of dataset.Meta"
//	@Success	201	{object}	catalogue.Dataset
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
	respondDataset(c, dataset, err)
}

// deriveDataset reads a stored file again.
//
//	@Summary	Read a dataset's file again, with other meta
//	@Description	The body is a JSON merge patch for its meta: null removes a field. The answer is a new dataset, and either may be deleted.
//	@Description	Each keeps the file until it is deleted. They share its space in a folder, but not in a bucket.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Accept	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Param	meta	body	dataset.Meta	true	"Only what is to differ"
//	@Success	201	{object}	catalogue.Dataset
//	@Header	201	{string}	Location	"The new dataset's URL"
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/derive [post]
func (h *handlers) deriveDataset(c *gin.Context) {
	var dataset jobs.Dataset
	patch, err := readBody(c, maxMeta)
	if err == nil {
		dataset, err = h.service.DeriveDataset(c.Request.Context(), c.Param("id"), patch)
	}
	respondDataset(c, dataset, err)
}

func respondDataset(c *gin.Context, dataset jobs.Dataset, err error) {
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

// getOriginal sends a dataset's file.
//
//	@Summary	Download a dataset's file as it was uploaded
//	@Description	Range and If-None-Match are honoured.
//	@Tags	datasets
//	@Security	Token
//	@Produce	octet-stream
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	200	{file}	file
//	@Success	206	{file}	file
//	@Success	304
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/file [get]
func (h *handlers) getOriginal(c *gin.Context) {
	file, err := h.service.OpenOriginal(c.Request.Context(), c.Param("id"))
	serveFile(c, file, err)
}

// getDataset shows one dataset.
//
//	@Summary	Get a dataset
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	200	{object}	catalogue.Dataset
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
