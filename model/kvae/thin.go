package kvae

import "math"

// thinned keeps only frames that differ enough from one another to have errors of their own.
//
// An encoder's error depends on the picture, so it changes smoothly while the picture does. A likelihood
// of every frame takes that for forcing, and then neither corrects the encoder nor sees the slow motion that
// carries the parameters. The gaps are uneven, so that no faster motion can pass for the true one.
func (f *footage) thinned(records []record) []record {
	stride := f.decorrelation(records)
	if stride == 1 {
		return records
	}
	thin := make([]record, len(records))
	for i, r := range records {
		// The rows of the other frames stay, blank, so that the time scheme takes the same steps.
		kept := r
		kept.readings, kept.frameRows = r.readings.Clone(), nil
		next, turn := 0, 0
		for frame := range r.frames {
			row := r.frameRow(frame)
			// A frame is kept beside a gauge's reading, since only the two together show the scale.
			gauged := row+1 < r.readings.Rows && (frame+1 == r.frames || r.frameRow(frame+1) > row+1)
			if frame == next || gauged {
				kept.frameRows = append(kept.frameRows, row)
			} else {
				kept.readings.Slice(row, row+1, 0, r.readings.Cols).Fill(math.NaN())
			}
			if frame == next {
				next, turn = next+stride+[...]int{0, -1, 1, 1, -1}[turn%5]*ceilDiv(stride, 4), turn+1
			}
		}
		kept.frames = len(kept.frameRows)
		thin[i] = kept
	}
	return thin
}

// decorrelation is the number of frames over which the encoding changes by a fair part of its spread.
func (f *footage) decorrelation(records []record) int {
	const alike, fewestKept = 0.8, 10
	longest := 0
	for _, r := range records {
		longest = max(longest, r.frames)
	}
	// change is the mean square of the difference across a lag, or with no lag of the encoding itself.
	change := func(lag int) float64 {
		var sum, count float64
		for _, r := range records {
			for frame := lag; frame < r.frames; frame++ {
				before := r.readings.Row(r.frameRow(frame - lag))
				for site, v := range r.readings.Row(r.frameRow(frame))[:f.sites.count] {
					if lag > 0 {
						v -= before[site]
					}
					if !math.IsNaN(v) {
						sum, count = sum+v*v, count+1
					}
				}
			}
		}
		return sum / count
	}
	spread := change(0)
	stride := 1
	for stride < longest/fewestKept && change(stride+1) < 2*(1-alike)*spread {
		stride++
	}
	return stride
}
