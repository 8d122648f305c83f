package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// remoteFlags say which server a verb talks to.
type remoteFlags struct {
	Server string `default:"http://${address}" help:"The server's URL."`
	Token  string `help:"The server's token."`
	JSON   bool   `help:"Print JSON."`
}

func (f remoteFlags) client() *client.Client { return client.New(f.Server, f.Token) }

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
	ID, Kind, Name, Job string
	Created             time.Time
	State               jobs.State
	Progress            jobs.Progress
}

func (r listRow) details() string {
	words := []string{r.Kind, string(r.State), r.Name}
	if r.State == jobs.Running {
		words = append(words, fmt.Sprintf("%.0f%%", 100*r.Progress.Fraction))
	}
	if r.Job != "" {
		words = append(words, "from job", r.Job)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

type followCommand struct {
	Job string `arg:"" help:"The job's id."`
	remoteFlags
}

// Run leaves the job running if it is interrupted, since it only watches.
func (f followCommand) Run(ctx context.Context, c console) error {
	job, err := followJob(ctx, c, f.client(), f.Job)
	switch {
	case f.JSON && job.State.Final():
		return cmp.Or(err, c.printJSON(job))
	case err != nil:
		return err
	}
	return printResult(c, job)
}

type cancelCommand struct {
	Job string `arg:"" help:"The job's id."`
	remoteFlags
}

func (k cancelCommand) Run(ctx context.Context, c console) error {
	job, err := k.client().Cancel(ctx, k.Job)
	if err != nil {
		return err
	}
	if k.JSON {
		return c.printJSON(job)
	}
	_, err = fmt.Fprintf(c.out, "job %s was cancelled\n", k.Job)
	return err
}

type deleteCommand struct {
	Noun string `arg:"" enum:"job,dataset,model,twin" help:"job, dataset, model or twin."`
	ID   string `arg:"" help:"Its id."`
	remoteFlags
}

func (d deleteCommand) Run(ctx context.Context) error {
	return d.client().Delete(ctx, d.Noun+"s", d.ID)
}

type downloadCommand struct {
	Job   string   `arg:"" help:"The job's id."`
	Names []string `arg:"" optional:"" help:"Artifacts to save. Default: all."`
	Out   string   `default:"." help:"Folder to save them in."`
	remoteFlags
}

func (d downloadCommand) Run(ctx context.Context, c console) error {
	job, err := d.client().Job(ctx, d.Job)
	if err != nil {
		return err
	}
	if job.State != jobs.Succeeded {
		return fault.Invalid("", "job %s has no artifacts: its state is %s", d.Job, job.State)
	}
	paths, err := saveArtifacts(ctx, d.client(), job, d.Out, d.Names...)
	if err != nil {
		return err
	}
	if d.JSON {
		return c.printJSON(paths)
	}
	_, err = fmt.Fprintln(c.out, printable(strings.Join(paths, "\n")))
	return err
}

// saveArtifacts downloads the named artifacts of a job, or all of them, into folder, and returns their paths.
func saveArtifacts(ctx context.Context, server *client.Client, job jobs.Job, folder string, names ...string) ([]string, error) {
	if len(names) == 0 {
		for _, artifact := range job.Artifacts {
			names = append(names, artifact.Name)
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	paths := []string{}
	for _, name := range names {
		if !filepath.IsLocal(name) || filepath.Base(name) != name {
			return paths, fault.Invalid("", "%q is not the name of an artifact", name)
		}
		path := filepath.Join(folder, name)
		if err := saveArtifact(ctx, server, job.ID, name, path); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// saveArtifact gives the file its name only once it is whole.
func saveArtifact(ctx context.Context, server *client.Client, job, name, path string) error {
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(server.Download(ctx, job, name, file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
