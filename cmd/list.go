package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/report"
)

type listCommand struct {
	Collection string `arg:"" default:"jobs" enum:"jobs,datasets,models,twins" help:"jobs, datasets, models or twins."`
	Limit      uint   `default:"50" help:"How many of the newest to show. 0 shows all."`
	remoteFlags
}

func (l listCommand) Run(ctx context.Context, c console) error {
	items := []json.RawMessage{}
	for after, more := "", true; more; {
		size := jobs.MaxPage
		if l.Limit > 0 {
			size = int(min(jobs.MaxPage, l.Limit-uint(len(items))))
		}
		page, err := client.List[json.RawMessage](ctx, l.client(), l.Collection, after, size)
		if err != nil {
			return err
		}
		items, after = append(items, page.Items...), page.Next
		more = after != "" && (l.Limit == 0 || uint(len(items)) < l.Limit)
	}
	if l.JSON {
		return c.printJSON(items)
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tCREATED\tDETAILS")
	for _, item := range items {
		var row listRow
		if err := json.Unmarshal(item, &row); err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", printable(row.ID), row.Created.Local().Format(time.DateTime), printable(row.details()))
	}
	return table.Flush()
}

// listRow has the fields worth a column, of any collection's items.
type listRow struct {
	ID, Kind, Name, Job, Waiting string
	Created                      time.Time
	State                        jobs.State
	Progress                     jobs.Progress
	Inputs                       []catalogue.Ref
	// A job has a Result, a model has Info, and a twin has Parameters and Physics.
	Spec, Result, Info, Parameters, Physics json.RawMessage
}

func (r listRow) details() string {
	words := []string{r.Kind, string(r.State), r.Name}
	if r.State == jobs.Running {
		words = append(words, fmt.Sprintf("%.0f%%", 100*r.Progress.Fraction))
	}
	for _, input := range r.Inputs {
		words = append(words, input.Name)
	}
	if r.Job != "" {
		words = append(words, "from job", r.Job)
	}
	if verdict := cmp.Or(r.Waiting, r.verdict()); verdict != "" {
		words = append(words, "·", verdict)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (r listRow) verdict() string {
	result, spec := r.Result, r.Spec
	switch {
	case r.Info != nil:
		result = r.Info
	case r.Parameters != nil:
		result, spec = fmt.Appendf(nil, `{"parameters": %s}`, r.Parameters), fmt.Appendf(nil, `{"twin": {"physics": %s}}`, r.Physics)
	}
	verdict, _ := report.Read(result, spec) // A result that cannot be read has none, and is still listed.
	return verdict.Brief()
}
