package statfem

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// FieldSetting sets one of several fields apart from what the Setting says of them all.
type FieldSetting struct {
	// Level takes the place of the Start's.
	Level float64 `json:"level"`
	// Size multiplies the Start's SD, and Forcing the Setting's Process.
	Size    float64 `json:"size"`
	Forcing float64 `json:"forcing"`
}

// Fields names the fields on the mesh. A probe reads the first unless it names another. An equation with no mesh has none.
func (d *Domain) Fields() []string {
	if d.Mesh == nil {
		return nil
	}
	return d.Problem.Equation.FieldNames()
}

// fieldSize counts the unknowns of one field, or of one variable.
func (d *Domain) fieldSize() int { return d.Problem.Size / len(d.Problem.Equation.FieldNames()) }

// fieldIndex finds a field or a variable. The empty name is the first's.
func (d *Domain) fieldIndex(name string) (int, error) {
	names, kind := d.Problem.Equation.FieldNames(), "field"
	if index := slices.Index(names, name); index >= 0 || name == "" {
		return max(index, 0), nil
	} else if d.Mesh == nil {
		kind = "variable"
	}
	return 0, fault.Invalid("", "%s has no %s %.40q, only %s", d.Problem.Equation.Name, kind, name, strings.Join(names, ", "))
}

func (s *System) field(index int) FieldSetting {
	if own, given := s.Setting.Fields[s.Domain.Problem.Equation.FieldNames()[index]]; given {
		return own
	}
	return FieldSetting{Level: s.Setting.Start.Level, Size: 1, Forcing: 1}
}

// fieldModes returns the count smoothest modes of all the fields together, with the field that each belongs to.
func (d *Domain) fieldModes(ctx context.Context, count int) (*fem.Modes, []int, error) {
	fields, size := len(d.Fields()), d.fieldSize()
	held, own := make([][]int, fields), make([]*fem.Modes, fields)
	for _, h := range d.held {
		held[h.index/size] = append(held[h.index/size], h.index%size)
	}
	each := count
	if d.large() {
		each = (count + fields - 1) / fields
	}
	for f := range own {
		var err error
		if alike := slices.IndexFunc(held, func(other []int) bool { return slices.Equal(other, held[f]) }); alike < f {
			own[f] = own[alike]
		} else if own[f], err = d.Problem.Space.Modes(ctx, held[f], d.Problem.Equation.Derivatives, each); err != nil {
			return nil, nil, err
		}
	}
	if fields == 1 {
		return own[0], make([]int, count), nil
	}
	merged, owners, taken := *own[0], []int{}, make([]int, fields)
	merged.Wavenumber2, merged.Vectors = nil, make([]float64, d.Problem.Size*count)
	for range count {
		// The earlier field wins what rounding alone could decide, so that the order is the same on every machine.
		next, least := 0, math.Inf(1)
		for f, modes := range own {
			if taken[f] < len(modes.Wavenumber2) && (1+1e-6)*modes.Wavenumber2[taken[f]]+1e-6/squared(d.Extent()) < least {
				next, least = f, modes.Wavenumber2[taken[f]]
			}
		}
		for i := range size {
			merged.Vectors[(next*size+i)*count+len(owners)] = own[next].Vectors[i*len(own[next].Wavenumber2)+taken[next]]
		}
		merged.Wavenumber2, owners = append(merged.Wavenumber2, least), append(owners, next)
		taken[next]++
	}
	return &merged, owners, nil
}
