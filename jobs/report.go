package jobs

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/report"
)

// fitKinds are the kinds of job that have a verdict, and so a report.
var fitKinds = []string{"train", "assimilate", "compare", "plan"}

// writeReport gathers a fit's data, result and plots into report.html. Other jobs, and parts of jobs, have none.
func (a *attempt) writeReport(ctx context.Context, result RawResult) error {
	job := a.job
	if a.task.IsPart || !slices.Contains(fitKinds, job.Kind) {
		return nil
	}
	page := report.Page{Job: job.ID, Kind: job.Kind, Created: store.IDTime(job.ID), Request: job.Request, Spec: job.Spec, Result: result}
	if page.Request == nil {
		page.Request = job.Spec
	}
	for _, input := range job.Inputs {
		if input.Kind != catalogue.Datasets {
			continue
		}
		data, err := a.service.reportData(ctx, input.ID)
		if err != nil {
			return err
		}
		page.Data = append(page.Data, data)
	}
	for _, file := range offered(a.task.Artifacts()) {
		if file.MediaType != mediaType(".png") {
			continue
		}
		plot := report.Plot{Name: file.Name}
		err := a.service.readFile(ctx, a.task.ArtifactKey(file.Name), func(r io.Reader) (err error) {
			plot.PNG, err = io.ReadAll(r)
			return err
		})
		if err != nil {
			return err
		}
		page.Plots = append(page.Plots, plot)
	}
	return a.artifact(ctx, "report.html", page.Write)
}

func (s *Service) reportData(ctx context.Context, id string) (data report.Data, err error) {
	if data.Dataset, err = s.Dataset(ctx, id); err != nil || !data.Preview {
		return data, err
	}
	file, err := s.OpenPreview(ctx, id)
	if err != nil {
		return data, err
	}
	data.FirstFrame, err = io.ReadAll(file)
	return data, errors.Join(err, file.Close())
}
