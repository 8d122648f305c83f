package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/strict"
)

// repeat returns the spec file and the command with which `fieldtwin run` makes the fit again, from the files alone.
func (p Page) repeat() (recipe []byte, command string, err error) {
	var reading struct {
		Meta        *dataset.Meta  `json:"meta,omitempty"`
		Metas       []dataset.Meta `json:"metas,omitempty"`
		SensorsMeta *dataset.Meta  `json:"sensors_meta,omitempty"`
	}
	command = "fieldtwin run spec.json"
	if p.Kind == "plan" { // It starts from a job, which only its server has.
		return p.Request, command + " --server URL", nil
	}
	flags, sensors := "", physicsOf(p.Request).Sensors
	for _, data := range p.Data {
		switch {
		case data.Kind == dataset.KindMesh:
			flags += " --mesh " + shellWord(data.Name)
		case data.ID == sensors:
			flags, reading.SensorsMeta = flags+" --sensors "+shellWord(data.Name), &data.Meta
		default:
			command, reading.Metas = command+" "+shellWord(data.Name), append(reading.Metas, data.Meta)
		}
	}
	if len(reading.Metas) == 1 {
		reading.Meta, reading.Metas = &reading.Metas[0], nil
	}
	patch, err := json.Marshal(reading)
	if err == nil {
		recipe, err = strict.Patch(p.Request, fmt.Appendf(nil, `{%q: {"dataset": null, "datasets": null, "sensors": null}}`, p.Kind))
	}
	if err == nil {
		recipe, err = strict.Patch(recipe, patch)
	}
	return recipe, command + flags, err
}

// shellWord quotes a file's name, so that neither a shell nor the command takes any of it for an order.
func shellWord(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
