package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

type twinHandlers struct {
	*handlers
	twins *jobs.Twins
}

func (h *handlers) routeTwins(v1 gin.IRoutes) {
	t := twinHandlers{h, jobs.NewTwins(h.service)}
	v1.POST("/twins", t.create)
	v1.GET("/twins", t.list)
	v1.GET("/twins/:id", t.get)
	v1.DELETE("/twins/:id", t.delete)
	v1.POST("/twins/:id/observations", t.observe)
	v1.DELETE("/twins/:id/observations", t.takeBack)
	v1.GET("/twins/:id/state", t.state)
}

// create makes a twin.
//
//	@Summary	Start a live twin
//	@Description	A twin of an assimilate job carries on from its last reading. One of a video model starts at the first frame that it is sent.
//	@Description	A twin does not need its job or the fitted table, but its video model and its uploaded mesh cannot be deleted while it exists.
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Accept	json
//	@Param	spec	body	jobs.TwinSpec	true	"Exactly one of job and model"
//	@Success	201	{object}	jobs.Twin
//	@Header	201	{string}	Location	"The twin's URL"
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins [post]
func (t twinHandlers) create(c *gin.Context) {
	spec, err := readBody(c, maxJSON)
	if err != nil {
		fail(c, err)
		return
	}
	twin, err := t.twins.Create(c.Request.Context(), spec)
	if err == nil {
		c.Header("Location", "/v1/twins/"+twin.ID)
	}
	respond(c, http.StatusCreated, twin, err)
}

// get shows one twin.
//
//	@Summary	Get a twin
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The twin's id"
//	@Success	200	{object}	jobs.Twin
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins/{id} [get]
func (t twinHandlers) get(c *gin.Context) {
	twin, err := t.twins.Get(c.Request.Context(), c.Param("id"))
	respond(c, http.StatusOK, twin, err)
}

// delete frees a twin.
//
//	@Summary	Delete a twin, with its observations
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The twin's id"
//	@Success	204
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins/{id} [delete]
func (t twinHandlers) delete(c *gin.Context) {
	respond(c, http.StatusNoContent, nil, t.twins.Delete(c.Request.Context(), c.Param("id")))
}

// observe appends a batch.
//
//	@Summary	Append readings or frames to a twin
//	@Description	Send JSON, or a table or clip as multipart/form-data with a `file` and an optional `meta`, as for a dataset.
//	@Description	A file is read with the fitted file's meta, less its window, and `meta` overrides that key by key.
//	@Description	Times are on the fitted record's clock. A file with a clock of its own, such as a video that starts at zero, needs `start`.
//	@Description	An input is linear between its values and holds the last. New values replace any that the fit's spec gave for later times.
//	@Description	A batch holds up to 100,000 rows and 2,000,000 readings, and may compute for two minutes. It is applied whole or not at all, and reads do not wait for it.
//	@Description	Rows that the twin has already, in up to 16 stored batches, are passed over. Other rows from the past are a 409.
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Accept	json
//	@Param	id	path	string	true	"The twin's id"
//	@Param	observations	body	jobs.Observations	true	"Rows in order of time"
//	@Param	start	query	string	false	"For a file: the twin's time of its first row, as a number or a stamp"
//	@Param	inputs	query	string	false	"For a file: JSON of inputs that it does not log, as [time, value] pairs by name"
//	@Success	200	{object}	jobs.Observed
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins/{id}/observations [post]
func (t twinHandlers) observe(c *gin.Context) {
	answer, err := t.observed(c)
	respond(c, http.StatusOK, answer, err)
}

func (t twinHandlers) observed(c *gin.Context) (jobs.Observed, error) {
	ctx, query := c.Request.Context(), numberQuery{c: c}
	if c.ContentType() != gin.MIMEMultipartPOSTForm {
		text, err := readBody(c, maxJSON)
		if query.only(); err != nil || query.err != nil {
			return jobs.Observed{}, cmp.Or(err, query.err)
		}
		return t.twins.Observe(ctx, c.Param("id"), text)
	}
	options := jobs.FileOptions{Start: query.moment("start"), Inputs: query.series("inputs")}
	if query.only("start", "inputs"); query.err != nil {
		return jobs.Observed{}, query.err
	}
	form, err := t.receive(c)
	if err != nil {
		return jobs.Observed{}, err
	}
	defer form.Discard()
	options.Meta = form.meta
	return t.twins.ObserveFile(ctx, c.Param("id"), form.Upload, options)
}

// takeBack undoes batches.
//
//	@Summary	Take back a batch, and all after it
//	@Description	The twin is then as it was before that batch. Asking again changes nothing more.
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The twin's id"
//	@Param	from	query	integer	true	"The batch's number, such as the twin's last_batch"
//	@Success	200	{object}	jobs.Twin
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins/{id}/observations [delete]
func (t twinHandlers) takeBack(c *gin.Context) {
	query := numberQuery{c: c}
	from, err := strconv.Atoi(c.Query("from"))
	if query.only("from"); err != nil || query.err != nil {
		fail(c, cmp.Or[error](query.err, fault.Invalid("from", "must be the number of the first batch to take back, such as the twin's last_batch")))
		return
	}
	twin, err := t.twins.TakeBack(c.Request.Context(), c.Param("id"), from)
	respond(c, http.StatusOK, twin, err)
}

// state reads or forecasts the field.
//
//	@Summary	Get a twin's field, now or at a later time
//	@Description	Its `sd` includes the uncertainty of the parameters. It may have up to 10,000 points.
//	@Description	A time before the latest observation is refused, and so is a forecast that blows up or computes for more than 10 s.
//	@Tags	twins
//	@Security	Token
//	@Produce	json
//	@Param	id	path	string	true	"The twin's id"
//	@Param	time	query	string	false	"When, as a number or a stamp; by default at the latest observation"
//	@Param	ahead	query	number	false	"Or how long after the latest observation"
//	@Param	x	query	[]number	false	"The points; by default the mesh's vertices"	collectionFormat(csv)
//	@Param	y	query	[]number	false	"Their second coordinates, in two dimensions"	collectionFormat(csv)
//	@Param	quantity	query	string	false	"What to read"	Enums(value, rate, acceleration, strain, flux)
//	@Param	field	query	string	false	"Which of several fields; by default the first"
//	@Param	inputs	query	string	false	"JSON of the inputs to come, as [time, value] pairs by name"
//	@Success	200	{object}	jobs.TwinState
//	@Failure	default	{object}	Problem
//	@Router	/v1/twins/{id}/state [get]
func (t twinHandlers) state(c *gin.Context) {
	query := numberQuery{c: c}
	wanted := jobs.StateQuery{
		Time: query.moment("time"), Ahead: query.one("ahead"), Inputs: query.series("inputs"),
		X: query.list("x"), Y: query.list("y"), Quantity: statfem.Quantity(c.Query("quantity")), Field: c.Query("field"),
	}
	if query.only("time", "ahead", "inputs", "x", "y", "quantity", "field"); query.err != nil {
		fail(c, query.err)
		return
	}
	state, err := t.twins.State(c.Request.Context(), c.Param("id"), wanted)
	respond(c, http.StatusOK, state, err)
}
