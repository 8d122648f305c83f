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
	unary   unary
	binary  func(a, b dual) dual
	a, b, c *term
}

// scope gives the variables their values. The varied one is at, with slope 1.
type scope struct {
	values []float64
	varied int
	at     float64
}

func (t *term) eval(s *scope) dual {
	switch t.kind {
	case constant:
		return dual{t.value, 0}
	case variable:
		if t.index == s.varied {
			return dual{s.at, 1}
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

// degree is 0 for a term free of the variable, 1 for one affine in it, and otherwise more.
func (t *term) degree(index int) int {
	if t == nil || t.kind == constant || t.kind == variable && t.index != index {
		return 0
	}
	a, b := t.a.degree(index), t.b.degree(index)
	switch t.kind {
	case variable:
		return 1
	case sum, difference:
		return max(a, b)
	case product:
		return min(a+b, 2)
	case quotient:
		return min(a+2*b, 2)
	case choice:
		return min(2*a+max(b, t.c.degree(index)), 2)
	}
	return min(2*(a+b), 2)
}

func (t *term) yields(index int) bool {
	if t.kind == choice {
		return t.b.yields(index) || t.c.yields(index)
	}
	return t.kind == variable && t.index == index
}
