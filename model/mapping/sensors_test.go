package mapping

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// logged reads a field at some places, with noise.
func logged(seed uint64, places []float64, rows int, gap, noise float64, field func(sensor int, t float64) float64) sensor.Model {
	random, times, values := rand.New(rand.NewPCG(seed, 9)), make([]float64, rows), dense.New(rows, len(places))
	var m sensor.Model
	for i, x := range places {
		m.Sensors = append(m.Sensors, sensor.Sensor{Name: fmt.Sprint("s", i), Probe: statfem.Probe{At: fem.Point{x}}})
		for row := range times {
			times[row] = float64(row) * gap
			values.Set(row, i, field(i, times[row])+noise*random.NormFloat64())
		}
	}
	m.Clips = []sensor.Clip{sensor.NewClip(times, values, dense.Matrix{})}
	return m
}

// heatWave is the exact swing, at a depth, of a soil whose surface swings as exp(iωt), and which changes diffusivity at a depth of 0.4.
func heatWave(upper, lower, omega, depth float64) complex128 {
	k1, k2 := cmplx.Sqrt(complex(0, omega/upper)), cmplx.Sqrt(complex(0, omega/lower))
	ratio := complex(math.Sqrt(lower/upper), 0)
	at := func(x float64) complex128 {
		if x > 0.4 {
			return cmplx.Exp(-k2 * complex(x-0.4, 0))
		}
		return cmplx.Cosh(k1*complex(0.4-x, 0)) + ratio*cmplx.Sinh(k1*complex(0.4-x, 0))
	}
	return at(depth) / at(0)
}

func fitSoil(t *testing.T, upper, lower float64, depths []float64, stated ...float64) (*Result, *Map) {
	m := logged(1, append(stated, depths[len(stated):]...), 100, 0.06, 0.02, func(i int, time float64) (u float64) {
		for _, omega := range []float64{2 * math.Pi, 1.7} {
			u += 4 * real(heatWave(upper, lower, omega, depths[i])*cmplx.Exp(complex(0, omega*time)))
		}
		return 15 + u
	})
	ends := map[string]pdes.Boundary{"left": {Sensor: "s0"}, "right": {Sensor: m.Sensors[len(depths)-1].Name}}
	d := domain(t, "heat", statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 20}, map[string]float64{"diffusivity": 1}, "diffusivity", ends)
	result := testbed.Must(FromSensors(t.Context(), d, m))(t)
	return result, result.Maps["diffusivity"]
}

var depths = []float64{0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1}

func TestLayersOfASoil(t *testing.T) {
	t.Parallel()
	result, m := fitSoil(t, 0.2, 0.5, depths)
	_, covered, _ := score(result.Domain.Mesh, m, func(x, _ float64) float64 {
		if x < 0.4 {
			return 0.2
		}
		return 0.5
	})
	if m.Uniform || !m.Determined || covered < 0.8 || math.Abs(m.Value[3]/0.2-1) > 0.1 || math.Abs(m.Value[13]/0.5-1) > 0.2 || m.Upper[3] > 1.5*m.Lower[3] {
		t.Errorf("the band covers %.2f, and the map is %.2f: %+v", covered, m.Value, m.Summary)
	}
}

func TestAUniformSoilIsFlat(t *testing.T) {
	t.Parallel()
	if _, m := fitSoil(t, 0.3, 0.3, depths); !m.Uniform || !m.Determined || m.Min < 0.29 || m.Max > 0.31 {
		t.Errorf("found %+v", m.Summary)
	}
}

func TestAMisplacedSensorIsNoLayer(t *testing.T) {
	t.Parallel()
	if _, m := fitSoil(t, 0.3, 0.3, depths, 0, 0.1, 0.215); !m.Uniform && m.Determined {
		t.Errorf("found %+v", m.Summary)
	}
}

// BenchmarkCrackedBeam has a beam that is pinned at both ends, so that its modes follow from second differences alone.
func BenchmarkCrackedBeam(b *testing.B) {
	const cells, damping = 300, 0.2
	stiffness := func(x, _ float64) float64 { return 0.1 * (1 - 0.4*math.Exp(-(x-0.3)*(x-0.3)/(2*0.07*0.07))) }
	bending := mat.NewSymDense(cells-1, nil)
	for i := range cells - 1 {
		curvature := func(j int) float64 { return cells * cells * (3*math.Abs(float64(i-j)) - 2) }
		for j := max(i-1, 0); j <= min(i+1, cells-2); j++ {
			for k := j; k <= min(i+1, cells-2); k++ {
				bending.SetSym(j, k, bending.At(j, k)+stiffness(float64(i+1)/cells, 0)*curvature(j)*curvature(k))
			}
		}
	}
	var eigen mat.EigenSym
	var shapes mat.Dense
	eigen.Factorize(bending, true)
	eigen.VectorsTo(&shapes)
	places, squares := []float64{0.12, 0.25, 0.38, 0.55, 0.7, 0.86}, eigen.Values(nil)
	m := logged(2, places, 150, 0.02, 0.003, func(i int, time float64) (u float64) {
		for k, size := range []float64{9, 5, 3.5, 1.7} {
			u += size * shapes.At(int(math.Round(places[i]*cells))-1, k) * math.Exp(-damping*time/2) * math.Cos(math.Sqrt(squares[k]-damping*damping/4)*time+float64(k))
		}
		return u
	})
	ends := map[string]pdes.Boundary{"left": {Support: pdes.Pinned}, "right": {Support: pdes.Pinned}}
	d := domain(b, "beam", statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 10}, map[string]float64{"stiffness": 0.12, "damping": 0.1}, "stiffness", ends, "damping")
	for b.Loop() {
		found := testbed.Must(FromSensors(b.Context(), d, m))(b).Maps["stiffness"]
		if len(found.Flaws) != 1 || math.Abs(found.Flaws[0].At[0]-0.3) > 0.051 {
			b.Errorf("found %+v", found.Summary)
		}
		miss, covered, _ := score(d.Mesh, found, stiffness)
		b.ReportMetric(100*miss, "%error")
		b.ReportMetric(covered, "covered")
	}
}
