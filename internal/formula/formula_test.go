package formula

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

var variables = []string{"x", "u"}

func parsed(t *testing.T, text string) *Formula {
	t.Helper()
	f, err := Parse(text, variables)
	if err != nil {
		t.Fatal(text, err)
	}
	return f
}

// values are at x = 3 and u = −2.
var values = map[string]float64{
	"1/2 + 7 % 4":                        3.5,
	"-x^2":                               -9,
	"2^3**2":                             512,
	"2^u*x":                              0.75,
	"u^3 - u % x":                        -9,
	"1e-8 * 2E+8 + .5":                   2.5,
	"cos(pi*x) + abs(u)":                 1,
	"min(x, u) * max(x, u)":              -6,
	"x < 1 ? 10 : u < 0 ? 20 : 30":       20,
	"if x > 1 { 5 } else { 6 }":          5,
	"(1 < x <= 3) + (u < x < 0)":         1,
	"(x > 0 and not (u > 0)) * 4":        4,
	"(x == 3 || u != u) && !(x >= 4)":    1,
	"x > 1 and not x > 4":                1,
	"!x > 4 && not 0 < u < 1 ? 7 : 8":    7,
	"(not x) > -1":                       1,
	"not (x > 4) + 2":                    3,
	"max(not not x + 1 == 4, u)":         1,
	"x == 3 == 3":                        1,
	"1 < x == 3 != u <= 0":               1,
	"(x == 3) == 3":                      0,
	"x > 0 ? 1 : sqrt(-1)":               1,
	"hypot(x, 4) + floor(2.5) + sign(u)": 6,
}

func TestEval(t *testing.T) {
	for text, want := range values {
		if got := parsed(t, text).Eval([]float64{3, -2}); math.Abs(got-want) > 1e-14 {
			t.Errorf("%s = %g, want %g", text, got, want)
		}
	}
	for _, text := range []string{"sqrt(u) > 0 ? 1 : 2", "max(log(u), 1)", "min(1, log(u))", "sign(log(u))"} {
		if got := parsed(t, text).Eval([]float64{3, -2}); !math.IsNaN(got) {
			t.Errorf("%s hides a NaN, as %g", text, got)
		}
	}
}

func TestSlopesMatchDifferences(t *testing.T) {
	texts := []string{"u*u/(1+u) - u", "u^2", "(-u)^3", "u > 0.1 ? x*u : 0"}
	for name := range unaries {
		texts = append(texts, name+"(u*u + 0.2)")
	}
	for name := range binaries {
		texts = append(texts, name+"(3*u, u*u + 0.2)")
	}
	const u, step = 0.6, 1e-6
	for _, text := range texts {
		f := parsed(t, text)
		want := (f.Eval([]float64{3, u + step}) - f.Eval([]float64{3, u - step})) / (2 * step)
		if _, got := f.Tangent([]float64{3}, 1, u); !(math.Abs(got-want) < 1e-7) {
			t.Errorf("%s has slope %g, want %g", text, got, want)
		}
	}
}

func TestStructure(t *testing.T) {
	for text, want := range map[string][3]bool{ // uses, affine in, yields u
		"sin(x)":                {false, true, false},
		"u":                     {true, true, true},
		"x < 1 ? 2 : u":         {true, true, true},
		"-(u - 3) * exp(x) / x": {true, true, false},
		"u * (1 - u)":           {true, false, false},
		"1 / u":                 {true, false, false},
		"u > 0 ? 1 : 0":         {true, false, false},
		"abs(u)":                {true, false, false},
	} {
		f := parsed(t, text)
		if got := [3]bool{f.Uses("u"), f.Affine("u"), f.Yields("u")}; got != want || f.Uses("other") {
			t.Errorf("%s: %v, want %v", text, got, want)
		}
	}
	if names, err := Names("κ * sin(pi*x) + rate*κ"); err != nil || !slices.Equal(names, []string{"κ", "x", "rate"}) {
		t.Errorf("the names are %v, with error %v", names, err)
	}
}

