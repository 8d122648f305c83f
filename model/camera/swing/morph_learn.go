package swing

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// learnMorph starts from the frames' first principal component within the haunt, and bends it if that fits much better.
// It returns nil if nothing changes by more than a grey level or two, which compression alone can do.
func learnMorph(survey *still.Survey, haunt still.Image, quantum float64) *morph {
	sample := survey.Sample
	m := &morph{rest: sample.Median(nil), noise: survey.Stage.Noise}
	for i := range m.rest.Pix {
		if haunt.Pix[i/m.rest.Channels] > 0 {
			m.active = append(m.active, int32(i))
		}
	}
	readings := m.principal(sample)
	if !m.chain(sample, readings, 2) || !m.narrow(readings, 2*quantum) {
		return nil
	}
	// A link spans a sixth of the swing, and needs several frames of its own.
	const links, framesEach = 6, 5
	bent, bentReadings := *m, slices.Clone(readings)
	if !m.improve(sample, readings, 2, survey.Stage.Noise) || m.isLeftOver(survey, readings) {
		return nil
	}
	if len(sample) >= links*framesEach && bent.improve(sample, bentReadings, links+1, survey.Stage.Noise) && bent.noise < 0.8*m.noise {
		return &bent
	}
	return m
}

// principal returns each frame's share of the first principal component, by the power method.
// Each frame counts as if it were no larger than the usual one, so a hand cannot take it over.
func (m *morph) principal(sample still.Sample) []float64 {
	differences, sizes := make([][]float32, len(sample)), make([]float64, len(sample))
	cores.Do(len(sample), func(k int) {
		differences[k] = make([]float32, len(m.active))
		for j, i := range m.active {
			if d := sample[k].Pix[i] - m.rest.Pix[i]; !still.Missing(d) {
				differences[k][j], sizes[k] = d, sizes[k]+float64(d*d)
			}
		}
	})
	usual := still.Median(slices.Clone(sizes))
	pattern, readings := make([]float32, len(m.active)), make([]float64, len(sample))
	for k := range readings {
		readings[k] = math.Sin(float64(k * k))
	}
	for range 24 {
		clear(pattern)
		norm := 0.0
		for _, v := range readings {
			norm = math.Hypot(norm, v)
		}
		for k, difference := range differences {
			if weight := float32(readings[k] / norm * min(usual/sizes[k], 1)); sizes[k] > 0 && norm > 0 {
				for j, d := range difference {
					pattern[j] += weight * d
				}
			}
		}
		cores.Do(len(sample), func(k int) {
			readings[k] = 0
			for j, d := range differences[k] {
				readings[k] += float64(pattern[j] * d)
			}
		})
	}
	return readings
}

// span is the range of the readings, without the odd stray one.
func span(readings []float64) (low, high float64) {
	known := slices.DeleteFunc(slices.Clone(readings), math.IsNaN)
	return still.Quantile(known, 0.03), still.Quantile(known, 0.97)
}

// chain fits keys that are evenly spaced over the readings, and then marks them by their distances. It fails if they are all alike.
func (m *morph) chain(sample still.Sample, readings []float64, keys int) bool {
	low, high := span(readings)
	if !(low < high) {
		return false
	}
	m.keys, m.marks = make([][]float32, keys), make([]float64, keys)
	for key := range keys {
		m.keys[key], m.marks[key] = make([]float32, len(m.active)), low+(high-low)*float64(key)/float64(keys-1)
	}
	slopes := make([][still.MostUnknowns]float64, len(sample))
	for k, reading := range readings {
		key, share := m.link(reading)
		slopes[k][key], slopes[k][key+1] = 1-share, share
	}
	const batch = 256
	cores.Do((len(m.active)+batch-1)/batch, func(part int) {
		for j := part * batch; j < min((part+1)*batch, len(m.active)); j++ {
			for key, v := range m.fitValue(sample, slopes, m.active[j]) {
				if key < keys {
					m.keys[key][j] = m.rest.Pix[m.active[j]] + float32(v)
				}
			}
		}
	})
	for key := 1; key < keys; key++ {
		squares := 0.0
		for j, v := range m.keys[key] {
			squares += math.Pow(float64(v-m.keys[key-1][j]), 2)
		}
		if m.marks[key] = m.marks[key-1] + math.Sqrt(squares/float64(len(m.active))); !(m.marks[key] > m.marks[key-1]) {
			return false
		}
	}
	middle := (m.marks[0] + m.marks[keys-1]) / 2
	for key := range m.marks {
		m.marks[key] -= middle
	}
	return true
}

