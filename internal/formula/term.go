package formula

import "math"

// dual is a value with its derivative.
type dual struct{ value, slope float64 }

type kind uint8

const (
	constant kind = iota
	variable
	sum
	difference
	product
	quotient
	choice // a ? b : c
	unaryCall
	binaryCall
)

// term is one node of a formula's tree.
type term struct {
	kind    kind
	value   float64 // of a constant
	index   int     // of a variable
	name    string  // of a function or an operator
	unary   unary
	binary  func(a, b dual) dual
	a, b, c *term
}

// scope gives the variables their values. Those from first on are in varied, each with its slope.
type scope struct {
	values []float64
	first  int
	varied []complex128
}

func (t *term) eval(s *scope) dual {
	switch t.kind {
	case constant:
		return dual{t.value, 0}
	case variable:
		if k := t.index - s.first; k >= 0 && k < len(s.varied) {
			return dual{real(s.varied[k]), imag(s.varied[k])}
		}
		return dual{s.values[t.index], 0}
	}
	a := t.a.eval(s)
	switch t.kind {
	case unaryCall:
		return t.unary.apply(a)
	case choice:
		if math.IsNaN(a.value) {
			return a
		} else if a.value != 0 {
			return t.b.eval(s)
		}
		return t.c.eval(s)
	}
	b := t.b.eval(s)
	switch t.kind {
	case sum:
		return dual{a.value + b.value, a.slope + b.slope}
	case difference:
		return dual{a.value - b.value, a.slope - b.slope}
	case product:
		return dual{a.value * b.value, a.slope*b.value + a.value*b.slope}
	case quotient:
		ratio := a.value / b.value
		return dual{ratio, (a.slope - ratio*b.slope) / b.value}
	}
	return t.binary(a, b)
}
