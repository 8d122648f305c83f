// Package formula evaluates the arithmetic that users write in job specs.
//
// expr-lang/expr only parses the text. Its tree is translated into one that
// holds numbers, the given variables, arithmetic, conditions and a fixed table
// of functions, so a formula can reach nothing else and always ends.
package formula

import "slices"

// The limits on one formula.
const (
	MaxLength = 2000 // characters
	MaxTerms  = 500  // numbers, names and operations
	MaxDepth  = 100  // operations inside one another
)

// Formula is a parsed expression. Goroutines may share it.
type Formula struct {
	root      *term
	variables []string
	terms     int
}

// Eval returns the formula's value, given one value for each variable passed to Parse.
func (f *Formula) Eval(values []float64) float64 {
	return f.root.eval(&scope{values: values, varied: -1}).value
}

// Tangent is Eval with values[variable] taken to be at. It also returns the
// derivative in that variable.
func (f *Formula) Tangent(values []float64, variable int, at float64) (value, slope float64) {
	result := f.root.eval(&scope{values, variable, at})
	return result.value, result.slope
}

// Terms counts the formula's numbers, names and operations, which is its cost.
func (f *Formula) Terms() int { return f.terms }

// Uses reports whether the formula mentions the variable.
func (f *Formula) Uses(name string) bool {
	return f.root.degree(slices.Index(f.variables, name)) > 0
}

// Affine reports whether the formula, as written, is a + b·name with a and b free of name.
func (f *Formula) Affine(name string) bool {
	return f.root.degree(slices.Index(f.variables, name)) <= 1
}

// Yields reports whether the variable is the whole formula or a whole branch of
// it, as copper is in "x < 1 ? copper : 2*steel".
func (f *Formula) Yields(name string) bool {
	return f.root.yields(slices.Index(f.variables, name))
}
