package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/compare"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// The limits on a comparison.
const (
	MaxCandidates = 16
	// MaxCandidateName is in bytes.
	MaxCandidateName = 80
)

// CompareSpec ranks candidate equations by their evidence on the same data.
type CompareSpec struct {
	// Dataset is the id of a table or a video.
	Dataset string `json:"dataset,omitempty"`
	// Candidates has the physics of each, by a name of your choice.
	Candidates map[string]statfem.Physics `json:"candidates"`
	// The experiment, Offsets and Gains are for a table, as in assimilate.
	Experiment
	Offsets string             `json:"offsets,omitempty" enums:"auto,always,never"`
	Gains   map[string]float64 `json:"gains,omitempty"`
	// Camera is for a video, as in train.
	Camera *camera.Spec `json:"camera,omitempty"`
}

// CompareResult comes with the artifact ranking.png.
type CompareResult struct {
	Timing
	compare.Ranking
	// Failed lists the candidates that could not be fitted.
	Failed []FailedCandidate `json:"failed"`
	// Notes are the upload's.
	Notes []string `json:"notes,omitempty"`
}

// FailedCandidate is one that has no place in the ranking.
type FailedCandidate struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// weighed is the result of one part.
type weighed struct {
	Timing
	compare.Candidate
	Uploaded []string `json:"uploaded,omitempty"`
}

func (s *CompareSpec) names() []string { return slices.Sorted(maps.Keys(s.Candidates)) }

func (s *CompareSpec) assimilation(name string) *AssimilateSpec {
	return &AssimilateSpec{Dataset: s.Dataset, Physics: s.Candidates[name], Experiment: s.Experiment, Offsets: s.Offsets, Gains: s.Gains}
}

// training always names a camera, so that no network is trained: each candidate's would read the pixels in its own way.
func (s *CompareSpec) training(name string) *TrainSpec {
	asked := new(camera.Spec)
	if s.Camera != nil {
		*asked = *s.Camera
	}
	return &TrainSpec{Dataset: s.Dataset, Physics: s.Candidates[name], Spec: video.Spec{Camera: asked}}
}

func (s *CompareSpec) isFilmed(ctx context.Context, in *inputs) (bool, error) {
	if s.Datasets != nil {
		return false, nil
	}
	record, err := findInput(ctx, in, in.service.datasets, "dataset", s.Dataset)
	return record.Kind == dataset.KindVideo, err
}

func (s *CompareSpec) resolve(ctx context.Context, p *plan) error {
	filmed, err := s.isFilmed(ctx, p.inputs)
	switch count := len(s.Candidates); {
	case err != nil:
		return err
	case count < 2:
		return fault.Invalid("candidates", "give at least two, not %d", count)
	case count > MaxCandidates:
		return fault.Limit("candidates", "there are %d, and the limit is %d", count, MaxCandidates)
	case !filmed && s.Camera != nil:
		return fault.Invalid("camera", "is for a video, and this is a table")
	case filmed && (s.Start != nil || s.Initial != nil || s.InitialRate != nil || s.Offsets != "" || len(s.Reads)+len(s.Inputs)+len(s.Gains) > 0):
		return fault.Invalid("", "start, initial, initial_rate, reads, inputs, offsets and gains are for a table, and this is a video")
	}
	var span string
	for _, name := range s.names() {
		if name == "" || len(name) > MaxCandidateName {
			return fault.Invalid("candidates", "a name has from 1 to %d bytes, and %.40q has %d", MaxCandidateName, name, len(name))
		}
		if len(s.Candidates[name].Maps) > 0 {
			return fault.Invalid("candidates."+name+".maps", "a map's own fit gives the probability that it varies, so leave it out here")
		}
		own := &plan{inputs: p.inputs}
		if !filmed {
			spec := s.assimilation(name)
			err, s.Candidates[name] = spec.resolve(ctx, own), spec.Physics
		} else {
			spec := s.training(name)
			err, s.Candidates[name] = spec.resolve(ctx, own), spec.Physics
		}
		if refusal, ok := errors.AsType[*fault.Error](err); ok && strings.HasPrefix(refusal.Field, "physics") {
			return fault.At("candidates."+name+strings.TrimPrefix(refusal.Field, "physics"), err)
		} else if err != nil {
			return fmt.Errorf("for the candidate %q: %w", name, err)
		}
		if own := spanOf(s.Candidates[name]); span == "" {
			span = own
		} else if filmed && own != span {
			return fault.Invalid("candidates."+name+".mesh", "the picture spans the mesh, so every candidate's must cover the same region")
		}
		p.addPart(name, own.memory, own.seconds)
	}
	return nil
}

