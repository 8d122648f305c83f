package sensor

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// guessFields sets each further field apart from the one that is read best, which the Setting's own numbers describe.
// They may be in other units, so the size of each one's forcing is fitted, and so is the first state of one that nothing reads.
func (f *fitter) guessFields(h *hypothesis) {
	names, start := f.domain.Fields(), h.rig.Setting.Start
	if len(names) < 2 {
		return
	}
	h.rig.Setting.Fields = map[string]statfem.FieldSetting{}
	for i, name := range names {
		if i == f.kinds[0].Field {
			continue
		}
		change := func(edit func(*statfem.FieldSetting, float64)) func(*Rig, float64) {
			return func(rig *Rig, v float64) {
				field := rig.Setting.Fields[name]
				edit(&field, v)
				rig.Setting.Fields[name] = field
			}
		}
		field := statfem.FieldSetting{Level: start.Level, Size: 1, Forcing: 1}
		read := slices.IndexFunc(f.kinds, func(k kind) bool { return k.Field == i && k.count > 0 })
		if read >= 0 {
			k, best := f.kinds[read], f.kinds[0]
			field.Level, field.Size = k.Level, k.size(k.level)/k.unit/(best.size(best.level)/best.unit)
			field.Forcing = field.Size
		}
		h.rig.Setting.Fields[name] = field
		if f.domain.Physics.Noise.Process == nil {
			h.addLevel(forcingKnob, "", "forcing of "+name, field.Forcing, 1e-4*field.Forcing, 1e4*field.Forcing, change(func(s *statfem.FieldSetting, v float64) { s.Forcing = v }))
		}
		if read < 0 && len(h.knobs) > 0 && !f.domain.Experiment.Initial.Covers(name) {
			level := infer.Parameter{Name: "first level of " + name, Start: start.Level, Scale: math.Max(start.SD, math.Abs(start.Level)), Noise: true}
			h.add(knob{level, shapeKnob, "", change(func(s *statfem.FieldSetting, v float64) { s.Level = v })})
			h.addLevel(shapeKnob, "", "first size of "+name, 1, 1e-3, 1e3, change(func(s *statfem.FieldSetting, v float64) { s.Size = v }))
		}
	}
}
