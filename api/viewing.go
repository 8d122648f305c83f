package api

import (
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

func (h *handlers) routeViewing(v1 gin.IRoutes) {
	v1.GET("/datasets/:id/clip", h.getClip)
	v1.GET("/datasets/:id/frame", h.getFrame)
	v1.GET("/datasets/:id/motion", h.getMotion)
	v1.GET("/datasets/:id/traces", h.getTraces)
}

// Clip describes a clip as it was filmed.
type Clip struct {
	// Times has the time of each frame, on the clock of meta.window.
	Times []float64 `json:"times"`
}

// Traces are a table's readings, thinned for a plot.
type Traces struct {
	Traces []dataset.Trace `json:"traces"`
}

// getClip lists a clip's frames.
//
//	@Summary	Get the times of a clip's frames, before any window
//	@Description	The first request for a clip, frame or motion picture may read the file again, to make a copy for viewing.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Param	clip	query	integer	false	"The clip, from 0"
//	@Success	200	{object}	Clip
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/clip [get]
func (h *handlers) getClip(c *gin.Context) {
	h.play(c, func(player *dataset.Player, _ int) error {
		respond(c, http.StatusOK, Clip{player.Times}, nil)
		return nil
	})
}

// getFrame shows one frame.
//
//	@Summary	Get a frame of a clip, before any crop
//	@Tags	datasets
//	@Security	Token
//	@Produce	png
//	@Param	id	path	string	true	"The dataset's id"
//	@Param	clip	query	integer	false	"The clip, from 0"
//	@Param	frame	query	integer	false	"The frame, from 0"
//	@Success	200	{file}	file
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/frame [get]
func (h *handlers) getFrame(c *gin.Context) {
	h.play(c, func(player *dataset.Player, frame int) error {
		picture, err := player.Picture(frame)
		return sendPicture(c, picture, err)
	})
}

// getMotion shows where things move.
//
//	@Summary	Get a picture of where things move in a clip
//	@Tags	datasets
//	@Security	Token
//	@Produce	png
//	@Param	id	path	string	true	"The dataset's id"
//	@Param	clip	query	integer	false	"The clip, from 0"
//	@Success	200	{file}	file
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/motion [get]
func (h *handlers) getMotion(c *gin.Context) {
	h.play(c, func(player *dataset.Player, _ int) error {
		picture, err := player.Motion(c.Request.Context())
		return sendPicture(c, picture, err)
	})
}

// play passes answer the query's clip and frame, and reports what goes wrong.
func (h *handlers) play(c *gin.Context, answer func(player *dataset.Player, frame int) error) {
	query := numberQuery{c: c}
	clip, frame := query.index("clip"), query.index("frame")
	query.only("clip", "frame")
	err := query.err
	if err == nil {
		err = h.service.Play(c.Request.Context(), c.Param("id"), clip, func(player *dataset.Player) error { return answer(player, frame) })
	}
	if err != nil {
		fail(c, err)
	}
}

// index takes a whole number, which is 0 if it is left out.
func (q *numberQuery) index(name string) int {
	number := q.one(name)
	if number == nil {
		return 0
	}
	if *number != math.Trunc(*number) {
		q.err = fault.Invalid(name, "must be a whole number")
	}
	return int(min(max(*number, -1), math.MaxInt32))
}

func sendPicture(c *gin.Context, picture []byte, err error) error {
	if err == nil {
		c.Header("Cache-Control", "private, max-age=600") // A dataset never changes, and a clip that loops asks for each frame again.
		c.Data(http.StatusOK, "image/png", picture)
	}
	return err
}

// getTraces gives a table's readings for a plot.
//
//	@Summary	Get a table's readings, thinned for a plot
//	@Description	It has at most 24 sensors, evenly chosen, and 1,000 readings of each. No spike is lost.
//	@Tags	datasets
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The dataset's id"
//	@Success	200	{object}	Traces
//	@Failure	default	{object}	Problem
//	@Router	/v1/datasets/{id}/traces [get]
func (h *handlers) getTraces(c *gin.Context) {
	traces, err := h.service.Traces(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, Traces{traces}, err)
}
