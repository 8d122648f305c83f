package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// footage is a video with all that ties it to the field. Training and forecasting both work on one.
type footage struct {
	Data
	dynamics Dynamics
	network  *nn.Network
	sites    *sites
	starts   *starts // nil where the first states are not known
	gauges   *gauges
	// step is the usual time between the training frames.
	step float64
}

// newFootage heeds the video's first states only if asked to.
func newFootage(data Data, dynamics Dynamics, network *nn.Network, step float64, heedStarts bool) (*footage, error) {
	f := &footage{Data: data, dynamics: dynamics, network: network, gauges: &gauges{}, step: step}
	var err error
	if f.sites, err = newSites(network.Spec(), data.Domain); err != nil {
		return nil, err
	}
	heedStarts = heedStarts && data.Video != nil && data.Video.Clips[0].Initial != nil
	if heedStarts {
		if f.starts, err = newStarts(data.Video, data.Domain, f.sites); err != nil {
			return nil, err
		}
	}
	if dynamics == Physics {
		if f.gauges, err = newGauges(data, heedStarts && f.starts == nil); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// window is the frames [From, To) of a clip.
type window struct{ Clip, From, To int }

func (w window) length() int { return w.To - w.From }

func (f *footage) times(w window) []float64 {
	if w.length() == 0 {
		return nil
	}
	return f.Video.Clips[w.Clip].Times[w.From:w.To]
}

func (f *footage) appendFrames(frames [][]uint8, windows ...window) [][]uint8 {
	for _, w := range windows {
		for i := w.From; i < w.To; i++ {
			frames = append(frames, f.Video.Frame(w.Clip, i))
		}
	}
	return frames
}

// encode returns the encoder's mean, a row for each frame.
func (f *footage) encode(ctx context.Context, windows ...window) (dense.Matrix, error) {
	frames := f.appendFrames(nil, windows...)
	encoded := dense.New(len(frames), f.sites.count)
	if err := f.network.Infer(ctx, frames, encoded.Data, nil); err != nil {
		return encoded, err
	}
	if !dense.Finite(encoded.Data) {
		return encoded, diverged("the encoder's output")
	}
	return encoded, nil
}

// record is a window as the filter reads it.
type record struct {
	clip, frames int
	times        []float64
	readings     dense.Matrix
	// frameRows and wantedRows give the row of each frame, and of each time that was asked for. Nil frameRows count from zero.
	frameRows, wantedRows []int
	// initial and rate are the first row's state as the space's unknowns, or nil where it is not known.
	initial, rate []float64
}

// records encodes the windows.
func (f *footage) records(ctx context.Context, windows []window) ([]record, error) {
	encoded, err := f.encode(ctx, windows...)
	if err != nil {
		return nil, err
	}
	records, first := make([]record, len(windows)), 0
	for i, w := range windows {
		records[i] = f.record(w, encoded.Slice(first, first+w.length(), 0, encoded.Cols), nil)
		first += w.length()
	}
	return records, nil
}

// record merges a window's encoded frames with the gauges' readings, and with empty rows at any
// wanted times that have no frame. Without gauges or wanted times it shares encoded's storage.
func (f *footage) record(w window, encoded dense.Matrix, wanted []float64) record {
	r := record{clip: w.Clip, frames: w.length(), times: f.times(w), readings: encoded}
	if w.From == 0 && f.starts != nil && f.dynamics == Physics {
		r.initial, r.rate = f.starts.unknowns(w.Clip)
	}
	if len(f.gauges.probes)+len(f.sites.blind)+len(wanted) == 0 {
		return r
	}
	type entry struct {
		gaugeRow
		frame int
	}
	var entries []entry
	for i, t := range r.times {
		entries = append(entries, entry{gaugeRow{time: t}, i})
	}
	for _, t := range wanted {
		if _, filmed := slices.BinarySearch(r.times, t); !filmed {
			entries = append(entries, entry{gaugeRow{time: t}, -1})
		}
	}
	byTime := func(a, b entry) int { return cmp.Compare(a.time, b.time) }
	for _, row := range f.gauges.during(w.Clip, slices.MinFunc(entries, byTime).time, slices.MaxFunc(entries, byTime).time) {
		entries = append(entries, entry{row, -1})
	}
	slices.SortStableFunc(entries, byTime)

	r.times, r.frameRows = make([]float64, len(entries)), make([]int, w.length())
	r.readings = dense.New(len(entries), f.sites.count+len(f.gauges.probes))
	r.readings.Fill(math.NaN())
	for row, e := range entries {
		r.times[row] = e.time
		copy(r.readings.Row(row)[f.sites.count:], e.values)
		if e.frame >= 0 {
			r.frameRows[e.frame] = row
			copy(r.readings.Row(row), encoded.Row(e.frame))
			for _, site := range f.sites.blind {
				r.readings.Set(row, site, math.NaN())
			}
		}
	}
	for _, t := range wanted {
		row, _ := slices.BinarySearch(r.times, t)
		r.wantedRows = append(r.wantedRows, row)
	}
	return r
}

// frameRow is the row of one of the window's frames.
func (r record) frameRow(frame int) int {
	if r.frameRows == nil {
		return frame
	}
	return r.frameRows[frame]
}

// usualStep is the median time between frames, or 1 if no clip has two.
func usualStep(video *Video) float64 {
	var gaps []float64
	for _, clip := range spread(len(video.Clips), Openings) {
		times := video.Clips[clip].Times
		for i := 1; i < len(times); i++ {
			gaps = append(gaps, times[i]-times[i-1])
		}
	}
	if len(gaps) == 0 {
		return 1
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}
