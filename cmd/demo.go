package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
	"github.com/fieldtwin/fieldtwin/pdes"
)

type demoCommand struct {
	Out   string `default:"fieldtwin-demo" help:"Folder for the video and the plots."`
	Seed  uint64 `help:"Chooses the clips and the network's first weights."`
	Steps int    `help:"Train for exactly this many steps. Default: until the withheld loss settles."`
}

// The demo's pulse, and how much of it is filmed and forecast.
const (
	demoVelocity = 4
	demoClips    = 200
	demoSeen     = 40
	demoAhead    = 60
)

func (d demoCommand) Run(ctx context.Context, c console) error {
	if err := os.MkdirAll(d.Out, 0o777); err != nil {
		return err
	}
	server, stop, err := startEmbedded(ctx, c, "")
	if err != nil {
		return err
	}
	defer stop()

	pulse := scene.Pulse(demoVelocity, 3)
	fmt.Fprintf(c.err, "Training on %d clips of a travelling pulse, %d frames each.\n", demoClips, demoSeen)
	trained, err := d.train(ctx, c, server, pulse.Shoot(2*d.Seed, demoClips, demoSeen).Measured(193))
	if err != nil {
		return err
	}
	fmt.Fprintf(c.err, "Forecasting %d frames of a clip that it has never seen, from the %d before.\n", demoAhead, demoSeen)
	unseen := pulse.Shoot(2*d.Seed+1, 1, demoSeen+demoAhead)
	outcome, err := demoForecast(ctx, c, server, trained.Model, unseen)
	if err != nil {
		return err
	}
	if err := outcome.draw(ctx, d.Out); err != nil {
		return err
	}
	outcome.print(c)
	fmt.Fprintf(c.out, "\nOpen %s. The plots are beside it.\n", filepath.Join(d.Out, "demo.gif"))
	return nil
}

func (d demoCommand) train(ctx context.Context, c console, server *client.Client, film scene.Film) (result jobs.TrainResult, err error) {
	dataset, err := uploadFilm(ctx, server, film)
	if err != nil {
		return result, err
	}
	job, err := runJob(ctx, c, server, jobs.Spec{Train: &jobs.TrainSpec{
		Dataset: dataset,
		Physics: statfem.Physics{
			PDE:    "advection-diffusion",
			Params: map[string]pdes.Value{"velocity": {Number: demoVelocity}, "diffusivity": {}},
			Mesh:   &statfem.MeshSpec{Interval: []float64{0, 3}, Elements: 64, Periodic: true},
		},
		Spec: video.Spec{Spec: kvae.Spec{Network: nn.CNN, Steps: d.Steps, Seed: d.Seed}},
	}})
	if err != nil {
		return result, err
	}
	if _, err := saveArtifacts(ctx, server, job, d.Out); err != nil {
		return result, err
	}
	return result, json.Unmarshal(job.Result, &result)
}

// demoForecast shows the model the film's first frames, and nothing else of it.
func demoForecast(ctx context.Context, c console, server *client.Client, trained string, film scene.Film) (*demoOutcome, error) {
	dataset, err := uploadFilm(ctx, server, film.First(demoSeen))
	if err != nil {
		return nil, err
	}
	job, err := runJob(ctx, c, server, jobs.Spec{Forecast: &jobs.ForecastSpec{Model: trained, Dataset: dataset, Steps: demoAhead}})
	if err != nil {
		return nil, err
	}
	var field, frames bytes.Buffer
	if err := server.Download(ctx, job.ID, "field.npz", &field); err != nil {
		return nil, err
	}
	if err := server.Download(ctx, job.ID, "frames.npy", &frames); err != nil {
		return nil, err
	}
	return readDemoOutcome(film, field.Bytes(), frames.Bytes())
}

func uploadFilm(ctx context.Context, server *client.Client, film scene.Film) (id string, err error) {
	var file bytes.Buffer
	if err := film.WriteNPZ(&file); err != nil {
		return "", err
	}
	dataset, err := server.Upload(ctx, "pulse.npz", &file, nil)
	return dataset.ID, err
}
