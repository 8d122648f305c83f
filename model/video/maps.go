package video

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// fitMaps calibrates the camera as if the sample were uniform, and then learns the maps from every frame that it reads.
func (t *training) fitMaps(ctx context.Context) error {
	c, findings, err := t.calibrateForMaps(ctx)
	if err != nil {
		return err
	}
	open := t.Domain
	if len(c.Rig.Unknown) > 0 {
		if open, err = t.Domain.WithUnknown(c.Rig.Unknown...); err != nil {
			return err
		}
	}
	t.report.Verdict = Verdict{Checks: []infer.Check{t.checkCamera()}, SetAside: []observe.SetAside{}, Edges: findings.Edges}
	film, err := t.film(ctx, c, open)
	if err != nil {
		return err
	}
	found, err := mapping.Fit(ctx, open, film, c.Rig.Setting.Params, func(done float64) { t.hooks.Progress("mapping", done) })
	if err != nil {
		return err
	}
	if t.Domain, err = t.Domain.Shaped(found.Domain.Physics.Shapes); err != nil {
		return err
	}
	found.Amend(&t.report.Verdict)
	c.Rig.Setting.Params, c.Rig.Setting.Process = found.Params, found.Process
	t.report.Maps, t.model.Best = found.Maps, c
	var doubted []map[string]float64
	for _, values := range found.Posterior.Deviations(t.Domain.Physics.Learn) {
		doubted = append(doubted, values)
	}
	t.model.doubt(doubted)
	return nil
}

// calibrateForMaps finds the readings' units, the edges that are unknown, and a uniform start, by the cheapest fit that gives them.
func (t *training) calibrateForMaps(ctx context.Context) (c Calibration, findings observe.Findings, err error) {
	t.hooks.Progress("fitting a uniform sample", 0)
	params, learned := map[string]float64{}, observe.Parameters(t.Domain)
	for _, p := range learned {
		params[p.Name] = p.Start
	}
	// Pixels that are the field need no fit, unless there is an edge to judge or a peak to find among many.
	known := t.offer.Camera.Spec().Response == camera.Linear && len(t.Domain.Unlisted()) == 0 &&
		!slices.ContainsFunc(learned, func(p infer.Parameter) bool { return p.ManyPeaks })
	if !known && t.offer.Model != nil {
		fitted, err := t.offer.Model.Fit(ctx, t.Domain)
		if err != nil && !errors.Is(err, camera.ErrUseReadings) {
			return c, findings, err
		} else if err == nil {
			t.offer.Camera, findings = fitted.(camera.Calibrated).Camera(), fitted.Findings()
			for name := range params {
				params[name] = fitted.Posterior().Values()[name]
			}
			if t.offer.Score, err = camera.Judge(ctx, t.offer.Camera, t.Footage); err != nil {
				return c, findings, err
			}
			known = t.Table == nil && t.Footage.Clips[0].Initial == nil && t.spec.Reads == ""
		}
	}
	if t.model.Camera = t.offer.Camera; known {
		c, t.model.Scale, err = t.unforced(ctx, &fit.Result{Report: fit.Report{Edges: findings.Edges}}, params)
		c.Rig.Sensors = siteSensors(sitesOf(t.model.Camera, t.spec.Reads))
		return c, findings, err
	}
	fitted, err := t.Fit(ctx, t.Domain)
	if err != nil {
		return c, findings, err
	}
	return t.model.Best, fitted.Findings(), nil
}

// film reads the whole footage in the field's units. A clip starts afresh at each event.
func (t *training) film(ctx context.Context, c Calibration, d *statfem.Domain) (mapping.Data, error) {
	var sites []statfem.Probe
	for _, s := range c.Rig.Sensors {
		sites = append(sites, s.Probe)
	}
	if _, err := memory.Reserve(ctx, "the readings of every frame", 16*float64(len(sites))*float64(t.Footage.Count())); err != nil {
		return nil, err
	}
	takes, err := read(ctx, t.model.Camera, t.Footage, nil, t.Footage.Whole())
	if err != nil {
		return nil, err
	}
	straight := sensor.Straightener(c.Rig)
	var clips []mapping.Clip
	variances, counts := make([]float64, len(sites)), make([]float64, len(sites))
	for _, take := range takes {
		t.report.SetAside = append(t.report.SetAside, take.setAside(t.Footage.Picture)...)
		for k, value := range take.Values.Data {
			site := k % len(sites)
			reading, variance := c.Reading(value, take.Variances.Data[k])
			if take.Values.Data[k] = math.NaN(); !math.IsNaN(reading) && variance > 0 && !math.IsInf(variance, 1) {
				take.Values.Data[k], variances[site], counts[site] = straight(site, reading), variances[site]+variance, counts[site]+1
			}
		}
		from := 0
		for _, to := range append(slices.Clip(take.Events), len(take.times)) {
			if to > from+1 {
				clips = append(clips, mapping.Clip{Times: take.times[from:to], Values: dense.From(to-from, len(sites), take.Values.Data[from*len(sites):])})
			}
			from = to
		}
	}
	for site, count := range counts {
		if variances[site] /= count; count == 0 {
			variances[site] = 1
		}
	}
	return mapping.NewFilm(d, sites, variances, clips)
}
