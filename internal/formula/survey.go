package formula

import "math"

// Span is all the numbers from Low to High.
type Span struct{ Low, High float64 }

// Roughness is what may happen to a formula while its variables cross their spans. A
// formula with neither kind has no feature that a few samples would miss.
type Roughness struct {
	// Switches means that it may jump or turn a corner.
	Switches bool
	// Swings means that it may rise and fall smoothly, as a narrow bell or a fast sine does.
	Swings bool
}

// Survey judges a formula by interval arithmetic, so it overlooks nothing however brief. Its false alarms
// vanish as the spans shrink.
func (f *Formula) Survey(spans []Span) (r Roughness) {
	f.root.span(spans, &r)
	return r
}

func between(values ...float64) Span {
	s := Span{values[0], values[0]}
	for _, v := range values[1:] {
		s = Span{min(s.Low, v), max(s.High, v)}
	}
	return s
}

func (s Span) width() float64    { return s.High - s.Low }
func (s Span) crossesZero() bool { return s.Low < 0 && 0 < s.High }
func (s Span) join(o Span) Span  { return Span{min(s.Low, o.Low), max(s.High, o.High)} }
func (s Span) size() Span {
	if s.crossesZero() {
		return Span{0, max(-s.Low, s.High)}
	}
	return between(math.Abs(s.Low), math.Abs(s.High))
}

// corners is the span of a function that is monotonic in each of two arguments.
func corners(a, b Span, f func(a, b float64) float64) Span {
	return between(f(a.Low, b.Low), f(a.Low, b.High), f(a.High, b.Low), f(a.High, b.High))
}

func (t *term) span(spans []Span, r *Roughness) Span {
	switch t.kind {
	case constant:
		return Span{t.value, t.value}
	case variable:
		return spans[t.index]
	}
	a := t.a.span(spans, r)
	switch t.kind {
	case unaryCall:
		return t.unarySpan(a, r)
	case choice:
		yes, no := t.b.span(spans, r), t.c.span(spans, r)
		if a == (Span{}) {
			return no
		} else if a.Low > 0 || a.High < 0 {
			return yes
		}
		return yes.join(no)
	}
	b := t.b.span(spans, r)
	switch t.kind {
	case sum:
		return Span{a.Low + b.Low, a.High + b.High}
	case difference:
		return Span{a.Low - b.High, a.High - b.Low}
	case product:
		return corners(a, b, func(a, b float64) float64 { return a * b })
	case quotient:
		r.Swings = r.Swings || b.size().High > 4*b.size().Low
		if b.crossesZero() {
			return Span{math.Inf(-1), math.Inf(1)}
		}
		return corners(a, b, func(a, b float64) float64 { return a / b })
	}
	return t.binarySpan(a, b, r)
}

// faded is how far the argument of a decaying function goes before it has settled, to one part in 10¹⁰.
const faded = 23

func (t *term) unarySpan(a Span, r *Roughness) Span {
	ends := func(a Span) Span { return between(t.unary.value(a.Low), t.unary.value(a.High)) }
	switch t.name {
	case "abs":
		r.Switches = r.Switches || a.crossesZero()
		return a.size()
	case "ceil", "floor", "sign":
		r.Switches = r.Switches || ends(a).width() > 0
	case "sin", "cos", "tan":
		r.Swings = r.Swings || a.width() > 1
		turn := 0.5 // the first peak, over π
		if t.name == "cos" {
			turn = 0
		}
		if math.Floor(a.Low/math.Pi-turn) != math.Floor(a.High/math.Pi-turn) {
			peak := t.unary.value((math.Floor(a.High/math.Pi-turn) + turn) * math.Pi)
			if a.width() > math.Pi || t.name == "tan" {
				return Span{-math.Abs(peak), math.Abs(peak)}
			}
			return ends(a).join(Span{peak, peak})
		}
	case "exp":
		r.Swings = r.Swings || a.width() > 2 && a.High > -faded
	case "erf", "erfc", "tanh":
		r.Swings = r.Swings || a.width() > 2 && a.size().Low < faded/2
	case "cosh", "sech":
		r.Swings = r.Swings || a.width() > 2 && a.size().Low < faded
		return ends(a.size())
	}
	return ends(a)
}

func (t *term) binarySpan(a, b Span, r *Roughness) Span {
	call := func(a, b float64) float64 { return t.binary(dual{value: a}, dual{value: b}).value }
	overlap := a.Low < b.High && b.Low < a.High
	switch t.name {
	case "^", "**", "pow":
		if a.crossesZero() {
			return corners(a, b, call).join(corners(Span{}, b, call))
		}
	case "hypot":
		return corners(a.size(), b.size(), call)
	case "%", "mod":
		if corners(a, b, func(a, b float64) float64 { return math.Floor(a / b) }).width() > 0 {
			r.Switches = true
			return b.join(Span{})
		}
	case "min", "max":
		r.Switches = r.Switches || overlap
	case "atan2":
		r.Switches = r.Switches || a.crossesZero() && b.Low < 0
	case "<", "<=", ">", ">=":
		r.Switches = r.Switches || corners(a, b, call).width() > 0
	case "==", "!=":
		if overlap {
			return Span{0, 1}
		}
	}
	return corners(a, b, call)
}
