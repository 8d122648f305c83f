package kvae

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// estimates widens the calibration's intervals by the two errors that its likelihood cannot see:
// the encoder's, judged by how far training has moved each estimate, and the mesh's.
func (t *trainer) estimates(ctx context.Context, c *calibration, records []record) map[string]infer.Estimate {
	estimates := map[string]infer.Estimate{}
	coarse := t.onCoarserMesh(ctx, c.tuning, records)
	for i, k := range c.knobs[:len(c.tuning.Params)] {
		e := c.fit.Estimates()[i]
		var unseen float64
		if first, known := t.FirstParams[k.Name]; known {
			unseen = math.Abs(e.Estimate - first)
		}
		if value, known := coarse[k.Name]; known {
			// The error falls at least as the square of the elements' size, so it is at most a third of the change.
			unseen = math.Hypot(unseen, stats.Band90*(value-e.Estimate)/3)
		}
		e.Lower = max(e.Estimate-math.Hypot(e.Estimate-e.Lower, unseen), k.Min)
		e.Upper = min(e.Estimate+math.Hypot(e.Upper-e.Estimate, unseen), k.Max)
		estimates[k.Name] = e
	}
	return estimates
}

// onCoarserMesh fits the parameters with half as many elements. It returns nil where there is no such mesh, or no fit on it.
func (t *trainer) onCoarserMesh(ctx context.Context, tuning Tuning, records []record) map[string]float64 {
	const fewestElements = 8
	mesh, data := t.Domain.Physics.Mesh, t.Data
	if len(tuning.Params) == 0 || mesh == nil || mesh.Elements < fewestElements {
		return nil
	}
	var err error
	if data.Domain, err = t.Domain.Remeshed(mesh.Elements / 2); err != nil {
		return nil
	}
	coarse, err := newFootage(data, t.dynamics, t.network, t.step, true)
	if err != nil || (coarse.starts == nil) != (t.starts == nil) {
		return nil
	}
	moved := make([]record, len(records))
	for i, r := range records {
		if moved[i] = r; r.initial != nil {
			moved[i].initial, moved[i].rate = coarse.starts.unknowns(r.clip)
		}
	}
	c, err := coarse.calibrate(ctx, tuning, coarse.parameterKnobs(tuning), moved, effort{steps: 3})
	if err != nil {
		return nil
	}
	return c.tuning.Params
}

// doubts returns a tuning one standard deviation away along each independent direction in which
// the parameters, and a scale that was measured, are uncertain. A forecast's band adds up how far they move it.
func (c *calibration) doubts(estimates map[string]infer.Estimate, scale ScaleSource) []Tuning {
	var picked []int
	var stretch []float64
	for i, k := range c.knobs {
		e, isParameter := estimates[k.Name]
		if isParameter = isParameter && i < len(estimates); !isParameter {
			e = c.fit.Estimates()[i]
		}
		measured := scale != Arbitrary && (k.Name == gainKnob || k.Name == offsetKnob)
		if sd := math.Sqrt(c.fit.Cov()[i][i]); (isParameter || measured) && e.Determined && sd > 0 {
			picked, stretch = append(picked, i), append(stretch, (e.Upper-e.Lower)/(2*stats.Band90))
		}
	}
	if len(picked) == 0 {
		return nil
	}
	root := stats.Directions(c.fit.Cov(), picked)
	doubts := make([]Tuning, root.Rows)
	for direction := range doubts {
		values := append([]float64(nil), c.fit.Peak()...)
		for a, i := range picked {
			values[i] += root.At(direction, a) * stretch[a]
			if k := c.knobs[i]; k.Min < k.Max {
				values[i] = min(max(values[i], k.Min), k.Max)
			}
		}
		doubts[direction] = turned(c.from, c.knobs, values)
	}
	return doubts
}
