package fem

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

func TestGaugeUndoesAnEigensolversChoices(t *testing.T) {
	wavenumber2, vectors := []float64{1, 4, 4}, dense.From(4, 3, []float64{1, 2, -1, 0.5, -3, 2, 4, 1, 1, -2, 0.3, 5})
	turned := dense.Product(vectors, dense.From(3, 3, []float64{-1, 0, 0, 0, 0.6, 0.8, 0, 0.8, -0.6}))
	fixGauge(vectors, wavenumber2)
	fixGauge(turned, wavenumber2)
	if !floats.EqualApprox(turned.Data, vectors.Data, 1e-12) {
		t.Errorf("the bases differ: %v and %v", turned.Data, vectors.Data)
	}
}
