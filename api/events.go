package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/gin-gonic/gin"
)

// keepAlive is the longest silence on an event stream, so that proxies leave it open.
const keepAlive = 10 * time.Second

// followJob streams a job's changes.
//
//	@Summary	Follow a job as server-sent events
//	@Description	Each event's data is the whole job. Events are named `progress`, but for the last, `done`, after which the stream ends.
//	@Tags	jobs
//	@Security	Token
//	@Produce	text/event-stream
//	@Param	id	path	string	true	"The job's id"
//	@Success	200	{string}	string
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id}/events [get]
func (h *handlers) followJob(c *gin.Context) {
	ctx, id := c.Request.Context(), c.Param("id")
	job, err := h.service.BriefJob(ctx, id)
	if err != nil {
		fail(c, err)
		return
	}
	c.Header("Content-Type", "text/event-stream")
	c.Header("Cache-Control", "no-store")
	c.Header("X-Accel-Buffering", "no")
	var sent []byte
	start := time.Now()
	// On any error the stream just ends, and the client connects again.
	for wrote := start; err == nil; job, err = h.service.BriefJob(ctx, id) {
		if job.State.Final() && job.SpecAbridged {
			job, err = h.service.Job(ctx, id)
		}
		data, encodeErr := json.Marshal(job)
		switch {
		case err != nil || encodeErr != nil:
			return
		case job.State.Final():
			fmt.Fprintf(c.Writer, "event: done\ndata: %s\n\n", data)
			return
		case !bytes.Equal(data, sent):
			fmt.Fprintf(c.Writer, "event: progress\ndata: %s\n\n", data)
			sent, wrote = data, time.Now()
		case time.Since(wrote) > keepAlive:
			fmt.Fprint(c.Writer, ": waiting\n\n")
			wrote = time.Now()
		}
		c.Writer.Flush()
		// Looking less often as time passes adds little to a short job, and costs little in a long one.
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(3*time.Millisecond+time.Since(start)/20, 200*time.Millisecond)):
		}
	}
}
