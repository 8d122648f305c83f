package jobs

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// TrainSpec fits a model to a video.
type TrainSpec struct {
	// Dataset is the id of a video or, on an interval, of a table of positions by times.
	Dataset string `json:"dataset"`
	// Sensors is the id of a table of readings taken during the first clip, on the video's clock. It may hold the physics' inputs.
	Sensors string          `json:"sensors,omitempty"`
	Physics statfem.Physics `json:"physics"`
	// Forecast is started by the server once the training has succeeded.
	Forecast *FollowingForecast `json:"forecast,omitempty"`
	video.Spec
}

// TrainResult comes with the artifacts reconstruction.png and, for a network, loss.png.
type TrainResult struct {
	Timing
	// Model is the id to forecast with.
	Model string `json:"model"`
	video.Report
}

func (s *TrainSpec) resolve(ctx context.Context, p *plan) error {
	if _, err := findInput(ctx, p.inputs, p.service.datasets, "dataset", s.Dataset); err != nil {
		return err
	}
	d, err := p.filmedDomain(ctx, s, s.Sensors)
	if err != nil {
		return err
	}
	if d.MeshIsFree() && len(s.Physics.Learn) > 0 { // the fit chooses, and the model's record says what
		s.Physics.Mesh = new(*s.Physics.Mesh)
		s.Physics.Mesh.Elements = 0
	}
	filmed, videoBytes, err := p.videoInfo(ctx, s.Dataset, d)
	if err != nil {
		return err
	}
	if err := checkFootage(d, filmed); err != nil {
		return err
	}
	sensorBytes, err := p.checkSensors(ctx, s.Sensors, d, s.Dynamics, filmed.Time)
	if err != nil {
		return err
	}
	if s.Sensors == "" && len(d.Drivers) > 0 {
		return fault.Invalid("sensors", "a boundary is driven by %q, so a table with that sensor is needed", d.Drivers[0])
	}
	shape := kvae.Shape{
		Clips: filmed.Clips, Frames: filmed.Frames, LongestClip: filmed.LongestClip,
		Width: filmed.Width, Height: filmed.Height, Channels: filmed.Channels, Binary: filmed.Binary, Initial: filmed.Initial,
		Openings: func() (openings *camera.Footage, err error) {
			err = p.service.readFile(ctx, dataKey(s.Dataset), func(r io.Reader) error {
				loaded, err := dataset.LoadOpenings(r, kvae.Openings)
				if err == nil {
					openings = adapt.Footage(loaded)
				}
				return err
			})
			return openings, err
		},
	}
	if s.Spec, err = s.Resolve(shape, d); err != nil {
		return err
	}
	p.memory, p.seconds = s.Cost(shape, d)
	p.memory += videoBytes + sensorBytes
	return nil
}

func (s *TrainSpec) run(ctx context.Context, a *attempt) (result, error) {
	data, notes, err := a.footage(ctx, s.Dataset, s.Sensors, new(*s))
	if err != nil {
		return nil, err
	}
	start, storing, shown := time.Now(), time.Duration(0), &trainingProgress{attempt: a}
	trained, report, err := video.Train(ctx, s.Spec, data, video.Hooks{Progress: shown.fitting, Network: kvae.Hooks{
		Progress: shown.training,
		Resume:   func(read func(io.Reader) error) error { return a.loadCheckpoint(ctx, read) },
		Checkpoint: func(write func(io.Writer) error) {
			began := time.Now()
			a.saveCheckpoint(ctx, write)
			storing += time.Since(began)
		},
	}})
	if err != nil {
		return nil, err
	}
	out := TrainResult{Timing: Timing{(time.Since(start) - storing).Seconds()}, Report: *report}
	out.Notes = slices.Concat(out.Notes, notes)

	a.report(Progress{Stage: "drawing", Fraction: 0.99, Loss: lossPoints(report.Curve)})
	if err := errors.Join(drawLoss(ctx, a, report.Curve), saveMaps(ctx, a, data.Domain, report.Maps), drawReconstruction(ctx, a, trained.Picture, report.Example)); err != nil {
		return nil, err
	}
	info := ModelInfo{Picture: trained.Picture, DT: trained.Step, Parameters: report.Parameters, Scale: report.Scale, Camera: &report.Camera, Inputs: data.Domain.UsedInputs()}
	if report.Domain != data.Domain {
		info.Physics = &report.Domain.Physics
	}
	out.Model, err = a.saveModel(ctx, info, trained.Save)
	return out, err
}

// trainingProgress gives a network's steps most of a job's bar, and the fit what they have left.
type trainingProgress struct {
	*attempt
	// points of the curve have been passed on, and trained is the fraction that the steps have reached.
	points  int
	trained float64
}

func (t *trainingProgress) training(p kvae.Progress) {
	t.trained = 0.85 * float64(p.Step) / float64(p.Steps)
	progress := Progress{Stage: p.Stage, Step: p.Step, Steps: p.Steps, Fraction: t.trained}
	if len(p.Curve) > t.points {
		progress.Loss, t.points = lossPoints(p.Curve), len(p.Curve)
	}
	t.report(progress)
}

func (t *trainingProgress) fitting(stage string, fraction float64) {
	t.report(Progress{Stage: stage, Fraction: t.trained + (0.9-t.trained)*fraction})
}

func lossPoints(curve []kvae.LossPoint) []LossPoint {
	points := make([]LossPoint, len(curve))
	for i, p := range curve {
		if points[i] = (LossPoint{Step: p.Step, Train: p.Train}); !math.IsNaN(p.Withheld) {
			points[i].HeldOut = &p.Withheld
		}
	}
	return points
}
