package adapt

import (
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Sensors turns a table's columns into the sensors of a domain.
func Sensors(d *statfem.Domain, columns []dataset.Sensor) ([]sensor.Sensor, error) {
	variables, sensors := d.Problem.Equation.Variables, make([]sensor.Sensor, len(columns))
	for i, c := range columns {
		probe := statfem.Probe{At: c.Point(), Quantity: statfem.Quantity(c.Quantity), Variable: c.Variable}
		if d.Mesh == nil && probe.Variable == "" && slices.Contains(variables, c.Name) {
			probe.Variable = c.Name
		}
		for _, driven := range d.Problem.Driven {
			if driven.Sensor == c.Name && driven.Field > 0 && probe.Variable == "" { // it reads the field that it drives
				probe.Variable = d.Fields()[driven.Field]
			}
		}
		switch {
		case d.Mesh == nil && probe.Variable == "" && len(variables) > 1:
			return nil, fault.Invalid("", "column %q is not one of %s; upload the file again with meta.sensors giving each column its variable",
				c.Name, strings.Join(variables, ", "))
		case d.Mesh != nil && len(c.Position) == 0:
			return nil, fault.Invalid("", "column %q has no position; upload the file again with meta.sensors, such as {%q: 0.5}", c.Name, c.Name)
		case d.Mesh != nil && len(c.Position) != d.Mesh.Dim:
			return nil, fault.Invalid("", "sensor %q is placed in %dD, and the mesh is %dD", c.Name, len(c.Position), d.Mesh.Dim)
		}
		sensors[i] = sensor.Sensor{Name: c.Name, Probe: probe}
	}
	return sensors, nil
}

// Clip turns a table's rows into a clip.
func Clip(table *dataset.Table) (clip sensor.Clip) {
	for row, time := range table.Times {
		clip.AddRow(time)
		for column, value := range table.Row(row) {
			clip.Add(column, value, 1)
		}
	}
	return clip
}
