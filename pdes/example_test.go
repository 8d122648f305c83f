package pdes_test

import (
	"fmt"
	"log"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// A rod of two materials, assembled with another value for one of them.
func ExampleNewProblem() {
	heat, _ := pdes.Lookup("heat")
	mesh, _ := fem.Interval(0, 1, 2, false)
	params := map[string]pdes.Value{"diffusivity": {Formula: "x < 0.5 ? copper : 1"}, "copper": {Number: 2}}
	problem, err := pdes.NewProblem(heat, mesh, params, map[string]pdes.Boundary{"right": {Flux: new(7.0)}})
	if err != nil {
		log.Fatal(err)
	}
	operators, _ := problem.Assemble(map[string]float64{"copper": 3})
	fmt.Printf("A = %.0f, b = %.0f\n", operators.A.Dense(), operators.B)
	// Output: A = [6 -6 0 -6 8 -2 0 -2 2], b = [0 0 7]
}
