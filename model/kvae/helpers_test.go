package kvae

import (
	"testing"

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

func rod() statfem.Physics {
	zero := pdes.Boundary{Value: new(0.0)}
	return statfem.Physics{
		PDE: "heat", Params: numbers(map[string]float64{"diffusivity": 0.05}),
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

func atMost(t testing.TB, what string, got, limit float64) {
	t.Helper()
	if t.Logf("%s: %.3g", what, got); !(got <= limit) {
		t.Errorf("%s is %.3g, over %g", what, got, limit)
	}
}
