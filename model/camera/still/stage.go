package still

import (
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Stage is what stands still in some footage. Frames are steadied against it.
type Stage struct {
	// Still is the median of the steadied frames, and Scatter how far each of its values strays, which is far where things move.
	Still, Scatter Image
	// Noise is the standard deviation of a value where nothing moves.
	Noise float64
	// Shakes is set if the camera moved.
	Shakes bool
	// Low and High are where the camera clips.
	Low, High float32

	levels []level
}

// The conditions of a frame are its shift in pixels, the slopes of the light from edge to edge, and each channel's gain less 1.
const (
	shiftX = iota
	shiftY
	slopeX
	slopeY
	gains
)

// Conditions is how many numbers say how a frame was lit and shifted. All are zero for the usual frame.
func (s *Stage) Conditions() int { return gains + s.Still.Channels }

// Steady finds a frame's conditions, and turns it into the frame that the usual ones would have given.
func (s *Stage) Steady(frame Image, conditions []float64) {
	s.measure(frame, conditions)
	s.undo(frame, conditions)
}

// darkest is the share of the usual light below which a frame shows mostly noise.
const darkest = 0.1

func (s *Stage) undo(frame Image, conditions []float64) {
	if s.Shakes {
		frame.Clone().Crop(frame, conditions[shiftX], conditions[shiftY])
	}
	eachLight(frame, conditions, func(row []float32, first int, light []float32) {
		usual := s.Still.Pix[first:]
		for i, v := range row {
			switch {
			case light[i] < darkest:
				row[i] = nan
			case v >= s.High:
				// A clipped value is a bound, which the still picture may well meet.
				row[i] = max(v/light[i], usual[i])
			default:
				row[i] = v / light[i]
			}
		}
	})
}

// Film does to a steady frame what its conditions did.
func (s *Stage) Film(frame Image, conditions []float64) {
	eachLight(frame, conditions, func(row []float32, _ int, light []float32) {
		for i := range row {
			row[i] *= light[i]
		}
	})
	if s.Shakes {
		frame.Clone().Window(frame, -conditions[shiftX], -conditions[shiftY])
	}
}

// eachLight visits each row with the light on each of its values.
func eachLight(frame Image, conditions []float64, visit func(row []float32, first int, light []float32)) {
	light := make([]float32, frame.Width*frame.Channels)
	for i := range light {
		light[i] = float32(1 + conditions[gains+i%frame.Channels] + conditions[slopeX]*across(i/frame.Channels, frame.Width) + conditions[slopeY]*across(0, frame.Height))
	}
	step := float32(conditions[slopeY] / float64(frame.Height))
	for y := range frame.Height {
		visit(frame.Row(y), frame.Index(0, y), light)
		for i := range light {
			light[i] += step
		}
	}
}

// across runs from −½ to ½ over a side.
func across(pixel, side int) float64 { return (float64(pixel)+0.5)/float64(side) - 0.5 }

// level is the still picture at one size, as some of its values.
type level struct {
	camera.Picture
	marks []mark
}

// mark is a value of the still picture, with its slopes and its Scatter.
type mark struct {
	x, y, channel          int
	value, dx, dy, scatter float64
}

// prepare picks the marks. A shift is found on small pictures first, where it is less than a pixel.
func (s *Stage) prepare() {
	const smallest = 16
	// A thousand values give the light to a thirtieth of their noise. A shift rests on the few of them that lie on edges.
	enough := 1024
	if s.Shakes {
		enough = 4096
	}
	s.levels = nil
	for still, scatter := s.Still, s.Scatter; ; still, scatter = still.halved(), scatter.halved() {
		l, pixels := level{Picture: still.Picture}, still.Width*still.Height
		picked := Scattered(pixels, min(enough/still.Channels, max(pixels/2, 256)))
		enough = 1024
		for _, p := range picked {
			for c := range still.Channels {
				i := p*still.Channels + c
				m := mark{x: p % still.Width, y: p / still.Width, channel: c, value: float64(still.Pix[i]), scatter: float64(scatter.Pix[i])}
				m.dx, m.dy = still.Slope(i)
				if !s.clipped(float32(m.value)) && !math.IsNaN(m.value+m.dx+m.dy) {
					l.marks = append(l.marks, m)
				}
			}
		}
		// Before a wall that is clipped, the few values that are not are the moving thing's.
		if len(l.marks) < len(picked)*still.Channels/4 {
			l.marks = nil
		}
		if s.levels = append(s.levels, l); !s.Shakes || min(still.Width, still.Height) < 2*smallest {
			return
		}
	}
}

func (s *Stage) clipped(v float32) bool { return v <= s.Low || v >= s.High }

// Scattered picks up to count of the numbers below total, one from each equal stretch, in no step with any period.
func Scattered(total, count int) []int {
	picked := camera.Spread(total, count)
	for i, first := range picked {
		_, share := math.Modf(float64(i) * math.Phi)
		picked[i] += int(share * float64((i+1)*total/len(picked)-first))
	}
	return picked
}

// measure fits a frame's conditions.
func (s *Stage) measure(frame Image, conditions []float64) {
	clear(conditions)
	frames := []Image{frame}
	for len(frames) < len(s.levels) {
		frames = append(frames, frames[len(frames)-1].halved())
	}
	for i := len(frames) - 1; i >= 0; i-- {
		conditions[shiftX], conditions[shiftY] = 2*conditions[shiftX], 2*conditions[shiftY]
		s.levels[i].fit(s, frames[i], conditions)
	}
}

// residual is NaN where the frame has no value for a mark.
func (l *level) residual(s *Stage, m *mark, frame Image, conditions []float64) (residual, light float64) {
	x, y := float64(m.x)+conditions[shiftX], float64(m.y)+conditions[shiftY]
	v := frame.between(x, y, m.channel)
	if s.clipped(v) || x < -0.5 || y < -0.5 || x > float64(l.Width)-0.5 || y > float64(l.Height)-0.5 {
		v = nan
	}
	light = 1 + conditions[gains+m.channel] + conditions[slopeX]*across(m.x, l.Width) + conditions[slopeY]*across(m.y, l.Height)
	return float64(v) - light*m.value, light
}

// fit improves the conditions by Gauss-Newton steps.
func (l *level) fit(s *Stage, frame Image, conditions []float64) {
	// The priors only hold what the picture cannot show, such as the gain of a black wall.
	deviations := [MostUnknowns]float64{4, 4, 0.2, 0.2, 0.5, 0.5, 0.5}
	const steps = 12
	residuals, lights, sizes := make([]float64, len(l.marks)), make([]float64, len(l.marks)), make([]float64, 0, len(l.marks))
	for range steps {
		sizes = sizes[:0]
		for i := range l.marks {
			if residuals[i], lights[i] = l.residual(s, &l.marks[i], frame, conditions); !math.IsNaN(residuals[i]) {
				sizes = append(sizes, math.Abs(residuals[i])/l.marks[i].scatter)
			}
		}
		if len(sizes) == 0 {
			return
		}
		// More than half of the picture may be moving.
		scale, normal := max(Quantile(sizes, nearShare)/nearReach, 0.5), Normal{Size: len(conditions)}
		for i := range l.marks {
			if m, r := &l.marks[i], residuals[i]; !math.IsNaN(r) {
				slopes := [MostUnknowns]float64{slopeX: m.value * across(m.x, l.Width), slopeY: m.value * across(m.y, l.Height)}
				if slopes[gains+m.channel] = m.value; s.Shakes {
					slopes[shiftX], slopes[shiftY] = -lights[i]*m.dx, -lights[i]*m.dy
				}
				// Squared, the weight lets go altogether of what moves, which may be the brightest part of the picture.
				precision := 1 / (scale * scale * m.scatter * m.scatter)
				weight := Weight(r * r * precision)
				normal.Add(slopes[:normal.Size], r, weight*weight*precision)
			}
		}
		for i, v := range conditions {
			normal.Prior(i, -v, deviations[i])
		}
		step, settled := normal.Solve(), true
		for i := range conditions {
			conditions[i] += step[i]
			var unit [MostUnknowns]float64
			unit[i] = 1
			settled = settled && step[i]*step[i] < normal.Variance(unit)
		}
		if settled {
			return
		}
	}
}
