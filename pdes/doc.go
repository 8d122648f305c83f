// Package pdes is the registry of equations, and turns one of them, with a mesh,
// parameters and boundary conditions, into matrices.
//
// Each equation is one file that calls [Register], and a program in another
// module can do the same. [Custom] builds one from formulas instead.
// [NewProblem] checks a user's choices, and [Problem.Assemble] gives the [Operators].
package pdes
