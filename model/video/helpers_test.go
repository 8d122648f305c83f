package video

import (
	"bytes"
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func numbers(values map[string]float64) map[string]pdes.Value {
	params := map[string]pdes.Value{}
	for name, v := range values {
		params[name] = pdes.Value{Number: v}
	}
	return params
}

func ring(velocity float64, learn ...string) statfem.Physics {
	return statfem.Physics{
		PDE: "advection-diffusion", Params: numbers(map[string]float64{"velocity": velocity, "diffusivity": 0}), Learn: learn,
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 3}, Periodic: true},
	}
}

func rod(diffusivity float64, learn ...string) statfem.Physics {
	zero := pdes.Boundary{Value: new(0.0)}
	return statfem.Physics{
		PDE: "heat", Params: numbers(map[string]float64{"diffusivity": diffusivity}), Learn: learn,
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}}, Boundary: map[string]pdes.Boundary{"left": zero, "right": zero},
	}
}

func domainOf(t testing.TB, physics statfem.Physics) *statfem.Domain {
	t.Helper()
	d, err := statfem.NewDomain(physics, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func train(t testing.TB, spec kvae.Spec, data Data) (*Model, *Report) {
	t.Helper()
	m, r, err := Train(t.Context(), Spec{Spec: spec}, data, Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	return m, r
}

func forecast(t testing.TB, m *Model, data Data, q Query) *Forecast {
	t.Helper()
	f, err := m.Forecast(t.Context(), data, q)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// verdict holds a forecast against the exact solutions.
type verdict struct {
	// seen and ahead are relative errors, up to the last frame and after it.
	seen, ahead float64
	// coveredSeen and coveredAhead are the shares of true values inside the 90% band, where it has any width.
	coveredSeen, coveredAhead float64
}

func judge(f *Forecast, d *statfem.Domain, truth []scene.Field) verdict {
	points := [][2]float64{{}}
	if d.Mesh != nil {
		points = nil
		for _, p := range d.Mesh.Vertices {
			points = append(points, p)
		}
	}
	var missed, size, covered, count [2]float64
	for clip, band := range f.Field {
		for k, exact := range truth[clip].Sample(points, f.Times) {
			part := min(k/len(points)/max(f.Observed, 1), 1)
			miss := math.Abs(band.Mean.Data[k] - exact)
			missed[part], size[part] = missed[part]+miss*miss, size[part]+exact*exact
			if band.SD.Data[k] > 1e-9 {
				if count[part]++; miss < stats.Band90*band.SD.Data[k] {
					covered[part]++
				}
			}
		}
	}
	return verdict{math.Sqrt(missed[0] / size[0]), math.Sqrt(missed[1] / size[1]), covered[0] / count[0], covered[1] / count[1]}
}

func atMost(t testing.TB, what string, got, limit float64) {
	t.Helper()
	if t.Logf("%s: %.3g", what, got); !(got <= limit) {
		t.Errorf("%s is %.3g, over %g", what, got, limit)
	}
}

// finds checks an estimate, and that the truth is within three of its standard deviations. A right 90% interval misses once in ten.
func finds(t testing.TB, r *Report, name string, truth, tolerance float64) {
	t.Helper()
	e := r.Parameters[name]
	atMost(t, "the error in "+name, math.Abs(e.Estimate/truth-1), tolerance)
	if !e.Determined || !(math.Abs(e.Estimate-truth) < 3*(e.Upper-e.Lower)/(2*1.645)) {
		t.Errorf("%s is %g, and was given as %+v", name, truth, e)
	}
}

func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains a model to the end")
	}
}

func fileOf(t testing.TB, m *Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
