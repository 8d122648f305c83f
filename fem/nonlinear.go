package fem

// Jet is a field and its first derivatives at one point, or the factors that
// multiply a test function and its first derivatives there.
type Jet struct{ Value, X, Y complex128 }

// Term is a nonlinear integrand. Given the field u at a point it returns f, and
// the integrand is f.Value·v + f.X·v_x + f.Y·v_y.
//
// The numbers are complex so that the Jacobian comes from the complex step. Write
// a term as if they were real, with arithmetic, cmplx.Exp and the like, and
// compare real(u.Value) where it branches.
type Term func(u Jet) Jet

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
			byValue := term(Jet{complex(value, Step), complex(x, 0), complex(y, 0)})
			f, fx, fy := weight*real(byValue.Value), weight*real(byValue.X), weight*real(byValue.Y)
			for i := range s[:n] {
				sums[i] += f*s[i].Value + fx*s[i].Grad.X + fy*s[i].Grad.Y
			}
			if jacobian == nil {
				continue
			}
			byX, byY := term(Jet{complex(value, 0), complex(x, Step), complex(y, 0)}), Jet{}
			if planar {
				byY = term(Jet{complex(value, 0), complex(x, 0), complex(y, Step)})
			}
			weight *= 1 / Step
			a, b, c := weight*imag(byValue.Value), weight*imag(byX.Value), weight*imag(byY.Value)
			addOuter(&block, s, s[0].Value, s[1].Value, s[2].Value, s[3].Value, n, a, b, c)
			if a, b, c = imag(byValue.X), imag(byX.X), imag(byY.X); a != 0 || b != 0 || c != 0 {
				addOuter(&block, s, s[0].Grad.X, s[1].Grad.X, s[2].Grad.X, s[3].Grad.X, n, weight*a, weight*b, weight*c)
			}
			if a, b, c = imag(byValue.Y), imag(byX.Y), imag(byY.Y); a != 0 || b != 0 || c != 0 {
				addOuter(&block, s, s[0].Grad.Y, s[1].Grad.Y, s[2].Grad.Y, s[3].Grad.Y, n, weight*a, weight*b, weight*c)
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

// addOuter adds (a·φ + b·φ_x + c·φ_y)·vᵢ to block[j][i] for each of n shapes φⱼ.
// The four v are passed singly so that they stay in registers.
func addOuter(block *[maxShapes][maxShapes]float64, shapes *[maxShapes]Shape, v0, v1, v2, v3 float64, n int, a, b, c float64) {
	for j := range shapes[:n] {
		change, column := a*shapes[j].Value+b*shapes[j].Grad.X+c*shapes[j].Grad.Y, &block[j]
		column[0] += change * v0
		column[1] += change * v1
		column[2] += change * v2
		column[3] += change * v3
	}
}
