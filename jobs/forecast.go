package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// The number of sampled futures.
const (
	defaultSamples = 5
	maxSamples     = 1000
)

// ForecastSpec runs a trained model over the frames seen so far, or from a given state, and on into the future.
type ForecastSpec struct {
	// Model is the id from a training's result.
	Model string `json:"model"`
	// Dataset is the id of a video of the frames seen so far. Its first states are used if it has them.
	Dataset string `json:"dataset,omitempty"`
	// Sensors is the id of a table of readings taken during the first clip, on the video's clock.
	Sensors string `json:"sensors,omitempty"`
	// Initial is the field at the first row: a formula of x, y and pi, or a list with a value for each vertex or variable.
	Initial *Initial `json:"initial,omitempty" swaggertype:"string"`
	// InitialRate is its time derivative, for a second-order equation. Left out, it is read from the frames, or is zero without any.
	InitialRate *Initial `json:"initial_rate,omitempty" swaggertype:"string"`
	// Steps is the number of rows after the last frame.
	Steps int `json:"steps" example:"60"`
	// DT is the time between them, by default that between the frames.
	DT float64 `json:"dt,omitempty"`
	// FillGaps adds a smoothed row wherever a frame is missing.
	FillGaps bool `json:"fill_gaps,omitempty"`
	// Clip is the one that the videos and the samples show.
	Clip int `json:"clip"`
	// Samples is the number of futures to draw.
	Samples *int   `json:"samples,omitempty" example:"5"`
	Seed    uint64 `json:"seed"`
}

// ForecastResult comes with the artifacts field.npz, frames.npy, samples.npy, field.png, forecast.gif and forecast.mp4.
type ForecastResult struct {
	Timing
	FieldSummary
	// Observed is the number of rows up to the last frame. The rest are the forecast.
	Observed int `json:"observed"`
	// Scale is what fixes the field's scale and sign, or "arbitrary".
	Scale kvae.ScaleSource `json:"scale" enums:"initial,sensors,equation,arbitrary"`
	Notes []string         `json:"notes,omitempty"`
}

func (s *ForecastSpec) resolve(ctx context.Context, p *plan) error {
	trained, train, err := p.modelInfo(ctx, "model", s.Model)
	if err != nil {
		return err
	}
	d, err := p.domain(ctx, &train.Physics)
	if err != nil {
		return err
	}
	info := trained.Info
	seen := &dataset.VideoSummary{Clips: 1, LongestClip: 1, Time: dataset.Timing{Step: info.DT}}
	if s.Dataset != "" {
		record, err := p.datasetInfo(ctx, "dataset", s.Dataset, dataset.KindVideo)
		if err != nil {
			return err
		}
		seen, p.memory = record.Video, float64(record.Bytes)
		if err := cmp.Or(fault.Within("dataset", info.Check(camera.Picture{Width: seen.Width, Height: seen.Height, Channels: seen.Channels})), checkFootage(d, seen)); err != nil {
			return err
		}
	} else if d.Order() == 2 && s.InitialRate == nil {
		s.InitialRate = &Initial{Formula: "0"}
	}
	s.DT, s.Samples = cmp.Or(s.DT, seen.Time.Step, info.DT), cmp.Or(s.Samples, new(defaultSamples))
	if err := s.check(d, seen.Clips); err != nil {
		return err
	}
	span := seen.Time
	span.End += float64(s.Steps) * s.DT
	sensorBytes, err := p.checkSensors(ctx, s.Sensors, d, train.Dynamics, span)
	p.memory += float64(sensorBytes)
	s.estimate(p, d, info, seen)
	return err
}

func (s *ForecastSpec) check(d *statfem.Domain, clips int) error {
	if s.Dataset == "" {
		clips = 0
	}
	if *s.Samples < 0 || *s.Samples > maxSamples {
		return fault.Invalid("samples", "must be from 0 to %d, not %d", maxSamples, *s.Samples)
	}
	query, err := s.query(d)
	if err = cmp.Or(err, query.Check(clips), checkRows(s.Steps, 0, s.DT)); err != nil {
		return err
	}
	return fault.Within("dt", d.CheckStep(s.DT))
}

func (s *ForecastSpec) query(d *statfem.Domain) (q kvae.Query, err error) {
	q = kvae.Query{Steps: s.Steps, Step: s.DT, FillGaps: s.FillGaps, Samples: *s.Samples, Clip: s.Clip, Seed: s.Seed}
	q.Initial, q.Rate, err = firstState(d, s.Initial, s.InitialRate)
	return q, err
}

func (s *ForecastSpec) estimate(p *plan, d *statfem.Domain, info ModelInfo, seen *dataset.VideoSummary) {
	const secondsPerPixel, readingsPerRow = 4e-8, 3 * kvae.MaxLatent
	rows := float64(seen.LongestClip + s.Steps)
	if s.FillGaps && seen.Time.Step > 0 {
		rows = max(rows, (seen.Time.End-seen.Time.Start)/seen.Time.Step+float64(s.Steps))
	}
	clips, pixels := float64(seen.Clips), float64(info.Width*info.Height*info.Channels)
	fields := rows*clips*fieldBytes(d, 1) + float64(*s.Samples)*fieldBytes(d, s.Steps+1)/2
	p.memory += float64(d.Bytes(true)) + fields + rows*(pixels+8*clips*min(pixels, readingsPerRow)+4*fieldBytes(d, 1))
	p.output = fields + rows*(clips*pixels+2*movieFrameBytes)
	p.seconds = rows * (movieFrameSeconds + d.RowSeconds(true) + clips*(pixels*secondsPerPixel+d.RowSeconds(!d.Linear())))
}

func (s *ForecastSpec) run(ctx context.Context, a *attempt) (result, error) {
	trained, train, err := a.loadModel(ctx, "model", s.Model)
	if err != nil {
		return nil, err
	}
	data, err := a.footage(ctx, s.Dataset, s.Sensors, &train.Physics)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	query, err := s.query(data.Domain)
	if err != nil {
		return nil, err
	}
	query.Progress = func(done float64) { a.report(Progress{Stage: "smoothing", Fraction: 0.5 * done}) }
	forecast, err := trained.Forecast(ctx, data, query)
	if err != nil {
		return nil, err
	}
	out := ForecastResult{Timing: Timing{time.Since(start).Seconds()}, Observed: forecast.Observed, Scale: forecast.Scale}
	if out.Variables = data.Domain.Problem.Equation.Variables; forecast.System != nil {
		out.FieldSummary = summarizeField(forecast.System)
	}
	if forecast.Scale == kvae.Arbitrary {
		out.Notes = append(out.Notes, "The field's scale, sign and offset are arbitrary. Give sensors to fix them.")
	}
	files := forecastFiles{a, forecast, data, trained.Picture(), s.Clip}
	shown, decoding, err := files.saveFrames(ctx)
	if err != nil {
		return nil, err
	}
	out.ComputeSeconds += decoding.Seconds()
	a.report(Progress{Stage: "drawing", Fraction: 0.8})
	return out, errors.Join(files.saveSamples(ctx), files.draw(ctx, shown))
}
