// Package statfem turns an equation, a mesh and a time scheme into the dynamics
// that the Kalman filter runs.
//
// A Physics is validated once, into a Domain. A Domain and the numbers of a
// Setting give a System, whose state is the field in the modes of the mesh's
// Laplacian. Smooth forcing is diagonal there, and for most equations so is the
// step, which leaves the covariance only the few modes that are ever uncertain.
package statfem

import (
	"cmp"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Physics is an equation with all that is needed to solve it.
type Physics struct {
	// PDE is a name from /v1/pdes, or "custom" with an equation of your own.
	PDE string `json:"pde" example:"heat"`
	// Equation holds the formulas of a custom equation.
	Equation *pdes.Formulas `json:"equation,omitempty"`
	// Params gives each parameter a number or a formula of x, y, t and inputs. One named in Learn is a starting guess.
	Params map[string]pdes.Value `json:"params,omitempty" swaggertype:"object"`
	// Learn names the parameters to fit. The others never change.
	Learn []string `json:"learn,omitempty"`
	// Maps names those in Learn that are to be learned at every place.
	Maps []string `json:"maps,omitempty"`
	// Shapes makes parameters vary by a number for each vertex, as a fit of their maps leaves them.
	Shapes map[string]pdes.Shape `json:"shapes,omitempty"`
	// Bounds narrows the range in which a learned parameter is sought. Either end may be null.
	Bounds map[string]Range `json:"bounds,omitempty" swaggertype:"object"`
	// Derived names formulas of the parameters, which a fit reports with their intervals.
	Derived map[string]string `json:"derived,omitempty"`
	// Priors says what is already known of a learned parameter.
	Priors map[string]Prior `json:"priors,omitempty"`
	// Mesh is left out for an equation that has none.
	Mesh *MeshSpec `json:"mesh,omitempty"`
	// Boundary is keyed by the mesh's boundary names. One that is not listed has no flux, unless a fit finds it to be unknown.
	Boundary map[string]pdes.Boundary `json:"boundary,omitempty"`
	Noise    Noise                    `json:"noise,omitzero"`
	// Scheme defaults to exact for a linear equation on a small mesh, and otherwise to crank-nicolson.
	Scheme Scheme `json:"scheme,omitempty"`
	// Substeps is the number of steps between two rows. Where it stays zero they are chosen as the solution needs.
	Substeps int `json:"substeps,omitempty"`
	// Units label the results and plots. Those of the equation's learned parameters follow from x, t and u.
	Units Units `json:"units,omitempty"`
}

// MeshSpec is exactly one of an interval, a rectangle and an uploaded mesh.
type MeshSpec struct {
	// Interval is [left, right].
	Interval []float64 `json:"interval,omitempty" example:"0,1"`
	// Rectangle is [x0, y0, x1, y1].
	Rectangle []float64 `json:"rectangle,omitempty"`
	// Dataset is the id of an uploaded Gmsh file.
	Dataset string `json:"dataset,omitempty"`
	// Elements is the number along the interval, or along each side of the rectangle. If it is left out, the mesh is refined until the answer settles.
	Elements int `json:"elements,omitempty" example:"32"`
	// Periodic joins the ends of an interval, or the opposite sides of a rectangle.
	Periodic bool `json:"periodic,omitempty"`
	// Geometry makes x a radius: radial or spherical on an interval, and axisymmetric on a plane.
	Geometry fem.Geometry `json:"geometry,omitempty" swaggertype:"string" enums:"radial,spherical,axisymmetric"`
	// Spacing is geometric for cells that grow in proportion to x. They are equal if it is left out.
	Spacing string `json:"spacing,omitempty" enums:"geometric"`
}

// Noise holds the noise levels that the user fixes. Those left out are chosen from the data.
type Noise struct {
	// Process is the forcing's standard deviation for each root unit of time.
	Process *float64 `json:"process,omitempty"`
	// Length is the forcing's correlation length. Zero makes it white.
	Length *float64 `json:"length,omitempty"`
	// Observation is the standard deviation of a reading, in the field's units.
	Observation *float64 `json:"observation,omitempty"`
}

// Prior is a normal belief about a parameter, in its own units.
type Prior struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

// Scheme is a way to step through time.
type Scheme string

// The time schemes.
const (
	Exact         Scheme = "exact"
	CrankNicolson Scheme = "crank-nicolson"
	ImplicitEuler Scheme = "implicit-euler"
	ExplicitEuler Scheme = "explicit-euler"
)

// implicitness is the share θ of a step that is taken at its end.
func (s Scheme) implicitness() float64 {
	switch s {
	case ImplicitEuler:
		return 1
	case ExplicitEuler:
		return 0
	default:
		return 0.5
	}
}

// build fills in the number of elements and makes the mesh.
func (m *MeshSpec) build(uploaded *fem.Mesh) (*fem.Mesh, error) {
	mesh, err := m.buildEven(uploaded)
	if err == nil {
		mesh, err = mesh.Revolved(m.Geometry)
	}
	switch {
	case err != nil || m.Spacing == "":
		return mesh, err
	case m.Spacing != "geometric":
		return nil, fault.Invalid("spacing", "must be geometric or left out, not %.40q", m.Spacing)
	case m.Dataset != "":
		return nil, fault.Invalid("spacing", "an uploaded mesh has its own spacing")
	}
	return mesh.Geometric()
}

func (m *MeshSpec) buildEven(uploaded *fem.Mesh) (*fem.Mesh, error) {
	kinds := 0
	for _, given := range []bool{m.Interval != nil, m.Rectangle != nil, m.Dataset != ""} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return nil, fault.Invalid("", "give exactly one of interval, rectangle and dataset")
	case m.Periodic && m.Dataset != "":
		return nil, fault.Invalid("periodic", "an uploaded mesh cannot be periodic")
	case m.Dataset != "" && m.Elements != 0:
		return nil, fault.Invalid("elements", "an uploaded mesh has its own elements")
	case m.Dataset != "" && uploaded == nil:
		return nil, fault.Invalid("dataset", "the mesh %q was not supplied", m.Dataset)
	case m.Dataset != "":
		return uploaded, nil
	case m.Interval != nil && len(m.Interval) != 2:
		return nil, fault.Invalid("interval", "needs two numbers, [left, right], not %d", len(m.Interval))
	case m.Rectangle != nil && len(m.Rectangle) != 4:
		return nil, fault.Invalid("rectangle", "needs four numbers, [x0, y0, x1, y1], not %d", len(m.Rectangle))
	}
	m.Elements = cmp.Or(m.Elements, defaultElements)
	if m.Interval != nil {
		return fem.Interval(m.Interval[0], m.Interval[1], m.Elements, m.Periodic)
	}
	rectangle := fem.Rectangle
	if m.Periodic {
		rectangle = fem.PeriodicRectangle
	}
	return rectangle(m.Rectangle[0], m.Rectangle[1], m.Rectangle[2], m.Rectangle[3], m.Elements, m.Elements)
}

func (n Noise) check() error {
	switch {
	case n.Process != nil && !(*n.Process >= 0 && *n.Process < 1e100):
		return fault.Invalid("noise.process", "must be from 0 to 1e100, not %g", *n.Process)
	case n.Length != nil && !(*n.Length >= 0 && *n.Length < 1e100):
		return fault.Invalid("noise.length", "must be from 0 to 1e100, not %g", *n.Length)
	case n.Observation != nil && !(*n.Observation > 1e-100 && *n.Observation < 1e100):
		return fault.Invalid("noise.observation", "must be positive, from 1e-100 to 1e100, not %g", *n.Observation)
	}
	return nil
}
