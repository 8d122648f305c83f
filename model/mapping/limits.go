package mapping

import (
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// The limits on a fit of maps.
const (
	// MaxLineElements and MaxPlaneVertices bound the mesh. An uploaded one is subdivided, so it may have a quarter as many.
	MaxLineElements  = 256
	MaxPlaneVertices = 20_000
	// MaxLineRows and MaxPlaneRows bound the rows or frames, in all clips together.
	MaxLineRows  = 50_000
	MaxPlaneRows = 1_000
)

// Check refuses maps that cannot be fitted to so many rows or frames. A refusal's field is relative to the physics.
func Check(d *statfem.Domain, rows int) error {
	if len(d.Physics.Maps) == 0 {
		return nil
	}
	vertices, mostVertices, mostRows := len(d.Mesh.Vertices), MaxPlaneVertices, MaxPlaneRows
	if d.Physics.Mesh.Dataset != "" {
		mostVertices /= 4
	}
	if d.Dim() == 1 {
		mostVertices, mostRows = MaxLineElements+1, MaxLineRows
	}
	switch {
	case len(d.Physics.Shapes) > 0:
		return fault.Invalid("shapes", "cannot be given to a fit that learns maps")
	case vertices > mostVertices:
		return fault.Limit("mesh", "a map takes up to %d vertices on this kind of mesh, not %d; it shows no finer detail on more", mostVertices, vertices)
	case rows > mostRows:
		return fault.Limit("maps", "a map in %dD takes up to %d rows or frames in all, not %d; use a window, or every second one", d.Dim(), mostRows, rows)
	case d.Physics.Substeps > 0:
		return fault.Invalid("substeps", "a fit of maps chooses its own, as their error would pass for a flaw; leave it out")
	}
	for _, p := range parameters(d) {
		if p.mapped && p.log && p.Start <= 0 {
			return fault.Invalid("params."+p.Name, "the guess for a map of %s must be above zero", p.Name)
		}
	}
	return nil
}

// Cost estimates a fit's peak memory in bytes, and its seconds on two cores.
func Cost(d *statfem.Domain, rows int) (bytes, seconds float64) {
	if len(d.Physics.Maps) == 0 {
		return 0, 0
	}
	size := resolution(d)
	rank, unknowns := float64(d.Order()*size.field), float64(size.shape*len(d.Physics.Maps))
	steps := float64(rows * partsOfGap(d, rows))
	nodes := float64(d.Order() * min(d.Problem.Size<<d.Dim(), MaxPlaneVertices))
	const passes, flopsPerSecond = 10, 2e10
	bytes = sharedGainBytes + 8*(12*nodes*rank+2*nodes*unknowns+4*steps*rank+80*unknowns*(rank+unknowns))
	return bytes, 1 + passes*(steps*rank*rank*(20*rank+8*unknowns)+40*nodes*rank*unknowns)/flopsPerSecond
}

// size is how many modes the field and each map keep.
type size struct {
	field, shape int
	// rough says that a finer size is to follow.
	rough bool
}

// resolution keeps the work to seconds. On a line the field has more modes than the map, since their product must be resolved.
// On a plane the readings fade long before that matters.
func resolution(d *statfem.Domain) size {
	if d.Dim() == 1 {
		return size{field: 48 * len(d.Fields()), shape: 24}
	}
	modes := min(statfem.RankLimit/d.Order(), len(d.Mesh.Vertices))
	return size{field: modes, shape: modes}
}

func (s size) roughly() size { return size{max(3*s.field/8, 4), max(3*s.shape/8, 4), true} }

// meshes are a domain on two meshes, of which one has cells of half the size. The maps are found on the finer, and the other measures its error.
type meshes struct{ coarse, fine *statfem.Domain }

// chooseMeshes starts from the domain's own. The coarser must resolve the modes that are kept, or its error would not be the finer's four times over.
func chooseMeshes(d *statfem.Domain) (m meshes, err error) {
	if m.coarse = d; d.Dim() == 2 && 4*len(d.Mesh.Vertices) > MaxPlaneVertices {
		m.coarse, err = d.Remeshed(d.Physics.Mesh.Elements / 2)
	}
	for err == nil && m.coarse.Problem.Size < [...]int{1: 4, 2: 9}[d.Dim()]*resolution(d).field/3 {
		m.coarse, err = m.coarse.Refined()
	}
	if err == nil {
		m.fine, err = m.coarse.Refined()
	}
	return m, err
}
