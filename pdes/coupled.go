package pdes

import "github.com/fieldtwin/fieldtwin/fem"

// CoupledForm is a [Form] in several fields. u and v have an entry for each, in the order of the equation's Fields.
// Mass is the sum of each field's u·v when nil, and the others are zero. Each field has a random forcing of its own.
type CoupledForm struct {
	Mass, Damping, Stiffness func(u, v []fem.Shape) float64
	Load                     func(v []fem.Shape) float64
	Nonlinear                fem.CoupledTerm
	Edge, Open               func(u, v []fem.Shape, normal fem.Vector) float64
}

// forms is a weak form at one point, as a Form for each pair of fields: row by row, with the test function's field down.
type forms struct {
	blocks []Form
	// nonlinear takes the place of the blocks' where there are several fields.
	nonlinear fem.CoupledTerm
}

func (e *Equation) forms(p Values) forms {
	if e.Coupled == nil {
		return forms{blocks: []Form{e.Weak(p)}}
	}
	coupled, count := e.Coupled(p), len(e.Fields)
	f := forms{nonlinear: coupled.Nonlinear}
	for k := range count * count {
		f.blocks = append(f.blocks, coupled.block(k/count, k%count, count))
	}
	return f
}

func (f forms) linear() bool { return f.nonlinear == nil && f.blocks[0].Nonlinear == nil }

// block is what field j adds to the equation of field i. It is for one goroutine at a time.
func (c *CoupledForm) block(i, j, count int) Form {
	us, vs := make([]fem.Shape, count), make([]fem.Shape, count)
	bilinear := func(form func(u, v []fem.Shape) float64) fem.Bilinear {
		if form == nil {
			return nil
		}
		return func(u, v fem.Shape) float64 {
			us[j], vs[i] = u, v
			return form(us, vs)
		}
	}
	edge := func(form func(u, v []fem.Shape, normal fem.Vector) float64) EdgeForm {
		if form == nil {
			return nil
		}
		return func(u, v fem.Shape, normal fem.Vector) float64 {
			us[j], vs[i] = u, v
			return form(us, vs, normal)
		}
	}
	form := Form{Mass: bilinear(c.Mass), Damping: bilinear(c.Damping), Stiffness: bilinear(c.Stiffness), Edge: edge(c.Edge), Open: edge(c.Open)}
	if i == j && c.Load != nil {
		form.Load = func(v fem.Shape) float64 {
			vs[i] = v
			return c.Load(vs)
		}
	}
	return form
}
