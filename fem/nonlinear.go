package fem

// Term is a nonlinear integrand. Given the field and its gradient at a point,
// it returns the factors in f·v + fx·v_x + fy·v_y.
//
// The numbers are complex so that the Jacobian comes from the complex step. Write
// a term as if they were real, with arithmetic, cmplx.Exp and the like, and
// compare real(u) where it branches.
type Term func(u, ux, uy complex128) (f, fx, fy complex128)

// Step is the imaginary nudge that differentiates: f'(u) = Im f(u + i·Step) / Step.
// Nothing is subtracted, so it can be far below any field's size.
const Step = 0x1p-200

// Nonlinear overwrites vector with the integral of terms at the field u and,
// unless it is nil, jacobian with the derivative's values in the space's pattern.
// There is one term for each point, or one for all. It does not allocate.
func (q *Quadrature) Nonlinear(terms []Term, u, vector, jacobian []float64) {
	clear(vector)
	clear(jacobian)
	n, planar, term := q.space.perCell, q.space.Mesh.Dim == 2, terms[0]
	for index := range q.patches {
		p := &q.patches[index]
		var local, sums [maxShapes]float64
		var block [maxShapes][maxShapes]float64
		for i, unknown := range p.unknowns[:n] {
			local[i] = u[unknown]
		}
		for k := index * q.perPatch; k < (index+1)*q.perPatch; k++ {
			if len(terms) > 1 {
				term = terms[k]
			}
			s, weight := &q.shapes[k], q.weights[k]
			value := local[0]*s[0].Value + local[1]*s[1].Value + (local[2]*s[2].Value + local[3]*s[3].Value)
			x := local[0]*s[0].Grad.X + local[1]*s[1].Grad.X + (local[2]*s[2].Grad.X + local[3]*s[3].Grad.X)
			y := 0.0
			if planar {
				y = local[0]*s[0].Grad.Y + local[1]*s[1].Grad.Y + (local[2]*s[2].Grad.Y + local[3]*s[3].Grad.Y)
			}
			// Each call nudges one argument, and so gives the factors' derivatives in it.
			f0, fx0, fy0 := term(complex(value, Step), complex(x, 0), complex(y, 0))
			f, fx, fy := weight*real(f0), weight*real(fx0), weight*real(fy0)
			for i := range s[:n] {
				sums[i] += f*s[i].Value + fx*s[i].Grad.X + fy*s[i].Grad.Y
			}
			if jacobian == nil {
				continue
			}
			f1, fx1, fy1 := term(complex(value, 0), complex(x, Step), complex(y, 0))
			var f2, fx2, fy2 complex128
			if planar {
				f2, fx2, fy2 = term(complex(value, 0), complex(x, 0), complex(y, Step))
			}
			weight *= 1 / Step
			addOuter(&block, s[:n], weight*imag(f0), weight*imag(f1), weight*imag(f2), s[0].Value, s[1].Value, s[2].Value, s[3].Value)
			if a, b, c := imag(fx0), imag(fx1), imag(fx2); a != 0 || b != 0 || c != 0 {
				addOuter(&block, s[:n], weight*a, weight*b, weight*c, s[0].Grad.X, s[1].Grad.X, s[2].Grad.X, s[3].Grad.X)
			}
			if a, b, c := imag(fy0), imag(fy1), imag(fy2); a != 0 || b != 0 || c != 0 {
				addOuter(&block, s[:n], weight*a, weight*b, weight*c, s[0].Grad.Y, s[1].Grad.Y, s[2].Grad.Y, s[3].Grad.Y)
			}
		}
		for i, unknown := range p.unknowns[:n] {
			vector[unknown] += sums[i]
			if jacobian != nil {
				for j, place := range p.places[i][:n] {
					jacobian[place] += block[j][i]
				}
			}
		}
	}
}

// addOuter adds (a·φ + b·φ_x + c·φ_y)·vᵢ to block[j][i] for each shape φⱼ.
// The four v are passed singly so that they stay in registers.
func addOuter(block *[maxShapes][maxShapes]float64, shapes []Shape, a, b, c, v0, v1, v2, v3 float64) {
	for j := range shapes {
		change, column := a*shapes[j].Value+b*shapes[j].Grad.X+c*shapes[j].Grad.Y, &block[j]
		column[0] += change * v0
		column[1] += change * v1
		column[2] += change * v2
		column[3] += change * v3
	}
}
