package fem_test

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
)

// The lowest wavenumbers of a string of length π with both ends held are 1, 2 and 3.
func ExampleSpace_Modes() {
	mesh, _ := fem.Interval(0, math.Pi, 16, false)
	space := fem.NewSpace(mesh, fem.Hermite)
	modes, _ := space.Modes(context.Background(), []int{space.Unknown(0), space.Unknown(16)}, 1, 3)
	fmt.Printf("k² = %.4f\n", modes.Wavenumber2)
	// Output: k² = [1.0000 4.0000 9.0000]
}

// A form is an integrand that knows no mesh.
func ExampleSpace_Matrix() {
	mesh, _ := fem.Interval(0, 1, 1, false)
	advection := fem.NewSpace(mesh, fem.Linear).Matrix(func(u, v fem.Shape) float64 { return u.Grad.X * v.Value })
	fmt.Printf("%.1f\n", advection.Dense())
	// Output: [-0.5 0.5 -0.5 0.5]
}
