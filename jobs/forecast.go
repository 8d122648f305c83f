package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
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
	// Sensors is the id of a table of readings taken during the first clip, on the video's clock. It holds any inputs, past and future.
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
	Scale video.ScaleSource `json:"scale" enums:"pixels,initial,sensors,equation,arbitrary"`
	Notes []string          `json:"notes,omitempty"`
}

func (s *ForecastSpec) resolve(ctx context.Context, p *plan) error {
	trained, train, err := p.modelInfo(ctx, "model", s.Model)
	if err != nil {
		return err
	}
	if err := p.checkInputs(ctx, s.Sensors, trained.Info.Inputs); err != nil {
		return err
	}
	d, err := p.filmedDomain(ctx, train, s.Sensors)
	if err != nil {
		return err
	}
	info := trained.Info
	seen := &dataset.VideoSummary{Clips: 1, LongestClip: 1, Time: dataset.Timing{Step: info.DT}}
	if s.Dataset != "" {
		if seen, p.memory, err = p.videoInfo(ctx, s.Dataset, d); err != nil {
			return err
		}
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
	if err := d.CheckTimes([]float64{span.Start, span.End}); err != nil {
		return fault.At("steps", err)
	}
	sensorBytes, err := p.checkSensors(ctx, s.Sensors, d, train.Dynamics, span)
	p.memory += sensorBytes
	s.estimate(p, d, info, seen)
	return err
}

// checkInputs refuses a table of sensors, or the lack of one, that leaves out an input which a model needs.
func (p *plan) checkInputs(ctx context.Context, sensors string, needed []string) error {
	var record Dataset
	if sensors != "" {
		var err error
		if record, err = p.datasetInfo(ctx, "sensors", sensors, dataset.KindTable); err != nil {
			return err
		}
	}
	for _, name := range needed {
		if record.Table == nil || !slices.ContainsFunc(record.Table.Inputs, func(in dataset.InputSummary) bool { return in.Name == name }) {
			return fault.Invalid("sensors", "the model's physics uses the input %q, so give a table whose meta.inputs names it, for the times ahead too", name)
		}
	}
	return nil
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

func (s *ForecastSpec) query(d *statfem.Domain) (q video.Query, err error) {
	q = video.Query{Steps: s.Steps, Step: s.DT, FillGaps: s.FillGaps, Clip: s.Clip}
	q.Initial, q.Rate, err = firstState(d, s.Initial, s.InitialRate)
	return q, err
}

func (s *ForecastSpec) estimate(p *plan, d *statfem.Domain, info ModelInfo, seen *dataset.VideoSummary) {
	const secondsPerPixel = 4e-8
	rows := float64(seen.LongestClip + s.Steps)
	if s.FillGaps && seen.Time.Step > 0 {
		rows = max(rows, (seen.Time.End-seen.Time.Start)/seen.Time.Step+float64(s.Steps))
	}
	clips, pixels, shown := float64(seen.Clips), float64(info.Size()), min(rows, mostMovieRows)
	sites := min(pixels, kvae.MaxLatent)
	if info.Camera != nil {
		sites = float64(info.Camera.Sites)
	}
	// Each clip keeps its field, its readings and what is expected of them. The one that is being smoothed keeps its states too.
	fields, future := rows*clips*fieldBytes(d, 1), fieldBytes(d, s.Steps+1)/2
	views := float64(1 + len(info.Parameters))
	p.memory += (1+views)*float64(d.Bytes(true)) + fields + rows*(8*sites*(3*clips+4)+4*fieldBytes(d, 1)) + (samplesShown+2+views)*future
	if p.memory += 8*pieceValues + 8*shown*pixels; clips > 1 {
		rank := float64(min(d.Order()*d.Problem.Size, statfem.RankLimit))
		p.memory += min(video.SharedGainBytes, 16*views*rows*(sites+rank)*(sites+rank))
		p.memory += (min(clips, float64(cores.Count())) - 1) * min(kalman.HeldBytes, 24*rows*rank*rank)
	}
	p.output = fields + float64(*s.Samples)*future + 4*rows*clips*pixels + 2*shown*movieFrameBytes
	p.seconds = shown*movieFrameSeconds + rows*(d.RowSeconds(true)+clips*(pixels*secondsPerPixel+d.RowSeconds(!d.Linear())))
}

func (s *ForecastSpec) run(ctx context.Context, a *attempt) (result, error) {
	_, train, err := a.modelInfo(ctx, "model", s.Model)
	if err != nil {
		return nil, err
	}
	data, notes, err := a.footage(ctx, s.Dataset, s.Sensors, train)
	if err != nil {
		return nil, err
	}
	trained, err := a.loadModel(ctx, "model", s.Model, data.Domain)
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
	if forecast.Scale == video.Arbitrary {
		out.Notes = append(out.Notes, "The field's scale, sign and offset are arbitrary. Give sensors to fix them.")
	}
	out.Notes = slices.Concat(out.Notes, forecast.Notes, notes)
	files := forecastFiles{a, forecast, s, data, trained}
	rendering, err := files.saveFrames(ctx)
	if err != nil {
		return nil, err
	}
	out.ComputeSeconds += rendering.Seconds()
	a.report(Progress{Stage: "drawing", Fraction: 0.8})
	samples, err := files.saveSamples(ctx)
	if err != nil {
		return nil, err
	}
	return out, files.draw(ctx, samples)
}
