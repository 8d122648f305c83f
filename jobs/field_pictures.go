package jobs

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// What one frame of a video costs, roughly, for a plan.
const (
	movieFrameBytes   = 20e3
	movieFrameSeconds = 2e-3
)

// mostPanels is as many as fit side by side. Further fields are in field.npz.
const mostPanels = 4

// label is a caption with the unit of a name, if that is known. The one field has no name, and the unit of u.
func (f field) label(caption, name string) string {
	return f.domain.Physics.Units.Label(caption, cmp.Or(name, "u"))
}

// movie is a video of the field's times.
func (f field) movie(panels ...render.Panel) render.Movie {
	units := f.domain.Physics.Units
	return render.Movie{Times: f.times, Observed: f.observed, Panels: panels, TimeUnit: units["t"], LengthUnit: units["x"]}
}

// panels shows one clip in a video. Each sample is a sampled future, with a row for each of the last times.
func (f field) panels(clip int, samples ...dense.Matrix) (panels []render.Panel) {
	for name, clips := range f.named {
		panels, samples = append(panels, f.fieldPanels(name, clips[clip], samples)...), nil
	}
	return panels[:min(len(panels), max(mostPanels, len(f.domain.Problem.Equation.Variables)))]
}

func (f field) fieldPanels(name string, band statfem.Band, samples []dense.Matrix) []render.Panel {
	mesh, label := f.domain.Mesh, f.label(cmp.Or(name, "field"), name)
	title := label + " and 90% band"
	if band.SD.Norm() == 0 {
		title, band.SD = label, dense.Matrix{}
	}
	if mesh == nil {
		var panels []render.Panel
		for i, name := range f.domain.Problem.Equation.Variables {
			trace := render.Trace{Title: f.label(name, name), Mean: columnOf(band.Mean, i), SD: columnOf(band.SD, i)}
			for _, sample := range samples {
				trace.Samples = append(trace.Samples, columnOf(sample, i))
			}
			panels = append(panels, trace)
		}
		return panels
	}
	if mesh.Dim == 1 {
		curve := render.Curve{Title: title, X: f.line(), Mean: band.Mean.Data, SD: band.SD.Data}
		for _, sample := range samples {
			curve.Samples = append(curve.Samples, sample.Data)
		}
		return []render.Panel{curve}
	}
	panels := []render.Panel{surface(f.domain, label, band.Mean.Data)}
	if band.SD.Rows > 0 {
		panels = append(panels, surface(f.domain, f.label(strings.TrimSpace(name+" sd"), name), band.SD.Data))
	}
	return panels
}

// surface shows values at the vertices of a plane.
func surface(d *statfem.Domain, title string, values []float64) render.Surface {
	points := make([][2]float64, len(d.Mesh.Vertices))
	for i, p := range d.Mesh.Vertices {
		points[i] = p
	}
	return render.Surface{Title: title, Unit: d.Physics.Units["x"], Points: points, Triangles: d.Mesh.Triangles, Values: values}
}

func columnOf(m dense.Matrix, j int) []float64 {
	if m.Rows == 0 {
		return nil
	}
	return m.Slice(0, m.Rows, j, j+1).Clone().Data
}

// plot writes field.png for one clip: the field over space and time on an interval,
// each variable against time where there is no mesh, and the last row in two dimensions.
func (f field) plot(ctx context.Context, a *attempt, clip int) error {
	var marks []float64
	if f.observed > 0 && f.observed < len(f.times) {
		marks = f.times[f.observed-1 : f.observed]
	}
	return a.artifact(ctx, "field.png", func(w io.Writer) error {
		switch band, mesh := f.clips[clip], f.domain.Mesh; {
		case mesh == nil:
			return render.Charts(w, f.charts(band, marks)...)
		case mesh.Dim == 1:
			var maps []render.Map
			for name, clips := range f.named {
				mean := render.Map{Title: f.label(cmp.Or(name, "field"), name), XLabel: f.label("x", "x"), TimeLabel: f.label("time", "t"), Times: f.times, X: f.line(), Values: clips[clip].Mean.Data, Marks: marks}
				sd := mean
				sd.Title, sd.Values = strings.TrimSpace(name+" sd"), clips[clip].SD.Data
				maps = append(maps, mean, sd)
			}
			return render.SpaceTime(w, maps[:min(len(maps), mostPanels)]...)
		}
		return f.movie(f.panels(clip)...).Still(w, len(f.times)-1)
	})
}

func (f field) charts(band statfem.Band, marks []float64) (charts []render.Chart) {
	for i, name := range f.domain.Problem.Equation.Variables {
		series := render.Series{X: f.times, Y: columnOf(band.Mean, i), SD: columnOf(band.SD, i)}
		charts = append(charts, render.Chart{XLabel: f.label("t", "t"), YLabel: f.label(name, name), Marks: marks, Series: []render.Series{series}})
	}
	return charts
}

// movie writes stem.gif, from which stem.mp4 is made on demand.
func (a *attempt) movie(ctx context.Context, stem string, movie render.Movie) error {
	return a.artifact(ctx, stem+".gif", func(gif io.Writer) error { return movie.GIF(ctx, gif) })
}

// thinned is one clip at no more rows than a person would watch, evenly spread. It returns those rows too.
func (f field) thinned(clip int) (thin field, rows []int) {
	count := min(len(f.times), mostMovieRows)
	thin.domain = f.domain
	for i := range count {
		row := i * (len(f.times) - 1) / max(count-1, 1)
		if rows, thin.times = append(rows, row), append(thin.times, f.times[row]); row < f.observed {
			thin.observed++
		}
	}
	var bands []statfem.Band
	for _, clips := range f.named {
		bands = append(bands, statfem.Band{Mean: pickRows(clips[clip].Mean, rows, 0), SD: pickRows(clips[clip].SD, rows, 0)})
	}
	thin.add(bands...)
	return thin, rows
}

// pickRows copies some rows of a matrix, whose own count from first.
func pickRows(m dense.Matrix, rows []int, first int) dense.Matrix {
	picked := dense.New(len(rows), m.Cols)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row-first))
	}
	return picked
}
