package statfem

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestACubicProbeReadsBetweenVerticesToFourthOrder(t *testing.T) {
	wave := func(p fem.Point) float64 { return math.Cos(2*math.Pi*p[0]/3 + 1) }
	miss := func(elements int) (worst float64) {
		d, err := NewDomain(Physics{
			PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: 1}},
			Mesh: &MeshSpec{Interval: []float64{0, 3}, Elements: elements, Periodic: true},
		}, nil)
		if err != nil {
			t.Fatal(err)
		}
		probes, unknowns := make([]Probe, elements), make([]float64, elements)
		for i := range probes {
			probes[i], unknowns[i] = Probe{At: fem.Point{3 * (float64(i) + 0.5) / float64(elements)}, Cubic: true}, wave(d.Mesh.Vertices[i])
		}
		read, err := d.Reader(probes)
		if err != nil {
			t.Fatal(err)
		}
		for i, value := range read(unknowns) {
			worst = max(worst, math.Abs(value-wave(probes[i].At)))
		}
		return worst
	}
	if order := math.Log2(miss(32) / miss(64)); math.Abs(order-4) > 0.2 {
		t.Errorf("the order is %.2f", order)
	}
}
