package statfem_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// A rod with both ends at zero cools from a sine, which decays as exp(−diffusivity π² t).
func ExampleDomain_Simulate() {
	held := pdes.Boundary{Value: new(0.0)}
	rod, err := statfem.NewDomain(statfem.Physics{
		PDE:      "heat",
		Params:   map[string]pdes.Value{"diffusivity": {Number: 0.1}},
		Mesh:     &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 64},
		Boundary: map[string]pdes.Boundary{"left": held, "right": held},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	start := rod.Problem.Space.Project(func(p fem.Point) float64 { return math.Sin(math.Pi * p[0]) })
	field, _, err := rod.Simulate(context.Background(), start, nil, []float64{0, 1}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f, exactly %.3f\n", field.Mean.At(1, 32), math.Exp(-0.1*math.Pi*math.Pi))
	// Output: 0.373, exactly 0.373
}
