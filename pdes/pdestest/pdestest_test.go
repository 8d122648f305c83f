package pdestest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/pdes"
	"github.com/fieldtwin/fieldtwin/pdes/pdestest"
)

// mistakes are faulty weak forms, by a word that the suite's complaint must hold.
var mistakes = map[string]func(k float64) pdes.Form{
	"posed": func(k float64) pdes.Form {
		return pdes.Form{Stiffness: func(u, v fem.Shape) float64 { return -k * u.Grad.Dot(v.Grad) }}
	},
	"effect": func(float64) pdes.Form { return pdes.Form{Stiffness: fem.Product} },
	"positive": func(k float64) pdes.Form {
		return pdes.Form{Mass: func(u, v fem.Shape) float64 { return -k * u.Value * v.Value }}
	},
	"imaginary": func(k float64) pdes.Form {
		return pdes.Form{Nonlinear: func(u, _, _ complex128) (f, fx, fy complex128) { return u * complex(k*real(u), 0), 0, 0 }}
	},
}

func init() {
	for word, form := range mistakes {
		pdes.Register(pdes.Equation{
			Name: "wrong-" + word, Title: word, Formula: "?", Order: 1, Dimensions: []int{1},
			Params: []pdes.Param{{Name: "k", Unit: "1", Doc: "a factor", Max: 10, Example: 1}},
			Weak:   func(p pdes.Values) pdes.Form { return form(p.Get("k")) },
		})
	}
}

func TestSuiteCatchesMistakes(t *testing.T) {
	caught := 0
	for _, e := range pdes.All() {
		if mistakes[e.Title] == nil {
			continue
		}
		if err := errors.Join(pdestest.Check(e, 1)...); err == nil || !strings.Contains(err.Error(), e.Title) {
			t.Errorf("want a complaint with %q, got %v", e.Title, err)
		}
		caught++
	}
	if caught != len(mistakes) {
		t.Errorf("checked %d of %d", caught, len(mistakes))
	}
}