// fitValue fits one value's difference from the rest picture at each key, by reweighted least squares.
func (m *morph) fitValue(sample still.Sample, slopes [][still.MostUnknowns]float64, index int32) (fitted [still.MostUnknowns]float64) {
	keys := len(m.keys)
	residuals, sizes := make([]float64, len(sample)), make([]float64, 0, len(sample))
	for range 3 {
		sizes = sizes[:0]
		for k, frame := range sample {
			residuals[k] = float64(frame.Pix[index] - m.rest.Pix[index])
			for key := range keys {
				residuals[k] -= slopes[k][key] * fitted[key]
			}
			if !math.IsNaN(residuals[k]) {
				sizes = append(sizes, math.Abs(residuals[k]))
			}
		}
		if len(sizes) == 0 {
			break
		}
		// The scale is generous, since a value may be at rest in most frames and far from it in the others.
		normal, variance := still.Normal{Size: keys}, math.Pow(max(still.Quantile(sizes, 0.8), m.noise), 2)
		for k, r := range residuals {
			if !math.IsNaN(r) {
				normal.Add(slopes[k][:keys], r, still.Weight(r*r/variance))
			}
		}
		for key := range keys {
			normal.Prior(key, 0, 10)
		}
		for key, step := range normal.Solve() {
			fitted[key] += step
		}
	}
	return fitted
}

// narrow keeps the values of a straight chain that change by more than chance. It fails if none changes by more than faintest.
func (m *morph) narrow(readings []float64, faintest float64) bool {
	low, high := span(readings)
	var sum, squares float64
	for _, v := range readings {
		share := (v - low) / (high - low)
		sum, squares = sum+share, squares+share*share
	}
	// Five standard errors of a slope are passed by one value in a million.
	chance := 5 * m.noise / math.Sqrt(squares-sum*sum/float64(len(readings)))
	var active []int32
	plain := 0
	for j, i := range m.active {
		if change := math.Abs(float64(m.keys[1][j] - m.keys[0][j])); change > chance {
			if active = append(active, i); change > 2*faintest {
				plain++
			}
		}
	}
	m.active = active
	return plain > 2*m.rest.Channels
}

// improve alternates between fitting the chain and reading the frames on it.
func (m *morph) improve(sample still.Sample, readings []float64, keys int, leastNoise float64) bool {
	for range 4 {
		if !m.chain(sample, readings, keys) {
			return false
		}
		misfits := make([]float64, len(sample))
		cores.Do(len(sample), func(k int) { readings[k], _, misfits[k] = m.nearest(sample[k]) })
		m.noise = max(still.Quantile(slices.Clone(misfits), 0.75)*math.Sqrt(float64(len(sample))/float64(max(len(sample)-keys, 1))), leastNoise)
		for k, misfit := range misfits {
			if misfit > stray*m.noise {
				readings[k] = math.NaN()
			}
		}
	}
	return true
}

// isLeftOver reports whether the chain is only what steadying missed of a change of light or a shake. That goes in step
// with the readings, and is much the larger.
func (m *morph) isLeftOver(survey *still.Survey, readings []float64) bool {
	low, high := span(readings)
	lit := [2]still.Image{m.rest.Clone(), m.rest.Clone()}
	var ends [2][]float64
	for c := range survey.Stage.Conditions() {
		normal := still.Normal{Size: 2}
		for k, v := range readings {
			if share := (v - low) / (high - low); !math.IsNaN(share) {
				normal.Add([]float64{1 - share, share}, survey.Conditions[k][c], 1)
			}
		}
		fitted := normal.Solve()
		ends[0], ends[1] = append(ends[0], fitted[0]), append(ends[1], fitted[1])
	}
	survey.Stage.Film(lit[0], ends[0])
	survey.Stage.Film(lit[1], ends[1])
	removed := 0.0
	for i, v := range lit[0].Pix {
		removed += math.Pow(float64(v-lit[1].Pix[i]), 2)
	}
	return removed > 4*(high-low)*(high-low)*float64(len(m.active))
}