// spanOf words the region that a physics covers.
func spanOf(physics statfem.Physics) string {
	if physics.Mesh == nil {
		return "none"
	}
	return fmt.Sprint(physics.Mesh.Interval, physics.Mesh.Rectangle, physics.Mesh.Dataset)
}

func (s *CompareSpec) runPart(ctx context.Context, a *attempt, name string) (any, error) {
	filmed, err := s.isFilmed(ctx, a.inputs)
	if err != nil {
		return nil, err
	}
	fitCandidate, start := s.fitTable, time.Now()
	if filmed {
		fitCandidate = s.fitVideo
	}
	found, notes, err := fitCandidate(ctx, a.inputs, name, func(stage string, fraction float64) { a.report(Progress{Stage: stage, Fraction: 0.6 * fraction}) })
	if err != nil {
		return nil, err
	}
	candidate, err := compare.Weigh(name, found)
	return weighed{Timing{time.Since(start).Seconds()}, candidate, notes}, err
}

func (s *CompareSpec) fitTable(ctx context.Context, in *inputs, name string, progress func(string, float64)) (*fit.Result, []string, error) {
	r, readings, err := s.assimilation(name).load(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	readings.Progress = progress
	found, err := fit.Run(ctx, r.domain, readings)
	return found, r.source.Notes, err
}

func (s *CompareSpec) fitVideo(ctx context.Context, in *inputs, name string, progress func(string, float64)) (*fit.Result, []string, error) {
	reference, err := in.filmedDomain(ctx, s.training(s.names()[0]), "")
	if err != nil {
		return nil, nil, err
	}
	spec := s.training(name)
	data, notes, err := in.footage(ctx, s.Dataset, "", spec)
	if err != nil {
		return nil, nil, err
	}
	found, err := video.FitToCompare(ctx, spec.Spec, data, reference, progress)
	return found, notes, err
}

func (s *CompareSpec) run(ctx context.Context, a *attempt) (result, error) {
	out := CompareResult{Failed: []FailedCandidate{}}
	var candidates []compare.Candidate
	var reasons []string
	for _, part := range a.parts() {
		if part.failure != "" {
			out.Failed, reasons = append(out.Failed, FailedCandidate{part.name, part.failure}), append(reasons, fmt.Sprintf("%q: %s", part.name, part.failure))
			continue
		}
		var w weighed
		if err := part.decode(&w); err != nil {
			return nil, err
		}
		candidates, out.ComputeSeconds, out.Notes = append(candidates, w.Candidate), out.ComputeSeconds+w.ComputeSeconds, w.Uploaded
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("no candidate could be fitted: %s", strings.Join(reasons, "; "))
	}
	out.Ranking = compare.Rank(candidates)
	return out, a.artifact(ctx, "ranking.png", func(w io.Writer) error { return drawRanking(w, out.Ranking.Ranking) })
}

func drawRanking(w io.Writer, ranked []compare.Candidate) error {
	chart := render.BarChart{Title: "how far each candidate's log evidence falls short of the best"}
	for _, c := range ranked {
		label := fmt.Sprintf("%.3g, probability %.2f", ranked[0].LogEvidence-c.LogEvidence, c.Probability)
		if c.ForecastScore != nil {
			label += fmt.Sprintf(", forecast score %.2g", *c.ForecastScore)
		}
		if !c.Passed {
			label += ", fails its checks"
		}
		chart.Bars = append(chart.Bars, render.Bar{Name: c.Name, Value: ranked[0].LogEvidence - c.LogEvidence, Label: label, Flagged: !c.Passed})
	}
	return chart.PNG(w)
}
