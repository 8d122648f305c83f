// Package fem is the finite element method in one and two dimensions.
//
// A [Mesh] and an [Element] make a [Space] of fields. A weak form is an
// integrand that knows no mesh ([Bilinear], [Load], or the nonlinear [Term]),
// and a [Quadrature] sums it over the cells or over a boundary. A space also
// interpolates at any point, and gives the [Modes] in which smooth forcing is
// diagonal and obeys the boundary conditions.
package fem
