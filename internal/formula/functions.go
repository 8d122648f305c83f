package formula

import (
	"cmp"
	"math"
)

// unary is a function of one number, and its derivative at x given its value y there.
type unary struct {
	value func(x float64) float64
	slope func(x, y float64) float64
}

func (f unary) apply(a dual) dual {
	y := f.value(a.value)
	if a.slope == 0 {
		return dual{y, 0}
	}
	return dual{y, a.slope * f.slope(a.value, y)}
}

var unaries = map[string]unary{
	"abs":   {math.Abs, func(x, _ float64) float64 { return sign(x) }},
	"acos":  {math.Acos, func(x, _ float64) float64 { return -1 / math.Sqrt(1-x*x) }},
	"asin":  {math.Asin, func(x, _ float64) float64 { return 1 / math.Sqrt(1-x*x) }},
	"atan":  {math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) }},
	"ceil":  {math.Ceil, flat},
	"cos":   {math.Cos, func(x, _ float64) float64 { return -math.Sin(x) }},
	"cosh":  {math.Cosh, func(x, _ float64) float64 { return math.Sinh(x) }},
	"erf":   {math.Erf, func(x, _ float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }},
	"erfc":  {math.Erfc, func(x, _ float64) float64 { return -2 / math.SqrtPi * math.Exp(-x*x) }},
	"exp":   {math.Exp, func(_, y float64) float64 { return y }},
	"floor": {math.Floor, flat},
	"log":   {math.Log, func(x, _ float64) float64 { return 1 / x }},
	"log10": {math.Log10, func(x, _ float64) float64 { return math.Log10E / x }},
	"sech":  {func(x float64) float64 { return 1 / math.Cosh(x) }, func(x, y float64) float64 { return -y * math.Tanh(x) }},
	"sign":  {sign, flat},
	"sin":   {math.Sin, func(x, _ float64) float64 { return math.Cos(x) }},
	"sinh":  {math.Sinh, func(x, _ float64) float64 { return math.Cosh(x) }},
	"sqrt":  {math.Sqrt, func(_, y float64) float64 { return 0.5 / y }},
	"tan":   {math.Tan, func(_, y float64) float64 { return 1 + y*y }},
	"tanh":  {math.Tanh, func(_, y float64) float64 { return 1 - y*y }},
}

var binaries = map[string]func(a, b dual) dual{
	"atan2": func(a, b dual) dual {
		return chain(math.Atan2(a.value, b.value), a.slope*b.value-a.value*b.slope, a.value*a.value+b.value*b.value)
	},
	"hypot": func(a, b dual) dual {
		length := math.Hypot(a.value, b.value)
		return chain(length, a.slope*a.value+b.slope*b.value, length)
	},
	"max": func(a, b dual) dual { return pick(math.Max(a.value, b.value), a, b) },
	"min": func(a, b dual) dual { return pick(math.Min(a.value, b.value), a, b) },
	"mod": modulo,
	"pow": power,
}

var arithmetic = map[string]kind{"+": sum, "-": difference, "*": product, "/": quotient}

var operators = map[string]func(a, b dual) dual{
	"^":   power,
	"**":  power,
	"%":   modulo,
	"<":   test(func(a, b float64) bool { return a < b }),
	"<=":  test(func(a, b float64) bool { return a <= b }),
	">":   test(func(a, b float64) bool { return a > b }),
	">=":  test(func(a, b float64) bool { return a >= b }),
	"==":  test(func(a, b float64) bool { return a == b }),
	"!=":  test(func(a, b float64) bool { return a != b }),
	"&&":  test(both),
	"and": test(both),
	"||":  test(either),
	"or":  test(either),
}

func both(a, b float64) bool    { return a != 0 && b != 0 }
func either(a, b float64) bool  { return a != 0 || b != 0 }
func flat(_, _ float64) float64 { return 0 }

func sign(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return float64(cmp.Compare(x, 0))
}

// test gives 1 or 0. A NaN passes through, so that a condition cannot hide one.
func test(holds func(a, b float64) bool) func(a, b dual) dual {
	return func(a, b dual) dual {
		if math.IsNaN(a.value) || math.IsNaN(b.value) {
			return dual{math.NaN(), 0}
		} else if holds(a.value, b.value) {
			return dual{1, 0}
		}
		return dual{}
	}
}

// chain has the slope rise/run, and none where nothing rises, even if run is zero.
func chain(value, rise, run float64) dual {
	if rise == 0 {
		return dual{value, 0}
	}
	return dual{value, rise / run}
}

func pick(value float64, a, b dual) dual {
	if value == a.value {
		return a
	}
	return dual{value, b.slope}
}

// modulo has the sign of b, so that it repeats across zero.
func modulo(a, b dual) dual {
	turns := math.Floor(a.value / b.value)
	return dual{a.value - turns*b.value, a.slope - turns*b.slope}
}

func power(a, b dual) dual {
	if b == (dual{2, 0}) {
		return dual{a.value * a.value, 2 * a.value * a.slope}
	}
	result := dual{math.Pow(a.value, b.value), 0}
	if a.slope != 0 && b.value != 0 {
		result.slope = a.slope * b.value * math.Pow(a.value, b.value-1)
	}
	if b.slope != 0 && result.value != 0 {
		result.slope += b.slope * result.value * math.Log(a.value)
	}
	return result
}
