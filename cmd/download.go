package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
)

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
		if err := createFile(path, func(w io.Writer) error { return server.Download(ctx, job.ID, name, w) }); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// createFile gives the file its name only once it is whole.
func createFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
