package fem

import "sync"

// MaxFields is the most fields that one term may couple.
const MaxFields = 8

// Jet is a field and its gradient at a point, or the factors of a test function and its gradient.
type Jet struct{ Value, X, Y complex128 }

// CoupledTerm is a [Term] in several fields. Given each field in u, it fills in each one's
// factors in f.Value·v + f.X·v_x + f.Y·v_y. They are zero when it is called.
type CoupledTerm func(u, f []Jet)

var jets = sync.Pool{New: func() any { return new([2 * MaxFields]Jet) }}

// Coupled is [Quadrature.Nonlinear] for several fields, whose unknowns follow one another in u.
// The jacobian is in the pattern that sparse.Stack makes of the space's.
func (q *Quadrature) Coupled(terms []CoupledTerm, u, vector, jacobian []float64) {
	clear(vector)
	clear(jacobian)
	scratch := jets.Get().(*[2 * MaxFields]Jet)
	defer jets.Put(scratch)
	size, n := q.space.Size(), q.space.perCell
	fields := len(u) / size
	at, factors := scratch[:fields], scratch[MaxFields:][:fields]
	for k, weight := range q.weights {
		term, p, shapes := terms[min(k, len(terms)-1)], &q.patches[k/q.perPatch], q.shapes[k][:n]
		for f := range at {
			var value, x, y float64
			for i, s := range shapes {
				amount := u[f*size+int(p.unknowns[i])]
				value, x, y = value+amount*s.Value, x+amount*s.Grad.X, y+amount*s.Grad.Y
			}
			at[f] = Jet{complex(value, 0), complex(x, 0), complex(y, 0)}
		}
		// Each call nudges one argument, and so gives the factors' derivatives in it.
		for f := range at {
			for argument, nudged := range []*complex128{&at[f].Value, &at[f].X, &at[f].Y}[:1+q.space.Mesh.Dim] {
				if jacobian == nil && f+argument > 0 {
					break
				}
				*nudged = complex(real(*nudged), Step)
				clear(factors)
				term(at, factors)
				*nudged = complex(real(*nudged), 0)
				for g := 0; f+argument == 0 && g < fields; g++ {
					for i, v := range shapes {
						vector[g*size+int(p.unknowns[i])] += weight * (real(factors[g].Value)*v.Value + real(factors[g].X)*v.Grad.X + real(factors[g].Y)*v.Grad.Y)
					}
				}
				if jacobian != nil {
					q.addSlopes(jacobian, k, f, argument, factors)
				}
			}
		}
	}
}

// addSlopes adds what the factors at point k owe to a nudge of one argument of one field.
func (q *Quadrature) addSlopes(jacobian []float64, k, field, argument int, factors []Jet) {
	pattern, p, shapes := q.space.pattern(), &q.patches[k/q.perPatch], q.shapes[k][:q.space.perCell]
	for g, factor := range factors {
		a, b, c := imag(factor.Value), imag(factor.X), imag(factor.Y)
		if a == 0 && b == 0 && c == 0 {
			continue
		}
		for i, v := range shapes {
			slope := q.weights[k] / Step * (a*v.Value + b*v.Grad.X + c*v.Grad.Y)
			start, end := pattern.Start[p.unknowns[i]], pattern.Start[p.unknowns[i]+1]
			row := jacobian[len(factors)*(g*len(pattern.Index)+start)+field*(end-start):]
			for j, s := range shapes {
				row[int(p.places[i][j])-start] += slope * [...]float64{s.Value, s.Grad.X, s.Grad.Y}[argument]
			}
		}
	}
}
