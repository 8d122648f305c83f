package cmd

import (
	"context"
	"encoding/json"
	"os"

	"github.com/fieldtwin/fieldtwin/jobs"
)

type rerunCommand struct {
	Job    string `arg:"" help:"The job's id."`
	Change string `arg:"" optional:"" help:"What is to differ, in JSON or YAML, such as 'meta: {window: [0, 900]}'. A null removes a key. @FILE reads it from a file."`
	Out    string `default:"fieldtwin-out" help:"Folder for the results."`
	remoteFlags
}

func (r rerunCommand) Run(ctx context.Context, c console) (err error) {
	change, source := []byte(r.Change), "the change"
	switch {
	case r.Change == "":
		change = []byte("{}")
	case r.Change[0] == '@':
		source = r.Change[1:]
		if change, err = os.ReadFile(source); err != nil {
			return err
		}
	}
	if change, err = asJSON(change, source); err != nil {
		return err
	}
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return err
	}
	results := newResults(c, r.client(), r.Out, r.JSON)
	_, err = results.gather(ctx, func(ctx context.Context) (jobs.Job, error) {
		return results.server.Rerun(ctx, r.Job, json.RawMessage(change))
	})
	return results.close(err)
}
