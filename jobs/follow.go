package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// FollowingForecast is a forecast for the server to start when a training has
// succeeded, with the new model on the training's own video and sensors.
type FollowingForecast struct {
	// Steps is the number of rows after the last frame.
	Steps int `json:"steps" example:"60"`
	// DT is the time between them, by default that between the frames.
	DT float64 `json:"dt,omitempty"`
	// FillGaps adds a smoothed row wherever a frame is missing.
	FillGaps bool `json:"fill_gaps,omitempty"`
	// Clip is the one that the videos and the samples show.
	Clip int `json:"clip,omitempty"`
	// Samples is the number of futures to draw.
	Samples *int   `json:"samples,omitempty" example:"5"`
	Seed    uint64 `json:"seed,omitempty"`
}

// following returns the forecast that is to follow a job, or nil.
func following(k kind, model string) *ForecastSpec {
	train, ok := k.(*TrainSpec)
	if !ok || train.Forecast == nil {
		return nil
	}
	f := train.Forecast
	return &ForecastSpec{
		Model: model, Dataset: train.Dataset, Sensors: train.Sensors,
		Steps: f.Steps, DT: f.DT, FillGaps: f.FillGaps, Clip: f.Clip, Samples: f.Samples, Seed: f.Seed,
	}
}

// checkNextJob resolves the forecast that is to follow a training, on what is already known of its model.
func (s *Service) checkNextJob(ctx context.Context, k kind, training schedule.Record) error {
	in := s.inputs()
	in.expected = &Model{ID: store.NewID(), Spec: training.Spec}
	forecast := following(k, in.expected.ID)
	if forecast == nil {
		return nil
	}
	d, err := in.filmedDomain(ctx, new(*k.(*TrainSpec)), forecast.Sensors)
	if err != nil {
		return err
	}
	video, _, err := in.videoInfo(ctx, forecast.Dataset, d)
	if err != nil {
		return err
	}
	info := &in.expected.Info
	info.Width, info.Height, info.Channels, info.DT = video.Width, video.Height, video.Channels, video.Time.Step
	_, err = in.describe(ctx, "forecast", forecast, s.memory.Most())
	return fault.Within("forecast", err)
}

// nextJob describes the job that is to follow this one, which has made a model, or returns nil.
func (a *attempt) nextJob(ctx context.Context, k kind, made Model) (*schedule.Record, error) {
	forecast := following(k, made.ID)
	if forecast == nil {
		return nil, nil
	}
	request, err := json.Marshal(Spec{Forecast: forecast})
	if err != nil {
		return nil, err
	}
	in := a.service.inputs()
	in.expected = &made
	// The server has admitted it, and another worker may have more memory than this one.
	next, err := in.describe(ctx, "forecast", forecast, math.MaxInt64/2)
	if _, refused := errors.AsType[*fault.Error](err); refused {
		// That is the forecast's failure, and no reason to lose the model.
		next = schedule.Record{Kind: "forecast", Specs: schedule.Specs{Spec: request}, Cost: schedule.Estimate(0, 0), Refusal: fault.Within("forecast", err).Error()}
	} else if err != nil {
		return nil, err
	}
	next.ID, next.Request, next.Follows = store.NewID(), request, a.job.ID
	return &next, nil
}
