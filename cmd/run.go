package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
)

type runCommand struct {
	Spec    string `arg:"" type:"existingfile" help:"A job's spec in JSON or YAML, without ids. It may also hold the upload's meta, and a forecast beside a train."`
	File    string `arg:"" optional:"" help:"The video, a folder of its frames, or the sensor file. For a simulation, its Gmsh mesh, if it has one."`
	Out     string `default:"fieldtwin-out" help:"Folder for the results."`
	Mesh    string `placeholder:"FILE" help:"A Gmsh mesh for the physics."`
	Sensors string `placeholder:"FILE" help:"A table of readings taken alongside the video, described by the spec's sensors_meta."`
	Server  string `placeholder:"URL" help:"Server to run on. Default: one inside this process."`
	Token   string `help:"The server's token."`
	Data    string `placeholder:"DIR" help:"Without --server, where to keep the dataset, model and jobs, for serve to open. Default: keep nothing."`
	JSON    bool   `help:"Print the finished jobs as JSON."`
}

// Validate is called by kong.
func (r runCommand) Validate() error {
	for _, path := range []string{r.File, r.Mesh, r.Sensors} {
		if info, err := os.Stat(path); path != "" && (err != nil || info.IsDir() && path != r.File) {
			return cmp.Or(err, fmt.Errorf("%s is a folder, which only a video's frames may be", path))
		}
	}
	return nil
}

func (r runCommand) Run(ctx context.Context, c console) error {
	plan, err := readRecipe(r.Spec)
	if err != nil {
		return err
	}
	// Better to find out now than after the fit that the results have nowhere to go.
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return err
	}
	server := client.New(r.Server, r.Token)
	if r.Server == "" {
		var stop func()
		if server, stop, err = startEmbedded(ctx, c, r.Data); err != nil {
			return err
		}
		defer stop()
	}
	if err := r.uploadFiles(ctx, server, plan); err != nil {
		return err
	}
	finished, err := r.runJobs(ctx, c, server, plan.Spec)
	if r.JSON && len(finished) > 0 {
		return errors.Join(err, c.printJSON(finished))
	}
	if err == nil {
		fmt.Fprintln(c.out, "The results are in", r.Out)
	}
	return err
}

// uploadFiles writes the ids of the new datasets into the recipe.
func (r runCommand) uploadFiles(ctx context.Context, server *client.Client, plan recipe) error {
	slots := plan.slots()
	if plan.Simulate != nil && r.Mesh == "" {
		r.File, r.Mesh = "", r.File
	}
	var mesh *string
	if r.Mesh != "" {
		mesh = slots.mesh()
	}
	if r.File == "" && (plan.Train != nil || plan.Assimilate != nil) && *slots.dataset == "" {
		return fault.Invalid("", "this spec needs data: name the file after it")
	}
	for _, file := range []struct {
		path string
		meta json.RawMessage
		id   *string
	}{{r.Mesh, nil, mesh}, {r.Sensors, plan.SensorsMeta, slots.sensors}, {r.File, plan.Meta, slots.dataset}} {
		if file.path == "" {
			continue
		}
		if file.id == nil {
			return fault.Invalid("", "the spec has no job that takes %s", file.path)
		}
		record, err := r.uploadFile(ctx, server, file.path, file.meta)
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		*file.id = record.ID
	}
	return nil
}

func (r runCommand) uploadFile(ctx context.Context, server *client.Client, path string, meta json.RawMessage) (jobs.Dataset, error) {
	name, file, err := openUpload(path, r.Out)
	if err != nil {
		return jobs.Dataset{}, err
	}
	defer file.Close()
	return server.Upload(ctx, name, file, meta)
}

// runJobs runs the spec's job and, after a training, its forecast. It returns those that reached an end, by kind.
func (r runCommand) runJobs(ctx context.Context, c console, server *client.Client, spec jobs.Spec) (map[string]jobs.Job, error) {
	finished := map[string]jobs.Job{}
	run := func(spec jobs.Spec) error {
		job, err := runJob(ctx, c, server, spec)
		if job.State.Final() {
			finished[job.Kind] = job
		}
		if err != nil {
			return err
		}
		return r.save(ctx, c, server, job)
	}
	if spec.Train == nil {
		return finished, run(spec)
	}
	forecast := spec.Forecast
	spec.Forecast = nil
	if err := run(spec); err != nil {
		return finished, err
	}
	forecast, err := forecastAfter(ctx, server, spec.Train, finished["train"], forecast)
	if err != nil {
		return finished, err
	}
	return finished, run(jobs.Spec{Forecast: forecast})
}

// forecastAfter points a forecast at a training's model and, unless it has a
// start of its own, at the same footage. The default goes on for half a clip.
func forecastAfter(ctx context.Context, server *client.Client, train *jobs.TrainSpec, trained jobs.Job, forecast *jobs.ForecastSpec) (*jobs.ForecastSpec, error) {
	if forecast == nil {
		footage, err := client.Get[jobs.Dataset](ctx, server, "/v1/datasets/"+train.Dataset)
		if err != nil {
			return nil, err
		}
		forecast = &jobs.ForecastSpec{Steps: (footage.Video.LongestClip + 1) / 2}
	}
	if forecast.Dataset == "" && forecast.Initial == nil {
		forecast.Dataset, forecast.Sensors = train.Dataset, cmp.Or(forecast.Sensors, train.Sensors)
	}
	var result jobs.TrainResult
	err := json.Unmarshal(trained.Result, &result)
	forecast.Model = result.Model
	return forecast, err
}

// save writes a job's artifacts, and the job itself as KIND.json.
func (r runCommand) save(ctx context.Context, c console, server *client.Client, job jobs.Job) error {
	var names []string
	for _, artifact := range job.Artifacts {
		// Making an MP4 takes longer than most simulations, and the GIF shows the same.
		if filepath.Ext(artifact.Name) != ".mp4" || job.Kind == "forecast" {
			names = append(names, artifact.Name)
		}
	}
	if _, err := saveArtifacts(ctx, server, job, r.Out, names...); err != nil {
		return err
	}
	text, err := json.MarshalIndent(job, "", "  ")
	if err == nil {
		err = os.WriteFile(filepath.Join(r.Out, filepath.Base(job.Kind)+".json"), append(text, '\n'), 0o666)
	}
	if err != nil || r.JSON {
		return err
	}
	return printResult(c, job)
}
