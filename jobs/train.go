package jobs

import (
	"context"
	"io"
	"math"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// TrainSpec fits a model to a video.
type TrainSpec struct {
	// Dataset is the id of a video.
	Dataset string `json:"dataset"`
	// Sensors is the id of a table of readings taken during the first clip, on the video's clock.
	Sensors string          `json:"sensors,omitempty"`
	Physics statfem.Physics `json:"physics"`
	// Forecast is started by the server once the training has succeeded.
	Forecast *FollowingForecast `json:"forecast,omitempty"`
	kvae.Spec
}

// TrainResult comes with the artifacts loss.png and reconstruction.png.
type TrainResult struct {
	Timing
	// Model is the id to forecast with.
	Model string `json:"model"`
	kvae.Report
}

func (s *TrainSpec) resolve(ctx context.Context, p *plan) error {
	record, err := p.datasetInfo(ctx, "dataset", s.Dataset, dataset.KindVideo)
	if err != nil {
		return err
	}
	d, err := p.domain(ctx, &s.Physics)
	if err != nil {
		return err
	}
	video := record.Video
	if err := checkFootage(d, video); err != nil {
		return err
	}
	sensorBytes, err := p.checkSensors(ctx, s.Sensors, d, s.Dynamics, video.Time)
	if err != nil {
		return err
	}
	if s.Sensors == "" && len(d.Drivers) > 0 {
		return fault.Invalid("sensors", "a boundary is driven by %q, so a table with that sensor is needed", d.Drivers[0])
	}
	shape := kvae.Shape{
		Clips: video.Clips, Frames: video.Frames, LongestClip: video.LongestClip,
		Width: video.Width, Height: video.Height, Channels: video.Channels, Binary: video.Binary, Initial: video.Initial,
		Openings: func() (openings *camera.Footage, err error) {
			err = p.service.readFile(ctx, dataKey(s.Dataset), func(r io.Reader) error {
				video, err := dataset.LoadOpenings(r, kvae.Openings)
				if err == nil {
					openings = adapt.Footage(video)
				}
				return err
			})
			return openings, err
		},
	}
	if s.Spec, err = s.Resolve(shape, d); err != nil {
		return err
	}
	p.memory = float64(record.Bytes + sensorBytes + s.Bytes(shape, d))
	p.seconds = s.Seconds(shape, d)
	return nil
}

func (s *TrainSpec) run(ctx context.Context, a *attempt) (result, error) {
	data, err := a.footage(ctx, s.Dataset, s.Sensors, &s.Physics)
	if err != nil {
		return nil, err
	}
	start, storing := time.Now(), time.Duration(0)
	trained, report, err := kvae.Train(ctx, s.Spec, data, kvae.Hooks{
		Progress: trainingProgress(a),
		Resume:   func(read func(io.Reader) error) error { return a.loadCheckpoint(ctx, read) },
		Checkpoint: func(write func(io.Writer) error) {
			began := time.Now()
			a.saveCheckpoint(ctx, write)
			storing += time.Since(began)
		},
	})
	if err != nil {
		return nil, err
	}
	out := TrainResult{Timing: Timing{(time.Since(start) - storing).Seconds()}, Report: *report}

	a.report(Progress{Stage: "drawing", Fraction: 0.99, Loss: lossPoints(report.Curve)})
	if err := drawTraining(ctx, a, trained.Picture(), report); err != nil {
		return nil, err
	}
	out.Model, err = a.saveModel(ctx, ModelInfo{trained.Picture(), trained.Step, report.Parameters, report.Scale}, trained.Save)
	return out, err
}

// trainingProgress passes the curve on only when it has grown.
func trainingProgress(a *attempt) func(kvae.Progress) {
	shown := 0
	return func(p kvae.Progress) {
		progress := Progress{Stage: p.Stage, Step: p.Step, Steps: p.Steps, Fraction: 0.95 * float64(p.Step) / float64(p.Steps)}
		if len(p.Curve) > shown {
			progress.Loss, shown = lossPoints(p.Curve), len(p.Curve)
		}
		a.report(progress)
	}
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
