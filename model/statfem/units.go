package statfem

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Units names the unit of x, t, u, a field, a parameter or a derived quantity. They are labels, and convert nothing.
type Units map[string]string

const longestUnit = 32

// Label returns a caption with the unit of a name, as in "time (min)", if that is known.
func (u Units) Label(caption, name string) string {
	if u[name] == "" {
		return caption
	}
	return caption + " (" + u[name] + ")"
}

// NamedUnits checks the physics' units, and adds those that follow for the equation's learned parameters.
func (d *Domain) NamedUnits() (Units, error) {
	physics, equation := d.Physics, d.Problem.Equation
	known := slices.Concat([]string{"x", "t", "u"}, equation.Variables, equation.Fields, slices.Sorted(maps.Keys(physics.Params)), slices.Sorted(maps.Keys(physics.Derived)))
	for _, name := range slices.Sorted(maps.Keys(physics.Units)) {
		switch unit := physics.Units[name]; {
		case !slices.Contains(known, name):
			return nil, fault.Invalid("units", "%.40q is not one of %.300s", name, strings.Join(known, ", "))
		case utf8.RuneCountInString(unit) > longestUnit || strings.ContainsFunc(unit, unicode.IsControl):
			return nil, fault.Invalid("units."+name, "must be one line of at most %d characters", longestUnit)
		}
	}
	units := maps.Clone(physics.Units)
	if physics.Equation != nil { // The constants of a user's formulas have no dimensions that we know.
		return units, nil
	}
	for _, param := range equation.Params {
		if unit := physics.Units.of(param); unit != "" && units[param.Name] == "" && slices.Contains(physics.Learn, param.Name) {
			units[param.Name] = unit
		}
	}
	return units, nil
}

var (
	unitWord = regexp.MustCompile(`[A-Za-z]+`)
	// baseUnits gives the name whose unit stands in for each word of a parameter's SI unit.
	baseUnits = map[string]string{"m": "x", "s": "t", "u": "u"}
)

// of rewrites a parameter's SI unit in the named ones. It is empty unless all that it needs are named.
func (u Units) of(param pdes.Param) string {
	si, complete := param.Unit, true
	if si == "Hz" && u["t"] != "s" {
		si = "cycles/s"
	}
	unit := unitWord.ReplaceAllStringFunc(si, func(word string) string {
		named := u[baseUnits[word]]
		switch {
		case word == "Hz" || word == "cycles":
			return word
		case word != si && strings.ContainsAny(named, "/ ·*^²³"):
			return "(" + named + ")"
		}
		complete = complete && named != ""
		return named
	})
	if !complete || si == "1" {
		return ""
	}
	return unit
}
