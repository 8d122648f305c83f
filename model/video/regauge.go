package video

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/sensor"
)

// withGauges returns the model with any gauges beside its sites, for one forecast. With the parameters held, a fit
// of the first clip gives their noise. The rest stays as it was trained, unless they can fix a scale that was left arbitrary.
func (m *Model) withGauges(ctx context.Context, g *gauges, first take, times []float64) (*Model, error) {
	if len(g.sensors) == 0 {
		return m, nil
	}
	held, err := g.Domain.Holding(m.Best.Rig.Setting.Params)
	if err != nil {
		return nil, err
	}
	gauged, sites := *m, len(m.Best.Rig.Sensors)
	var fitted *sensor.Fit
	if m.Scale == Arbitrary && g.Footage != nil {
		fitted, err = gauged.rescale(ctx, Data{g.Footage, g.Table, held})
	} else {
		clip, _ := first.rows(m.Best, g, []float64{times[0], times[len(times)-1]}, knownShare*m.Best.Rig.Setting.Start.SD)
		fitted, err = fitSensors(ctx, sensor.Model{Sensors: slices.Concat(m.Best.Rig.Sensors, g.sensors), Clips: []sensor.Clip{clip}}, held)
	}
	if err != nil {
		return nil, err
	}
	noise := fitted.Rig(nil).Noise[sites:]
	join := func(c Calibration) Calibration {
		c.Rig.Sensors, c.Rig.Noise = slices.Concat(c.Rig.Sensors, g.sensors), slices.Concat(c.Rig.Noise, noise)
		return c
	}
	gauged.Best, gauged.Doubts = join(gauged.Best), slices.Clone(gauged.Doubts)
	for i, doubt := range gauged.Doubts {
		gauged.Doubts[i] = join(doubt)
	}
	return &gauged, nil
}

// rescale fits the model's calibrations afresh to the first clip and its table, under physics that holds its parameters.
func (m *Model) rescale(ctx context.Context, data Data) (*sensor.Fit, error) {
	data.Footage = data.Footage.Cut(data.Footage.Whole()[0])
	data.Footage.Clips[0].Initial = nil
	s, err := readSites(ctx, data, m.Camera, m.Reads, fittedWindows(data.Footage, data.Domain, len(m.Best.Rig.Sensors)), true)
	if err == nil {
		err = s.guessAfresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	fitted, err := s.fit(ctx, nil)
	if err != nil {
		return nil, err
	}
	var doubted []map[string]float64
	for _, doubt := range m.Doubts {
		doubted = append(doubted, doubt.Rig.Setting.Params)
	}
	params := m.Best.Rig.Setting.Params
	if m.Best, err = fitted.calibration(ctx, nil); err != nil {
		return nil, err
	}
	if m.Doubts, err = fitted.doubts(ctx, fitted.Posterior()); err != nil {
		return nil, err
	}
	m.Best.Rig.Setting.Params, m.Scale = params, fitted.scale()
	for i := range m.Doubts {
		m.Doubts[i].Rig.Setting.Params = params
	}
	m.doubt(doubted)
	return fitted.Fit, nil
}
