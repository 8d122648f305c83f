package kvae

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Live is a trained model as the parts of a filter, for a twin that is fed frames as they come.
type Live struct {
	System *statfem.System
	// Prior is the belief before any frame.
	Prior kalman.State
	// Sensors read what Encode returns.
	Sensors kalman.Sensors
	// Bias is the standard deviation, in the field's units, of the encoder's lasting errors. Add it in quadrature to the field's.
	Bias float64

	picture camera.Picture
	footage *footage
}

// Live opens a model whose dynamics are the physics.
func (m *Model) Live(ctx context.Context, domain *statfem.Domain) (*Live, error) {
	if m.Spec.Dynamics != Physics {
		return nil, fault.Invalid("", "the model's dynamics is %q, and a twin needs %q", m.Spec.Dynamics, Physics)
	}
	f, err := m.open(Data{Domain: domain})
	if err != nil {
		return nil, err
	}
	s, err := f.space(ctx, m.Tuning, f.searchRank())
	if err != nil {
		return nil, err
	}
	return &Live{s.system, s.blind.Prior, s.blind.Sensors, m.Bias * math.Abs(m.Tuning.Scale), m.Picture(), f}, nil
}

// Encode returns a row of readings for each frame of one clip. It is for one goroutine at a time.
func (l *Live) Encode(ctx context.Context, video *camera.Footage, clip int) (kalman.Matrix, error) {
	if err := l.picture.Check(video.Picture); err != nil {
		return kalman.Matrix{}, err
	}
	f := *l.footage
	f.Video = video
	records, err := f.records(ctx, []window{{Clip: clip, To: len(video.Clips[clip].Times)}})
	if err != nil {
		return kalman.Matrix{}, err
	}
	return records[0].readings, nil
}
