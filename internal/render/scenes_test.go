package render

import "math"

func spaced(from, to float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = from + (to-from)*float64(i)/float64(max(1, count-1))
	}
	return values
}

func tabulate(times, x []float64, f func(t, x float64) float64) (values []float64) {
	for _, t := range times {
		for _, at := range x {
			values = append(values, f(t, at))
		}
	}
	return values
}

func pulse(t, x float64) float64 { return math.Exp(-math.Pow(math.Remainder(x-0.5-4*t, 3), 2) / 0.1) }

// sideView films the pulse from the side for its first rows.
func sideView(title string, times []float64, rows int) Frames {
	return Frames{Title: title, Width: 32, Height: 32, Channels: 1, At: func(row int) []uint8 {
		if row >= rows {
			return nil
		}
		pixels := make([]uint8, 32*32)
		for x := range 32 {
			for y := int(29 - 26*pulse(times[row], (float64(x)+0.5)*3/32)); y < 32; y++ {
				pixels[y*32+x] = 255
			}
		}
		return pixels
	}}
}

// forecastMovie is the usual forecast: the footage, its prediction, and the field with its band.
func forecastMovie(rows int) Movie {
	times, x, observed := spaced(0, 0.01*float64(rows-1), rows), spaced(0, 3, 65), rows*2/5
	curve := Curve{
		Title: "Field", X: x, Truth: tabulate(times, x, pulse),
		Mean: tabulate(times, x, func(t, x float64) float64 { return pulse(t*0.98, x) }),
		SD:   tabulate(times, x, func(t, _ float64) float64 { return 0.01 + 0.08*t }),
	}
	for k := range 3 {
		curve.Samples = append(curve.Samples, tabulate(times[observed:], x, func(t, x float64) float64 {
			return pulse(t, x) + 0.08*t*math.Sin(float64(k+3)*x+float64(k))
		}))
	}
	return Movie{Times: times, Observed: observed, Panels: []Panel{sideView("Video", times, observed), sideView("Prediction", times, rows), curve}}
}

// plate is the unit square in triangles, holding f(t, x, y).
func plate(title string, times []float64, side int, f func(t, x, y float64) float64) Surface {
	s := Surface{Title: title}
	for j, y := range spaced(0, 1, side+1) {
		for i, x := range spaced(0, 1, side+1) {
			if at := len(s.Points); i < side && j < side {
				s.Triangles = append(s.Triangles, [3]int{at, at + 1, at + side + 2}, [3]int{at, at + side + 2, at + side + 1})
			}
			s.Points = append(s.Points, [2]float64{x, y})
		}
	}
	for _, t := range times {
		for _, p := range s.Points {
			s.Values = append(s.Values, f(t, p[0], p[1]))
		}
	}
	return s
}
