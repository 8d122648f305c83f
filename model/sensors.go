package model

import (
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// PlaceSensors turns a table's columns into the sensors of a domain.
func PlaceSensors(d *statfem.Domain, columns []Sensor) ([]statfem.Sensor, error) {
	variables, sensors := d.Problem.Equation.Variables, make([]statfem.Sensor, len(columns))
	for i, c := range columns {
		probe := statfem.Probe{At: c.Point(), Quantity: statfem.Quantity(c.Quantity), Variable: c.Variable}
		if d.Mesh == nil && probe.Variable == "" && slices.Contains(variables, c.Name) {
			probe.Variable = c.Name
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
		sensors[i] = statfem.Sensor{Name: c.Name, Probe: probe}
	}
	return sensors, nil
}

// CheckSensors refuses sensors that the physics cannot read, or that lack one which drives a boundary.
func CheckSensors(d *statfem.Domain, columns []Sensor) error {
	_, err := sensorProbes(d, columns)
	return err
}

// sensorProbes places and checks the sensors that go with a video, of which there may be none.
func sensorProbes(d *statfem.Domain, columns []Sensor) (probes []statfem.Probe, err error) {
	sensors, err := PlaceSensors(d, columns)
	if err == nil && len(sensors)+len(d.Drivers) > 0 {
		err = d.CheckSensors(sensors, nil)
	}
	for _, sensor := range sensors {
		probes = append(probes, sensor.Probe)
	}
	return probes, fault.At("sensors", err)
}
