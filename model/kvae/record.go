package kvae

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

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

// timedLike reports whether two records have their readings in the same places, and so the same covariances.
func (r record) timedLike(other record) bool {
	return (r.initial == nil) == (other.initial == nil) && (r.rate == nil) == (other.rate == nil) && slices.Equal(r.times, other.times) &&
		slices.EqualFunc(r.readings.Data, other.readings.Data, func(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) })
}

// encodedRows stacks what the encoder read at so many sites, with zeros where that is missing.
func encodedRows(records []record, sites int) dense.Matrix {
	var values []float64
	for _, r := range records {
		for frame := range r.frames {
			values = append(values, r.readings.Row(r.frameRow(frame))[:sites]...)
		}
	}
	for i, v := range values {
		if math.IsNaN(v) {
			values[i] = 0
		}
	}
	return dense.From(len(values)/sites, sites, values)
}

// videoOnly forgets the first state and the gauges.
func (r record) videoOnly(sites int) record {
	r.initial, r.rate, r.readings = nil, nil, r.readings.Clone()
	r.readings.Slice(0, r.readings.Rows, sites, r.readings.Cols).Fill(math.NaN())
	return r
}

// wanted picks the wanted rows from a matrix with all the record's.
func (r record) wanted(all dense.Matrix) dense.Matrix {
	if len(r.wantedRows) == all.Rows {
		return all
	}
	picked := dense.New(len(r.wantedRows), all.Cols)
	for i, row := range r.wantedRows {
		copy(picked.Row(i), all.Row(row))
	}
	return picked
}
