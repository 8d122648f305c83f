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
	return f.root.eval(&scope{values: values}).value
}

// Tangent is Eval with values[variable] taken to be at. It also returns the
// derivative in that variable.
func (f *Formula) Tangent(values []float64, variable int, at float64) (value, slope float64) {
	result := f.Along(values, variable, []complex128{complex(at, 1)})
	return real(result), imag(result)
}

// Along is Eval with the variables from first on taken to be the real parts of at. The imaginary part
// of the result is the derivative in the direction of their imaginary parts.
func (f *Formula) Along(values []float64, first int, at []complex128) complex128 {
	result := f.root.eval(&scope{values, first, at})
	return complex(result.value, result.slope)
}

// Terms counts the formula's numbers, names and operations, which is its cost.
func (f *Formula) Terms() int { return f.terms }

// Constant is the formula that is a number.
func Constant(value float64) *Formula { return &Formula{root: &term{value: value}} }

// Variable is the formula that is one of the variables.
func Variable(variables []string, index int) *Formula {
	return &Formula{root: &term{kind: variable, index: index}, variables: slices.Clone(variables)}
}
