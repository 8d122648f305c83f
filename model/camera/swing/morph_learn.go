package swing

import (
	"image"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// learnMorph puts the frames in order by their first principal component. That folds over if the thing moves further than
// its own width, and then the middle of the change serves. It returns nil if nothing changes by more than a few grey levels,
// which compression alone can do. It also returns what the judge says is left over.
func learnMorph(survey *still.Survey, judge judge, quantum float64) (m *morph, left float64) {
	var box image.Rectangle
	for p, weight := range judge.haunt.Pix {
		if weight > 0 {
			box = box.Union(image.Rect(0, 0, 1, 1).Add(image.Pt(p%judge.haunt.Width, p/judge.haunt.Width)))
		}
	}
	l := learner{judge: judge, sample: survey.Sample, direction: survey.Sample.Direction(judge.rest), breadth: min(box.Dx(), box.Dy())}
	readings := l.principal()
	all := l.involved(readings)
	m = l.newMorph(all)
	if !l.chain(m, readings, 2) || !m.narrow(readings, 4*quantum, survey.Stage.Shakes) || !l.improve(m, readings, 2) || m.isLeftOver(survey, readings) {
		return nil, 1
	}
	// The first component has half of the change when the thing moves by twice its width.
	left, _ = judge.leftOver(m)
	if left > 0.5 {
		if centres := l.centres(); centres != nil {
			readings = centres
		}
	}
	// A longer chain must earn its keys, each of which needs several frames.
	for links := 4; 4*links <= len(l.sample) && left > 0.01; links *= 2 {
		if bent, moved := l.newMorph(all), slices.Clone(readings); l.improve(bent, moved, links+1) && sameOrder(readings, moved) {
			if own, _ := judge.leftOver(bent); own < left/2 {
				m, left = bent, own
			}
		}
	}
	// A chain that is still folded lays the two halves of a swing on each other, and would double the frequency.
	if left > 0.3 {
		return nil, 1
	}
	return m, left
}

// sameOrder reports whether two readings of the frames go closely together.
func sameOrder(a, b []float64) bool {
	var first, second []float64
	for k := range a {
		if !math.IsNaN(a[k] + b[k]) {
			first, second = append(first, a[k]), append(second, b[k])
		}
	}
	return stat.Correlation(first, second, nil) > 0.9
}

// learner fits chains to a whole sample.
type learner struct {
	judge
	sample    still.Sample
	direction still.Colour
	// breadth is the haunt's shorter side.
	breadth int
}

func (l *learner) newMorph(active []int32) *morph {
	return &morph{rest: l.rest, active: active, noise: l.noise}
}

// involved indexes the values in the haunt, and those elsewhere that keep step with the readings, such as the thing's far edge.
func (l *learner) involved(readings []float64) (active []int32) {
	rest, haunt := l.rest, l.haunt
	mean, deviation := stat.PopMeanStdDev(readings, nil)
	sums, squares, products := make([]float32, len(rest.Pix)), make([]float32, len(rest.Pix)), make([]float32, len(rest.Pix))
	for k, frame := range l.sample {
		reading := float32((readings[k] - mean) / deviation)
		for i, v := range frame.Pix {
			if d := v - rest.Pix[i]; !still.Missing(d) {
				sums[i], squares[i], products[i] = sums[i]+d, squares[i]+d*d, products[i]+d*reading
			}
		}
	}
	for i, product := range products {
		// The readings explain a quarter of the value's variance.
		if haunt.Pix[i/rest.Channels] > 0 || 4*product*product > float32(len(readings))*squares[i]-sums[i]*sums[i] {
			active = append(active, int32(i))
		}
	}
	return active
}

// span is the range of the readings, without the odd stray one.
func span(readings []float64) (low, high float64) {
	known := slices.DeleteFunc(slices.Clone(readings), math.IsNaN)
	return still.Quantile(known, 0.03), still.Quantile(known, 0.97)
}

// chain fits keys that are evenly spaced over the readings, and then marks them by their distances. It fails if they are all alike.
func (l *learner) chain(m *morph, readings []float64, keys int) bool {
	low, high := span(readings)
	if !(low < high) {
		return false
	}
	m.keys, m.marks = make([][]float32, keys), floats.Span(make([]float64, keys), low, high)
	for key := range keys {
		m.keys[key] = make([]float32, len(m.active))
	}
	var placed []placedFrame
	for k, reading := range readings {
		if key, share := m.link(reading); !math.IsNaN(share) {
			placed = append(placed, placedFrame{l.sample[k].Pix, key, float32(share)})
		}
	}
	const batch = 256
	cores.Do((len(m.active)+batch-1)/batch, func(part int) {
		fitter := newValueFitter(placed, keys, l.noise)
		for j := part * batch; j < min((part+1)*batch, len(m.active)); j++ {
			for key, v := range fitter.fit(m.active[j], m.rest.Pix[m.active[j]]) {
				m.keys[key][j] = v
			}
		}
	})
	// Sharp pictures that do not overlap are all equally far apart, and motion blurs some more than others. Blurred ones do neither.
	blur, before, after := l.breadth/8, m.rest.Clone(), m.rest.Clone()
	if keys == 2 {
		blur = 0
	}
	marks := make([]float64, keys)
	for key := 1; key < keys; key++ {
		for j, i := range m.active {
			before.Pix[i], after.Pix[i] = m.keys[key-1][j], m.keys[key][j]
		}
		squares := 0.0
		for _, v := range l.direction.Lead(after, before).Blurred(blur, blur).Blurred(blur, blur).Pix {
			squares += float64(v * v)
		}
		if marks[key] = marks[key-1] + math.Sqrt(squares); !(marks[key] > marks[key-1]) {
			return false
		}
	}
	floats.AddConst(-marks[keys-1]/2, marks)
	m.marks = marks
	return true
}

// narrow keeps the values of a straight chain that change by more than chance. It fails if none changes by more than faintest.
func (m *morph) narrow(readings []float64, faintest float64, shakes bool) bool {
	low, high := span(readings)
	var sum, squares float64
	for _, v := range readings {
		share := (v - low) / (high - low)
		sum, squares = sum+share, squares+share*share
	}
	spread := math.Sqrt(squares - sum*sum/float64(len(readings)))
	var active []int32
	var plain, energy float64
	for j, i := range m.active {
		change := math.Abs(float64(m.keys[1][j] - m.keys[0][j]))
		// Noise passes five standard errors in one value of a million.
		if errors := change * spread / m.noise; errors > 5 {
			// A sharp edge cannot be steadied to better than a pixel from end to end.
			if active, energy = append(active, i), energy+errors*errors; change > faintest && (!shakes || change > math.Hypot(m.rest.Slope(int(i)))) {
				plain++
			}
		}
	}
	// The first principal component of noise alone has this much, by the law of Marchenko and Pastur.
	chance := math.Pow(math.Sqrt(float64(len(readings)))+math.Sqrt(float64(len(m.active))), 2)
	m.active = active
	return energy > chance && plain > float64(2*m.rest.Channels)
}

// improve alternates between fitting the chain and reading the frames on it.
func (l *learner) improve(m *morph, readings []float64, keys int) bool {
	for range 2 {
		if !l.chain(m, readings, keys) {
			return false
		}
		misfits := make([]float64, len(readings))
		cores.Do(len(readings), func(k int) { readings[k], _, misfits[k] = m.nearest(l.sample[k]) })
		fitted := float64(len(readings)) / float64(max(len(readings)-keys, 1))
		m.noise = max(still.Quantile(slices.Clone(misfits), 0.75)*math.Sqrt(fitted), l.noise)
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
	return removed > 4*(high-low)*(high-low)
}
