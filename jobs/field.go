package jobs

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// field is what forecast, simulate and assimilate all produce.
type field struct {
	domain *statfem.Domain
	times  []float64
	// observed is how many leading rows had observations.
	observed int
	// clips has a band at the domain's vertices for each clip.
	clips []statfem.Band
	// others has the same for each field after the first.
	others [][]statfem.Band
}

// add takes one clip's band of each field.
func (f *field) add(bands ...statfem.Band) {
	if f.clips = append(f.clips, bands[0]); f.others == nil {
		f.others = make([][]statfem.Band, len(bands)-1)
	}
	for i, band := range bands[1:] {
		f.others[i] = append(f.others[i], band)
	}
}

// named yields each field's name, which is empty for a lone u, with its clips.
func (f field) named(yield func(name string, clips []statfem.Band) bool) {
	names := f.domain.Problem.Equation.Fields
	if len(names) == 0 {
		names = []string{""}
	}
	for i, clips := range append([][]statfem.Band{f.clips}, f.others...) {
		if !yield(names[i], clips) {
			return
		}
	}
}

// FieldSummary is part of every result that comes with a field.npz.
type FieldSummary struct {
	// Variables names the columns of the field, for an equation with no mesh.
	Variables []string `json:"variables,omitempty"`
	// Fields names those that field.npz has as mean_NAME and sd_NAME, where there are several.
	Fields []string `json:"fields,omitempty"`
	// Elements is the number along each side of the mesh that was used, unless that was uploaded.
	Elements int `json:"elements,omitempty" example:"32"`
	// Rank is the number of states that the covariance covered.
	Rank int `json:"rank" example:"26"`
	// VarianceKept is the share of the forcing's variance that lies in those states.
	VarianceKept float64 `json:"variance_kept" example:"1"`
}

func summarizeField(system *statfem.System) FieldSummary {
	d := system.Domain
	summary := FieldSummary{Variables: d.Problem.Equation.Variables, Fields: d.Problem.Equation.Fields, Rank: system.Rank(), VarianceKept: system.VarianceKept()}
	if d.Mesh != nil {
		summary.Elements = d.Physics.Mesh.Elements
	}
	return summary
}

// fieldBytes is the size of one clip's field, in memory and in field.npz.
func fieldBytes(d *statfem.Domain, rows int) float64 {
	return 16 * float64(rows) * float64(d.Outputs()*(1+len(d.Problem.Equation.Fields)))
}

// save writes field.npz.
func (f field) save(ctx context.Context, a *attempt) error {
	for _, clip := range slices.Concat(f.clips, slices.Concat(f.others...)) {
		if !dense.Finite(clip.Mean.Data) || !dense.Finite(clip.SD.Data) {
			return errors.New("the computation broke down: the field is not finite")
		}
	}
	return a.artifact(ctx, "field.npz", func(out io.Writer) error {
		w := npz.NewWriter(out)
		err := errors.Join(npz.Add(w, "t", f.times, len(f.times)), npz.Add(w, "observed", []int{f.observed}), f.writeMesh(w), f.writeBands(ctx, w, "", f.clips))
		for name, clips := range f.named {
			if name != "" && err == nil {
				err = f.writeBands(ctx, w, "_"+name, clips)
			}
		}
		return errors.Join(err, w.Close())
	})
}

func (f field) writeBands(ctx context.Context, w *npz.Writer, suffix string, clips []statfem.Band) error {
	f.clips = clips
	return errors.Join(
		f.writeClips(ctx, w, "mean"+suffix, func(clip statfem.Band) dense.Matrix { return clip.Mean }),
		f.writeClips(ctx, w, "sd"+suffix, func(clip statfem.Band) dense.Matrix { return clip.SD }),
	)
}

func (f field) writeMesh(w *npz.Writer) error {
	mesh := f.domain.Mesh
	if mesh == nil || mesh.Dim == 1 {
		return npz.Add(w, "x", f.line(), f.domain.Outputs())
	}
	points, corners := make([]float64, 0, 2*len(mesh.Vertices)), make([]int, 0, 3*len(mesh.Triangles))
	for _, p := range mesh.Vertices {
		points = append(points, p[:]...)
	}
	for _, triangle := range mesh.Triangles {
		corners = append(corners, triangle[:]...)
	}
	return errors.Join(npz.Add(w, "x", points, len(mesh.Vertices), 2), npz.Add(w, "triangles", corners, len(mesh.Triangles), 3))
}

// line is the position of each column on an interval, or its number where there is no mesh.
func (f field) line() []float64 {
	xs := make([]float64, f.domain.Outputs())
	for i := range xs {
		xs[i] = float64(i)
		if f.domain.Mesh != nil {
			xs[i] = f.domain.Mesh.Vertices[i][0]
		}
	}
	return xs
}

func (f field) writeClips(ctx context.Context, w *npz.Writer, name string, part func(statfem.Band) dense.Matrix) error {
	stream, err := npz.Begin[float64](w, name, len(f.clips), len(f.times), f.domain.Outputs())
	if err != nil {
		return err
	}
	const piece = 1 << 20 // values between looks at ctx
	for _, clip := range f.clips {
		for values := part(clip).Data; len(values) > 0; values = values[min(piece, len(values)):] {
			if err := errors.Join(ctx.Err(), stream.Write(values[:min(piece, len(values))])); err != nil {
				return err
			}
		}
	}
	return stream.Close()
}