var refusals = map[string]string{
	" ":                       "empty",
	"2 * xx + 1":              `unknown name "xx" at character 5: "2 * ▸xx + 1"`,
	"1 + sine(x)":             `unknown function "sine" at character 5`,
	"1 + * 2":                 `"1 + ▸* 2"`,
	"(1 + x":                  `ends too early at character 7: "(1 + x▸"`,
	"2x":                      "at character",
	"sin(x, u)":               "one argument",
	"max(x)":                  "two arguments",
	"7 // 2":                  `"7 ▸// 2"`,
	"0,7":                     "such as 0.7",
	"0.7 Hz":                  "such as 0.7",
	"1,5e-4m²/s":              "such as 1.5e-4",
	"1e999":                   "float",
	"$env":                    "unknown name",
	"now()":                   "unknown function",
	"repeat('x', 1000000000)": "unknown function",
	"map(1..1000000000, #)":   "unknown function",
	"1..1000000000":           "not an operator",
	"x.Method()":              "not arithmetic",
	"let a = 1; a":            "not arithmetic",
	"[1, 2][0]":               "not arithmetic",
	"'text'":                  "not arithmetic",

	strings.Repeat("1+", MaxLength) + "1":                       "characters",
	strings.Repeat("-", MaxDepth) + "1":                         "limit",
	strings.Repeat("(0<", 60) + "x" + strings.Repeat("<1)", 60): "limit", // doubles at each level
}

func TestRefusalsPointAtThePlace(t *testing.T) {
	for text, want := range refusals {
		if _, err := Parse(text, variables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestSeparateLeavesAFormulaAffineInItsParts(t *testing.T) {
	names := []string{"x", "t"}
	f, _ := Parse("x*sin(2*t) + (x < 1 ? t^2 : sin(2*t))", names)
	var parts []*Formula
	rest := f.Separate([]string{"t"}, []string{"x"}, &names, func(part *Formula) string {
		if !slices.ContainsFunc(parts, part.Same) {
			parts = append(parts, part)
		}
		return "ab"[slices.IndexFunc(parts, part.Same):][:1]
	})
	if len(parts) != 2 || !rest.Affine("a", "b") || rest.Uses("t") {
		t.Fatalf("there are %d parts", len(parts))
	}
	at := []float64{0.5, 0.7}
	if got := rest.Eval(append(at, parts[0].Eval(at), parts[1].Eval(at))); got != f.Eval(at) {
		t.Errorf("the parts give %g, want %g", got, f.Eval(at))
	}
}

func TestSurveyOverlooksNothingBrief(t *testing.T) {
	for text, want := range map[string]Roughness{ // for x from 1 to 2
		"3*x^2 + exp(-x) + (x > 5) + cos(x/2)": {},
		"1.5 < x < 1.500001":                   {Switches: true},
		"x % 1.9 + abs(x)":                     {Switches: true},
		"sin(x/2 + 0.8) > 0.9999":              {Switches: true},
		"exp(-(x - 1.5)^2/1e-12)":              {Swings: true},
		"1/(1e-9 + (x - 1.5)^2)":               {Swings: true},
		"exp(-(x - 3)^2/1e-12)":                {},
	} {
		if got := parsed(t, text).Survey([]Span{{1, 2}, {}}); got != want {
			t.Errorf("%s: %+v, want %+v", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range values {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		formula, err := Parse(text, variables)
		if err != nil {
			if _, ok := errors.AsType[*fault.Error](err); !ok {
				t.Fatalf("%v is not a refusal", err)
			}
			return
		}
		value, _ := formula.Tangent([]float64{3, 0}, 1, -2)
		if plain := formula.Eval([]float64{3, -2}); value != plain && !math.IsNaN(plain) {
			t.Errorf("Tangent gives %g and Eval %g", value, plain)
		}
		if other := formula.Eval([]float64{3, 5}); !formula.Uses("u") && other != value && !math.IsNaN(value) {
			t.Errorf("u is said to be unused, but moves the value from %g to %g", value, other)
		}
	})
}
