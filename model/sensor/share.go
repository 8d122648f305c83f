package sensor

import (
	"context"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// sharer lends the first clip's gains to the others, which then cost only their means for as long as they were read alike.
type sharer struct {
	// possible says that no gain can depend on a clip's values or its clock.
	possible bool
	first    kalman.Model
}

// mayShare reports whether a stage has several clips, with no events and no weights of their own, whose gains fit in memory.
func (f *fitter) mayShare(h hypothesis, on stage) bool {
	const mostValues = 4 << 20
	side := f.work.rank + MostAtOnce
	return len(on.views) > 2 && float64(len(on.views[0].steps))*side*side < mostValues && len(f.record.events) == 0 && !h.rig.jumps() &&
		!slices.ContainsFunc(h.loud, func(v float64) bool { return v > 0 }) && !slices.ContainsFunc(f.record.variance, func(v float32) bool { return v != 1 })
}

func newSharer(in *Instrument, mayShare bool) sharer {
	return sharer{possible: mayShare && in.Linear() && in.Readout.Near == nil && in.System.Linear() && !in.System.Domain.Timed()}
}

// lend returns a clip's model, with the shared gains if it starts as the first did.
func (s *sharer) lend(ctx context.Context, m kalman.Model, o kalman.Observer) (_ kalman.Model, err error) {
	if s.possible && s.first.Dynamics == nil {
		s.first, err = m.ShareGainsOf(ctx, o)
	}
	if !s.possible || !slices.Equal(m.Prior.Cov.Data, s.first.Prior.Cov.Data) {
		return m, err
	}
	lent := s.first
	lent.Prior.Mean, lent.Times = m.Prior.Mean, m.Times
	return lent, err
}
