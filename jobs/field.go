package jobs

import (
	"context"
	"errors"
	"io"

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
}

// FieldSummary is part of every result that comes with a field.npz.
type FieldSummary struct {
	// Variables names the columns of the field, for an equation with no mesh.
	Variables []string `json:"variables,omitempty"`
	// Rank is the number of states that the covariance covered.
	Rank int `json:"rank" example:"26"`
	// VarianceKept is the share of the forcing's variance that lies in those states.
	VarianceKept float64 `json:"variance_kept" example:"1"`
}

func summarizeField(system *statfem.System) FieldSummary {
	return FieldSummary{Variables: system.Domain.Problem.Equation.Variables, Rank: system.Rank(), VarianceKept: system.VarianceKept()}
}

// fieldBytes is the size of one clip's field, in memory and in field.npz.
func fieldBytes(d *statfem.Domain, rows int) float64 {
	return 16 * float64(rows) * float64(d.Outputs())
}

// save writes field.npz.
func (f field) save(ctx context.Context, a *attempt) error {
	for _, clip := range f.clips {
		if !dense.Finite(clip.Mean.Data) || !dense.Finite(clip.SD.Data) {
			return errors.New("the computation broke down: the field is not finite")
		}
	}
	return a.artifact(ctx, "field.npz", func(out io.Writer) error {
		w := npz.NewWriter(out)
		return errors.Join(
			npz.Add(w, "t", f.times, len(f.times)),
			npz.Add(w, "observed", []int{f.observed}),
			f.writeMesh(w),
			f.writeClips(ctx, w, "mean", func(clip statfem.Band) dense.Matrix { return clip.Mean }),
			f.writeClips(ctx, w, "sd", func(clip statfem.Band) dense.Matrix { return clip.SD }),
			w.Close(),
		)
	})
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
