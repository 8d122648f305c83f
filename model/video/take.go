package video

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// take is what a camera read of a window.
type take struct {
	camera.Window
	*camera.Reading
	times []float64
	// initial and rate are the first row's state as the space's unknowns, or nil where it is not known.
	initial, rate []float64
	// starts gave them, if they are the footage's.
	starts *tune.Starts
}

// read returns a take of each window. starts may be nil.
func read(ctx context.Context, c camera.Camera, footage *camera.Footage, starts *tune.Starts, windows []camera.Window) ([]take, error) {
	takes := make([]take, len(windows))
	return takes, cores.Each(len(windows), func(i int) (err error) {
		t, w := &takes[i], windows[i]
		if t.Window, t.times = w, footage.Clips[w.Clip].Times[w.From:w.To]; starts != nil && w.From == 0 {
			t.initial, t.rate = starts.Unknowns(w.Clip)
			t.starts = starts
		}
		t.Reading, err = c.Read(ctx, footage.Cut(w), 0)
		return err
	})
}

// recordsOf gives the takes' readings as offset + scale × what they are.
func recordsOf(takes []take, scale, offset float64) []tune.Record {
	records := make([]tune.Record, len(takes))
	for i, t := range takes {
		records[i] = tune.Record{Times: t.times, Readings: t.Values.Clone(), Initial: t.initial, Rate: t.rate}
		for k, v := range records[i].Readings.Data {
			records[i].Readings.Data[k] = offset + scale*v
		}
	}
	return records
}

// usualVariance is the median of the readings' own, against which the fit weighs each.
func usualVariance(takes []take) float64 {
	const sampled = 4096
	var variances []float64
	for _, t := range takes {
		for _, k := range camera.Spread(len(t.Values.Data), sampled/len(takes)+1) {
			if v := t.Variances.Data[k]; !math.IsNaN(t.Values.Data[k]) && v > 0 && !math.IsInf(v, 1) {
				variances = append(variances, v)
			}
		}
	}
	if slices.Sort(variances); len(variances) == 0 {
		return 1
	}
	return variances[len(variances)/2]
}

// rows merges a take's frames with the gauges' readings, and with empty rows at any wanted times that have neither.
// wantedRows has the row of each of those times. knownSD is how far a first state that is known may be from its reading.
func (t take) rows(c Calibration, g *gauges, wanted []float64, knownSD float64) (clip sensor.Clip, wantedRows []int) {
	times := slices.Concat(t.times, wanted)
	gauged := g.during(t.Clip, slices.Min(times), slices.Max(times))
	for _, row := range gauged {
		times = append(times, row.time)
	}
	slices.Sort(times)
	frame := 0
	for row, time := range slices.Compact(times) {
		clip.AddRow(time)
		if frame < len(t.times) && t.times[frame] == time {
			for site, value := range t.Values.Row(frame) {
				reading, variance := c.Reading(value, t.Variances.At(frame, site))
				clip.Add(site, reading, variance)
			}
			if slices.Contains(t.Events, frame) {
				clip.Events = append(clip.Events, row)
			}
			frame++
		}
		for ; len(gauged) > 0 && gauged[0].time == time; gauged = gauged[1:] {
			for gauge, value := range gauged[0].values {
				clip.Add(t.Values.Cols+gauge, value, 1)
			}
		}
		for len(wantedRows) < len(wanted) && wanted[len(wantedRows)] == time {
			wantedRows = append(wantedRows, row)
		}
	}
	if t.initial != nil {
		clip.Prior = func(system *statfem.System) (kalman.State, error) {
			initial, rate := t.initial, t.rate
			if t.starts != nil && len(initial) != system.Domain.Problem.Size { // the fit is being checked on another mesh
				starts, err := t.starts.On(system.Domain)
				if err != nil {
					return kalman.State{}, err
				}
				initial, rate = starts.Unknowns(t.Clip)
			}
			return tune.Known(system, clip.Times[0], initial, rate, knownSD), nil
		}
	}
	return clip, wantedRows
}

// like reports whether two takes have their readings in the same places and of the same weights, and so the same covariances.
func (t take) like(other take) bool {
	return (t.initial == nil) == (other.initial == nil) && (t.rate == nil) == (other.rate == nil) && slices.Equal(t.times, other.times) &&
		slices.Equal(t.Events, other.Events) && slices.Equal(t.Variances.Data, other.Variances.Data) &&
		slices.EqualFunc(t.Values.Data, other.Values.Data, func(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) })
}

// setAside lists what the camera did not believe.
func (t take) setAside(p camera.Picture) (list []observe.SetAside) {
	for _, a := range t.SetAside {
		list = append(list, a.In(p, t.Clip, t.times))
	}
	return list
}
