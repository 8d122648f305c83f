package kvae

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Report says what a training did and how far its model can be trusted.
type Report struct {
	// Parameters are those in learn, with 90% intervals.
	Parameters map[string]infer.Estimate `json:"parameters"`
	// Noise holds the levels in force, given or fitted, in the field's units.
	Noise statfem.Noise `json:"noise,omitzero"`
	// Scale is what fixes the field's scale and sign, or "arbitrary".
	Scale ScaleSource `json:"scale" enums:"initial,sensors,equation,arbitrary"`
	// Steps were run, and Settled says whether they ended early because the withheld objective had stopped improving.
	Steps   int  `json:"steps"`
	Settled bool `json:"settled"`
	// FramesTrained counts a frame each time that a step learned from it.
	FramesTrained int `json:"frames_trained"`
	// ResumedFromStep is zero unless the training was interrupted.
	ResumedFromStep int `json:"resumed_from_step"`
	// Withheld is missing only where the video is too short to withhold any frames.
	Withheld *Withheld `json:"withheld,omitempty"`
	// FieldError is the relative error of the first states as read from the video alone, where they are known.
	// A cnn or mlp is measured on withheld clips, if there are any.
	FieldError *float64 `json:"field_error,omitempty"`
	// Notes says what was assumed, and what the video leaves open.
	Notes []string `json:"notes,omitempty"`

	Curve   []LossPoint `json:"-"`
	Example Example     `json:"-"`
}

// finish calibrates once more, and gathers the model and the evidence on it.
func (t *trainer) finish(ctx context.Context) (*Model, *Report, error) {
	if t.costly {
		t.checkpoint()
	}
	t.report("calibrating")
	if t.Scored < t.Step {
		if err := t.scoreCurve(ctx); err != nil {
			return nil, nil, err
		}
	}
	weights := t.network.State()
	weights.Momentum, weights.Variance = nil, nil
	m := &Model{Spec: t.spec, Network: t.network.Spec(), Weights: weights, Step: t.step, Tuning: t.Tuning, Scale: t.scaleSource()}
	r := &Report{
		Parameters: map[string]infer.Estimate{}, Steps: t.Step, Settled: t.Plan.Settled,
		FramesTrained: t.Frames, ResumedFromStep: t.resumedFrom, Curve: t.Curve,
	}
	if err := t.calibrateFinally(ctx, m, r); err != nil {
		return nil, nil, err
	}
	// The last calibration has seen the withheld frames, so their forecast is made with the one before.
	unseen := t.broadened(t.Tuning)
	if t.Calibrated == 0 || t.dynamics == Learned {
		unseen = m.Tuning
	}
	if err := t.forecastWithheld(ctx, unseen, r); err != nil {
		return nil, nil, err
	}
	if err := t.checkFirstStates(ctx, m, r); err != nil {
		return nil, nil, err
	}
	r.Scale, r.Notes = m.Scale, t.notes(m, r)
	const unreadable = 0.5
	if t.spec.Steps == 0 && r.FieldError != nil && *r.FieldError > unreadable {
		return nil, nil, fmt.Errorf("the %s network could not learn to read the field: it misses the known first states by %.0f%%. %s",
			t.spec.Network, 100**r.FieldError, t.remedy())
	}
	return m, r, ctx.Err()
}

func (t *trainer) calibrateFinally(ctx context.Context, m *Model, r *Report) (err error) {
	if t.dynamics == Learned {
		m.Tuning, err = t.refitLinear(ctx, 4096)
	}
	if t.dynamics != Physics {
		return err
	}
	if len(t.knobs(t.Tuning)) > 0 {
		records, err := t.calibrationRecords(ctx, t.finalWindows(), 2*t.calibrationFrames())
		if err != nil {
			return err
		}
		c, err := t.search(ctx, records, 8)
		if err != nil {
			return err
		}
		r.Parameters = t.estimates(ctx, c, records)
		m.Tuning, m.Scale = t.broadened(c.tuning), t.scaleFound(c)
		m.Bias = t.warp(records, c.tuning)
		for _, doubt := range c.doubts(r.Parameters, m.Scale) {
			m.Doubts = append(m.Doubts, t.broadened(doubt))
		}
	}
	process, length, observation := m.Tuning.Noise(t.Domain.Physics.Noise)
	r.Noise = statfem.Noise{Process: &process, Observation: &observation}
	if t.Domain.Mesh != nil {
		r.Noise.Length = &length
	}
	return nil
}

func (t *trainer) remedy() string {
	if t.spec.Network == nn.Aligned {
		return "Crop the picture to the mesh, with x rising to the right, or give network cnn and many clips."
	}
	return "It needs many clips that start differently; or crop the picture to the mesh and give network aligned."
}

func (t *trainer) notes(m *Model, r *Report) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	meshed, free := t.Domain.Mesh != nil, t.spec.Network != nn.Aligned
	note(m.Scale == Arbitrary, "The field's scale, sign and offset are arbitrary: a video alone cannot fix them. "+
		"Speeds, frequencies and diffusivities do not depend on them. To fix them, give initial in the dataset, or sensors.")
	note(m.Scale == FromEquation, "The field's scale and sign come from the equation alone, and are only as right as its fixed parameters.")
	note(meshed && t.starts == nil, "The picture is taken to span the mesh exactly. If it does not, every length in the parameters is off in proportion.")
	note(!free && t.starts != nil && misaligned(t.Video, patchesOf(t.Video, m.Network, t.sites, t.Domain.Dim()), t.starts),
		"The first states show that the picture does not lie exactly over the mesh, as the aligned network assumes. %s", t.remedy())
	note(meshed && free && len(r.Parameters) > 0 && (t.starts == nil || len(t.Video.Clips) < Openings/2),
		"With so few known first states a %s can bend its reading to fit a wrong parameter. The aligned network cannot.", t.spec.Network)
	note(len(r.Parameters) > 0 && t.aliased(m.Tuning.Params),
		"The swing takes under two frames, so frequencies that differ from it by the frame rate fit as well. Give bounds that hold only one.")
	note(t.dynamics != Physics && len(t.Domain.Physics.Learn) > 0, "Dynamics %q does not use the equation, so no parameter was learned.", t.dynamics)
	if r.FieldError != nil {
		note(*r.FieldError > 0.15, "The known first states are read with an error of %.0f%%. %s", 100**r.FieldError, t.remedy())
	}
	if w := r.Withheld; w != nil {
		note(t.dynamics != None && w.ForecastError > math.Max(1.05*w.RepeatError, 1e-3), "The forecast of withheld frames is worse than repeating the last frame.")
	}
	return notes
}
