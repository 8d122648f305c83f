package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/jobs"
)

// submitJob checks and queues a job.
//
//	@Summary	Start a job
//	@Description	Whatever can be checked is checked now. A job that is accepted is never lost.
//	@Description	An `Idempotency-Key` may have 255 characters, and holds for as long as its job exists. The same key with another spec is refused. All clients of a server share one set of keys.
//	@Description	The example fits the sensors of [rod.csv](/swagger/rod.csv). This fits a video of a pendulum, and forecasts it:
//	@Description	```
//	@Description	{"train": {"dataset": "PASTE-THE-ID", "forecast": {"steps": 40}, "physics": {"pde": "oscillator", "params": {"frequency": 1}, "learn": ["frequency"]}}}
//	@Description	```
//	@Description	This ranks two equations on the rod's readings:
//	@Description	```
//	@Description	{"compare": {"dataset": "PASTE-THE-ID", "candidates": {"heat": {"pde": "heat", "params": {"diffusivity": 1e-4}, "learn": ["diffusivity"], "mesh": {"interval": [0, 0.1]}}, "wave": {"pde": "wave", "params": {"speed": 1e-3}, "learn": ["speed"], "mesh": {"interval": [0, 0.1]}}}}}
//	@Description	```
//	@Description	With the id of a finished fit, `{"plan": {"job": "PASTE-THE-ID", "add": 2}}` places more sensors. This needs no data:
//	@Description	```
//	@Description	{"simulate": {"initial": "exp(-200*(x-0.3)^2)", "dt": 0.02, "steps": 100, "physics": {"pde": "wave", "params": {"speed": 1}, "mesh": {"interval": [0, 1]}}}}
//	@Description	```
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Accept	json
//	@Param	spec	body	jobs.Spec	true	"Exactly one kind of job"
//	@Param	Idempotency-Key	header	string	false	"Makes a resent request return the same job"
//	@Success	202	{object}	jobs.Job
//	@Header	202	{string}	Location	"The job's URL"
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs [post]
func (h *handlers) submitJob(c *gin.Context) { startJob(c, h.service.Submit) }

// rerunJob queues a job again.
//
//	@Summary	Run a job again, with a change
//	@Description	The body is a JSON merge patch for the job's request: objects are merged, null removes a field, and `{}` changes nothing.
//	@Description	With `meta`, the file is read again without a second upload. The job may be in any state, and stays as it is. Defaults are chosen afresh.
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Accept	json
//	@Param	id	path	string	true	"The job's id"
//	@Param	change	body	jobs.Change	true	"Only what is to differ"
//	@Param	Idempotency-Key	header	string	false	"Makes a resent request return the same job"
//	@Success	202	{object}	jobs.Job
//	@Header	202	{string}	Location	"The new job's URL"
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id}/rerun [post]
func (h *handlers) rerunJob(c *gin.Context) {
	startJob(c, func(ctx context.Context, change []byte, key string) (jobs.Job, error) {
		return h.service.Rerun(ctx, c.Param("id"), change, key)
	})
}

func startJob(c *gin.Context, start func(ctx context.Context, body []byte, key string) (jobs.Job, error)) {
	body, err := readBody(c, maxJSON)
	if err != nil {
		fail(c, err)
		return
	}
	job, err := start(c.Request.Context(), body, c.GetHeader("Idempotency-Key"))
	if err == nil {
		c.Header("Location", "/v1/jobs/"+job.ID)
	}
	respond(c, http.StatusAccepted, job, err)
}

// getRequest shows what a job was asked with.
//
//	@Summary	Get a job's spec as it was posted, without the defaults
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The job's id"
//	@Success	200	{object}	jobs.Spec
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id}/request [get]
func (h *handlers) getRequest(c *gin.Context) {
	request, err := h.service.Request(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, request, err)
}

// Results names the type of a job's result for each kind of job.
type Results struct {
	Train      jobs.TrainResult      `json:"train"`
	Forecast   jobs.ForecastResult   `json:"forecast"`
	Simulate   jobs.SimulateResult   `json:"simulate"`
	Assimilate jobs.AssimilateResult `json:"assimilate"`
	Compare    jobs.CompareResult    `json:"compare"`
	Plan       jobs.PlanResult       `json:"plan"`
	// Model is the type of a model's info.
	Model jobs.ModelInfo `json:"model"`
}

// getJob shows one job. The status 299 only makes swag describe Results, and is amended away.
//
//	@Summary	Get a job
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The job's id"
//	@Success	200	{object}	jobs.Job
//	@Success	299	{object}	Results
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id} [get]
func (h *handlers) getJob(c *gin.Context) {
	job, err := h.service.Job(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, job, err)
}

// deleteJob frees a job.
//
//	@Summary	Delete a job
//	@Description	Frees its artifacts, but not its model. It is a 409 while the job is unfinished.
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The job's id"
//	@Success	204
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id} [delete]
func (h *handlers) deleteJob(c *gin.Context) {
	respond(c, http.StatusNoContent, nil, h.service.DeleteJob(c.Request.Context(), c.Param("id")))
}

// cancelJob stops a job.
//
//	@Summary	Cancel a job
//	@Description	It is a 409 if the job has already succeeded or failed.
//	@Tags	jobs
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The job's id"
//	@Success	200	{object}	jobs.Job
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id}/cancel [post]
func (h *handlers) cancelJob(c *gin.Context) {
	job, err := h.service.Cancel(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, job, err)
}

// getArtifact sends a job's file.
//
//	@Summary	Download an artifact
//	@Description	Range and If-None-Match are honoured.
//	@Description	Where the server has ffmpeg with libx264 or libopenh264, each GIF is also listed as an MP4, which is made on the first request and kept.
//	@Description	In `sensors.csv`, a name that a spreadsheet would run as a formula starts with `'`, and a semicolon becomes `_`.
//	@Description	A table of over 256 sensors with under an eighth of its cells filled is long: its `sensors.csv` has a line for each reading, and its plots have one chart.
//	@Description	Otherwise `sensors.png` and `residuals.png` show twelve sensors a page, and go on as `sensors-2.png` and so on, for up to ten pages.
//	@Tags	jobs
//	@Security	Token
//	@Produce	octet-stream,gif,png,video/mp4,text/csv,html
//	@Param	id	path	string	true	"The job's id"
//	@Param	name	path	string	true	"A name from the job's artifacts"	default(report.html)
//	@Success	200	{file}	file
//	@Success	206	{file}	file
//	@Success	304
//	@Failure	default	{object}	Problem
//	@Router	/v1/jobs/{id}/artifacts/{name} [get]
func (h *handlers) getArtifact(c *gin.Context) {
	file, err := h.service.OpenArtifact(c.Request.Context(), c.Param("id"), c.Param("name"))
	serveFile(c, file, err)
}
