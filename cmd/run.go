package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
)

type runCommand struct {
	Spec    string   `arg:"" type:"existingfile" help:"A job's spec in JSON or YAML, without ids. It may also hold the upload's meta, and a forecast beside a train or a plan beside an assimilate."`
	Files   []string `arg:"" name:"file" optional:"" help:"The video, a folder of its frames, or one or more sensor files. For a simulation, its Gmsh mesh or a table of inputs; with both, give the mesh as --mesh."`
	Out     string   `default:"fieldtwin-out" help:"Folder for the results."`
	Mesh    string   `placeholder:"FILE" help:"A Gmsh mesh for the physics."`
	Sensors string   `placeholder:"FILE" help:"A table of readings taken alongside the video, described by the spec's sensors_meta."`
	Server  string   `placeholder:"URL" help:"Server to run on. Default: one inside this process."`
	Token   string   `help:"The server's token."`
	Data    string   `placeholder:"DIR" help:"Without --server, where to keep the dataset, model and jobs, for serve to open. Default: keep nothing."`
	JSON    bool     `help:"Print the finished jobs as JSON."`
}

// Validate is called by kong.
func (r runCommand) Validate() error {
	for _, path := range append([]string{r.Mesh, r.Sensors}, r.Files...) {
		if info, err := os.Stat(path); path != "" && (err != nil || info.IsDir() && !slices.Contains(r.Files, path)) {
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
	results := newResults(c, server, r.Out, r.JSON)
	return results.close(runJobs(ctx, results, plan.Spec))
}

// uploadFiles writes the ids of the new datasets into the recipe.
func (r runCommand) uploadFiles(ctx context.Context, server *client.Client, plan recipe) error {
	slots := plan.slots()
	metas, err := plan.metasFor(len(r.Files))
	switch {
	case err != nil:
		return err
	case len(r.Files) == 0 && slots.lacksData():
		return fault.Invalid("", "this spec needs data: name the file after it")
	}
	send := func(path string, meta json.RawMessage, place func(jobs.Dataset) bool) error {
		if path == "" {
			return nil
		}
		record, err := r.uploadFile(ctx, server, path, meta)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if !place(record) {
			return fault.Invalid("", "the spec has no job that takes %s", path)
		}
		return nil
	}
	if err := send(r.Mesh, nil, slots.placeMesh); err != nil {
		return err
	}
	if err := send(r.Sensors, plan.SensorsMeta, slots.placeSensors); err != nil {
		return err
	}
	for i, path := range r.Files {
		if err := send(path, metas[i], func(record jobs.Dataset) bool { return slots.placeFile(record, i, len(r.Files)) }); err != nil {
			return err
		}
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

// runJobs runs the spec's job, and then the forecast that is beside a train or the plan that is beside an assimilate.
func runJobs(ctx context.Context, results results, spec jobs.Spec) error {
	if spec.Train != nil {
		return trainAndForecast(ctx, results, spec)
	}
	var plan *jobs.PlanSpec
	if spec.Assimilate != nil {
		plan, spec.Plan = spec.Plan, nil
	}
	fitted, err := results.submit(ctx, spec)
	if err == nil && plan != nil {
		plan.Job = fitted.ID
		_, err = results.submit(ctx, jobs.Spec{Plan: plan})
	}
	return err
}

// trainAndForecast leaves the forecast to the server, which checks it before the training, unless it has a start of its own.
func trainAndForecast(ctx context.Context, results results, spec jobs.Spec) error {
	train, f := spec.Train, spec.Forecast
	spec.Forecast = nil
	switch {
	case f == nil && train.Forecast == nil:
		footage, err := client.Get[jobs.Dataset](ctx, results.server, "/v1/datasets/"+train.Dataset)
		if err != nil {
			return err
		}
		if footage.Video != nil {
			train.Forecast = &jobs.FollowingForecast{Steps: (footage.Video.LongestClip + 1) / 2}
		}
	case f != nil && train.Forecast != nil:
		return fault.Invalid("forecast", "is given twice, in train and beside it")
	case f != nil && f.Dataset == "" && f.Sensors == "" && f.Initial == nil && f.InitialRate == nil:
		train.Forecast, f = &jobs.FollowingForecast{Steps: f.Steps, DT: f.DT, FillGaps: f.FillGaps, Clip: f.Clip, Samples: f.Samples, Seed: f.Seed}, nil
	}
	trained, err := results.submit(ctx, spec)
	if err != nil || f == nil {
		return err
	}
	var result jobs.TrainResult
	if err := json.Unmarshal(trained.Result, &result); err != nil {
		return err
	}
	if f.Model = result.Model; f.Dataset == "" && f.Initial == nil {
		f.Dataset = train.Dataset
	}
	_, err = results.submit(ctx, jobs.Spec{Forecast: f})
	return err
}
