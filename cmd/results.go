package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// results follows jobs, saves their files in a folder, and prints their verdicts or, at the end, their JSON.
type results struct {
	console
	server *client.Client
	folder string
	asJSON bool
	// finished has the jobs that reached an end, by kind.
	finished map[string]jobs.Job
}

func newResults(c console, server *client.Client, folder string, asJSON bool) results {
	return results{c, server, folder, asJSON, map[string]jobs.Job{}}
}

// submit is gather for a new job.
func (r results) submit(ctx context.Context, spec jobs.Spec) (jobs.Job, error) {
	return r.gather(ctx, func(ctx context.Context) (jobs.Job, error) { return r.server.Submit(ctx, spec) })
}

// gather sees a job to its end, and then the one that the server starts after it, if any.
func (r results) gather(ctx context.Context, start func(context.Context) (jobs.Job, error)) (jobs.Job, error) {
	job, err := startJob(ctx, r.console, r.server, start)
	if job.State.Final() {
		r.finished[job.Kind] = job
	}
	if err == nil {
		err = r.save(ctx, job)
	}
	if err == nil && job.FollowedBy != "" {
		_, err = r.gather(ctx, func(ctx context.Context) (jobs.Job, error) { return r.server.Job(ctx, job.FollowedBy) })
	}
	return job, err
}

// save writes a job's artifacts, and the job itself as KIND.json.
func (r results) save(ctx context.Context, job jobs.Job) error {
	var names []string
	for _, artifact := range job.Artifacts {
		// Making an MP4 takes longer than most simulations, and the GIF shows the same.
		if filepath.Ext(artifact.Name) != ".mp4" || job.Kind == "forecast" {
			names = append(names, artifact.Name)
		}
	}
	folder := r.folder
	if _, afterFit := r.finished["assimilate"]; afterFit && job.Kind == "plan" {
		folder = filepath.Join(folder, "plan") // It has a report of its own.
	}
	paths, err := saveArtifacts(ctx, r.server, job, folder, names...)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(job, "", "  ")
	if err == nil {
		err = os.WriteFile(filepath.Join(r.folder, filepath.Base(job.Kind)+".json"), append(text, '\n'), 0o666)
	}
	if err != nil || r.asJSON {
		return err
	}
	if err := printResult(r.console, job); err != nil {
		return err
	}
	if report := filepath.Join(folder, "report.html"); slices.Contains(paths, report) {
		fmt.Fprintln(r.out, "The report is", report)
	}
	return nil
}

// close ends the output of a command that comes to the outcome err.
func (r results) close(err error) error {
	if r.asJSON && len(r.finished) > 0 {
		return errors.Join(err, r.printJSON(r.finished))
	}
	if err == nil {
		fmt.Fprintln(r.out, "The results are in", r.folder)
	}
	return err
}
