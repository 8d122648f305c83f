package sensor

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

// line is a peak in a periodogram.
type line struct{ frequency, power float64 }

// lines returns the peaks that stand clear of the periodogram around them, summed over some sensors, the strongest first.
// It reads the first clip, on the grid of its usual gap, and skips values that are NaN. span is the time that it covered.
func (f *fitter) lines(sensors []int, value func(reading int) float64) (found []line, span float64) {
	const padding, longest, fewest, fewestCycles = 4, 1 << 17, 32, 2
	r := f.record
	cells := int(min((r.times[r.first[1]-1]-r.times[0])/f.gap+1.5, longest))
	if cells < fewest {
		return nil, 0
	}
	size := padding << bits.Len(uint(cells-1))
	transform, series, power := fourier.NewFFT(size), make([]float64, size), make([]float64, size/2+1)
	var terms []complex128
	for _, sensor := range sensors {
		clear(series)
		level := momentsOf(f.columns[sensor], value).mean()
		for _, k := range f.columns[sensor] {
			if cell := math.Round((r.times[r.row[k]] - r.times[0]) / f.gap); int(r.row[k]) < r.first[1] && cell < float64(cells) && !math.IsNaN(value(int(k))) {
				series[int(cell)] += value(int(k)) - level
			}
		}
		terms = transform.Coefficients(terms, series)
		for i, c := range terms {
			power[i] += real(c)*real(c) + imag(c)*imag(c)
		}
	}
	// Noise gives each frequency an exponential power, so one record in a thousand has a peak this many medians high.
	resolution, clear := size/cells, math.Log(1000*float64(cells))/math.Ln2
	for i := fewestCycles * resolution; i < len(power)-1; i++ {
		// Within a tenth of its frequency, lesser peaks are a line's own side lobes.
		reach := max(2*resolution, i/10)
		if power[i] <= power[i-1] || power[i] < power[i+1] || slices.ContainsFunc(power[max(i-reach, 0):min(i+reach, len(power))], func(p float64) bool { return p > power[i] }) {
			continue
		}
		around := power[max(min(i/2, i-fewest*resolution), 0):min(max(2*i, i+fewest*resolution), len(power))]
		if power[i] > clear*robustScale(len(around), func(j int) float64 { return around[j] })/stats.Deviation {
			between := (power[i+1] - power[i-1]) / (2*power[i] - power[i-1] - power[i+1]) / 2
			found = append(found, line{(float64(i) + between) / float64(size) / f.gap, power[i]})
		}
	}
	slices.SortStableFunc(found, func(p, q line) int { return cmp.Compare(q.power, p.power) })
	return found, float64(cells) * f.gap
}

// readingLines are the lines of the believed readings themselves.
func (f *fitter) readingLines(h hypothesis, k *kind) (found []line, span float64) {
	return f.lines(k.sensors[:min(len(k.sensors), mostStates)], func(reading int) float64 {
		if !h.takes(f.record, reading) {
			return math.NaN()
		}
		return f.record.value[reading]
	})
}
