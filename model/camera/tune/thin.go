package tune

import (
	"math"
)

// Thin blanks, in place, all but the frames that differ enough from one another to have errors of their own.
//
// A network's error depends on the picture, so it changes smoothly while the picture does. A likelihood of every frame
// takes that for forcing, and then neither corrects the network nor sees the slow motion that carries the parameters.
// The gaps are uneven, so that no faster motion can pass for the true one. The rows stay, so that the time scheme takes the same steps.
func Thin(records []Record) {
	stride := decorrelation(records)
	for _, r := range records {
		for frame, next, turn := 0, 0, 0; frame < r.Readings.Rows && stride > 1; frame++ {
			if frame == next {
				next, turn = next+stride+[...]int{0, -1, 1, 1, -1}[turn%5]*((stride+3)/4), turn+1
			} else {
				r.Readings.Slice(frame, frame+1, 0, r.Readings.Cols).Fill(math.NaN())
			}
		}
	}
}

// decorrelation is the number of frames over which the readings change by a fair part of their spread.
func decorrelation(records []Record) int {
	const alike, fewestKept = 0.8, 10
	longest := 0
	for _, r := range records {
		longest = max(longest, r.Readings.Rows)
	}
	// change is the mean square of the difference across a lag, or with no lag of the readings themselves.
	change := func(lag int) float64 {
		var sum, count float64
		for _, r := range records {
			for frame := lag; frame < r.Readings.Rows; frame++ {
				before := r.Readings.Row(frame - lag)
				for site, v := range r.Readings.Row(frame) {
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
	spread, stride := change(0), 1
	for stride < longest/fewestKept && change(stride+1) < 2*(1-alike)*spread {
		stride++
	}
	return stride
}
