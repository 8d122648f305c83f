package api

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// numberQuery reads numbers from a request's query, and keeps a refusal.
type numberQuery struct {
	c   *gin.Context
	err error
}

// list takes numbers between commas, in one parameter or several.
func (q *numberQuery) list(name string) (numbers []float64) {
	for _, part := range q.c.QueryArray(name) {
		for text := range strings.SplitSeq(part, ",") {
			// The plus of an exponent arrives as a space unless it was escaped.
			number, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), " ", "+"), 64)
			if err != nil || !(math.Abs(number) < 1e100) {
				q.err = fault.Invalid(name, "%.40q is not a number below 1e100 in size", text)
				return nil
			}
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (q *numberQuery) one(name string) *float64 {
	numbers := q.list(name)
	if len(numbers) > 1 {
		q.err = fault.Invalid(name, "takes one number")
	}
	if len(numbers) != 1 {
		return nil
	}
	return &numbers[0]
}

// moment takes a number or a stamp.
func (q *numberQuery) moment(name string) *jobs.Moment {
	trial := numberQuery{c: q.c}
	if number := trial.one(name); number != nil {
		return &jobs.Moment{Time: *number}
	}
	if texts := q.c.QueryArray(name); len(texts) == 1 && texts[0] != "" {
		return &jobs.Moment{Stamp: texts[0]}
	}
	q.err = cmp.Or(q.err, trial.err)
	return nil
}

// series takes the JSON of some inputs.
func (q *numberQuery) series(name string) (series jobs.Series) {
	if text, given := q.c.GetQuery(name); given {
		q.err = cmp.Or(q.err, fault.Within(name, strict.Decode([]byte(text), &series)))
	}
	return series
}

// only refuses other parameters, as a misspelt one would quietly give the wrong state.
func (q *numberQuery) only(known ...string) {
	given, err := url.ParseQuery(q.c.Request.URL.RawQuery)
	if err != nil {
		q.err = fault.Invalid("", "the query cannot be read: %v", err)
	}
	for name := range given {
		if !slices.Contains(known, name) {
			q.err = fault.Invalid("", "unknown query parameter %.40q; this request takes %q", name, known)
		}
	}
}

// pageQuery returns a list's `after` and `limit`. The service checks them; a limit that is no number becomes 0.
func pageQuery(c *gin.Context) (after string, limit int) {
	limit, _ = strconv.Atoi(c.DefaultQuery("limit", "50"))
	return c.Query("after"), limit
}
