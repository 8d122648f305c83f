package jobs

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/mapping"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// saveMaps writes maps.npz and a picture of each map, if there are any. They are at the vertices of d's mesh.
func saveMaps(ctx context.Context, a *attempt, d *statfem.Domain, found map[string]*mapping.Map) error {
	if len(found) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(found))
	for _, m := range found {
		if !dense.Finite(slices.Concat(m.Value, m.Lower, m.Upper, m.Hidden)) {
			return errors.New("the computation broke down: a map is not finite")
		}
	}
	err := a.artifact(ctx, "maps.npz", func(out io.Writer) error {
		w := npz.NewWriter(out)
		err := field{domain: d}.writeMesh(w)
		for _, name := range names {
			m, count := found[name], d.Outputs()
			err = errors.Join(err, npz.Add(w, name, m.Value, count), npz.Add(w, name+"_lower", m.Lower, count), npz.Add(w, name+"_upper", m.Upper, count),
				npz.Add(w, name+"_differs", m.Differs, count), npz.Add(w, name+"_hidden", m.Hidden, count))
		}
		return errors.Join(err, w.Close())
	})
	for i, name := range names {
		file := "maps.png"
		if i > 0 && d.Dim() == 2 {
			file = "maps-" + name + ".png"
		} else if i > 0 {
			break
		}
		err = errors.Join(err, a.artifact(ctx, file, func(w io.Writer) error {
			if d.Dim() == 2 {
				return drawPlaneMap(w, d, name, found[name])
			}
			var charts []render.Chart
			for _, name := range names {
				charts = append(charts, lineMap(d, name, found[name]))
			}
			return render.Charts(w, charts...)
		}))
	}
	return err
}

func lineMap(d *statfem.Domain, name string, m *mapping.Map) render.Chart {
	x := field{domain: d}.line()
	differs, unseen := slices.Repeat([]float64{math.NaN()}, len(x)), slices.Repeat([]float64{math.NaN()}, len(x))
	var middle, sd []float64
	for i, value := range m.Value {
		middle, sd = append(middle, (m.Upper[i]+m.Lower[i])/2), append(sd, (m.Upper[i]-m.Lower[i])/(2*stats.Band90))
		if m.Differs[i] != 0 {
			differs[i] = value
		} else if m.IsUnseen(i) {
			unseen[i] = value
		}
	}
	chart := render.Chart{Title: name + ", with its 90% band", XLabel: d.Physics.Units.Label("x", "x"), YLabel: d.Physics.Units.Label(name, name), Series: []render.Series{
		{Label: name, X: x, Y: m.Value, Middle: middle, SD: sd},
		{Label: "typical", X: x, Y: slices.Repeat([]float64{m.Typical}, len(x)), Dashed: true},
	}}
	if !m.Uniform {
		chart.Series = append(chart.Series, render.Series{Label: "differs beyond doubt", X: x, Y: differs, Points: true})
	}
	if m.Unseen > 0 {
		chart.Series = append(chart.Series, render.Series{Label: "not seen", X: x, Y: unseen, Points: true})
	}
	return chart
}

func drawPlaneMap(w io.Writer, d *statfem.Domain, name string, m *mapping.Map) error {
	half := make([]float64, len(m.Value))
	for i := range half {
		half[i] = (m.Upper[i] - m.Lower[i]) / 2
	}
	label := func(caption string) string { return d.Physics.Units.Label(caption, name) }
	return render.Picture(w, surface(d, label(name), m.Value), surface(d, label("half the 90% band"), half), surface(d, "beyond doubt: 1 above, -1 below", m.Differs))
}
