package statfem

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

// CheckStep refuses explicit Euler where its steps across this gap would amplify what the equation does not.
// It judges the linear part, at the parameters as given. The other schemes are stable for any step.
func (d *Domain) CheckStep(gap float64) error {
	if d.Physics.Scheme != ExplicitEuler {
		return nil
	}
	n, _, err := d.assemble(context.Background(), Setting{})
	if err != nil {
		return err
	}
	h := gap / float64(d.Physics.Substeps)
	explicit, centred := n.newImplicit(), n.newImplicit()
	if err := explicit.factor(context.Background(), 0, n.A); err != nil {
		return err
	}
	if err := centred.factor(context.Background(), h/2, n.A); err != nil {
		return err
	}
	y, next, scratch := make([]float64, d.nodalSize()), make([]float64, d.nodalSize()), make([]float64, d.nodalSize())
	// growth steps y into next, and returns the factor by which its size changed.
	growth := func(solver *implicit) float64 {
		n.linearForce(column(next), column(y), n.A, scratch)
		solver.solve(column(next), scratch)
		column(next).Scale(h)
		kernel.Axpy(1, y, next)
		return math.Sqrt(n.energy(next, scratch) / n.energy(y, scratch))
	}
	random := rand.New(rand.NewPCG(1, 2))
	field, _, _ := d.split(column(y))
	for i := range field.Data {
		field.Data[i] = random.NormFloat64()
	}
	for _, held := range d.held {
		field.Data[held.index] = 0
	}
	// Repeated steps bring out the worst mode. Crank-Nicolson shows how much of its growth is the equation's own.
	logExcess, rounds := 0.0, min(2000, max(20, 1_000_000/len(y)))
	for round := range rounds {
		own := max(1, growth(centred))
		factor := growth(explicit)
		if !(factor > 0) {
			return nil
		}
		if round >= rounds/2 {
			logExcess += math.Log(factor/own) / float64(rounds-rounds/2)
		}
		y, next = next, y
		column(y).Scale(1 / column(y).Norm())
	}
	if logExcess > 1e-9 {
		return fault.Invalid("scheme", "explicit-euler is unstable here: each step of %.3g multiplies the worst error by %.6g. "+
			"Leave scheme out, or for a damped equation give more substeps", h, math.Exp(logExcess))
	}
	return nil
}

// energy is the squared size of y in the norm that a lossless equation keeps.
func (n *nodal) energy(y, scratch []float64) float64 {
	field, top, _ := n.domain.split(column(y))
	scratch = scratch[:top.Rows]
	n.M.Mul(scratch, top.Data, 1)
	energy := kernel.Dot(top.Data, scratch)
	if n.domain.order == 2 {
		n.A.Mul(scratch, field.Data, 1)
		energy += math.Abs(kernel.Dot(field.Data, scratch))
	}
	return energy
}
