package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fieldtwin/fieldtwin/api/client"
)

// remoteFlags say which server a verb talks to.
type remoteFlags struct {
	Server string `default:"http://${address}" help:"The server's URL."`
	Token  string `help:"The server's token."`
	JSON   bool   `help:"Print JSON."`
}

func (f remoteFlags) client() *client.Client { return client.New(f.Server, f.Token) }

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
