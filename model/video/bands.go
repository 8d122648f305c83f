package video

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// viewKey is the one name in the values at which a forecast's bands are tracked: which of its views, where the first is the best.
const viewKey = "view"

// track fills in every clip. The query's comes first, and those that are like it share its covariances.
func (f *Forecast) track(ctx context.Context) error {
	f.Field, f.expected = make([]statfem.Band, len(f.takes)), make([]dense.Matrix, len(f.takes))
	f.Others, f.doubted = make([][]statfem.Band, len(f.takes)), make([]dense.Matrix, len(f.views)-1)
	shown := f.takes[f.query.Clip]
	best := f.views[0]
	shares := func(i int) bool {
		return i != f.query.Clip && len(best.gauges.sensors) == 0 && shown.like(f.takes[i]) &&
			(best.instrument == nil || best.instrument.Linear() && best.system().Linear())
	}
	var templates []kalman.Model
	for i := 0; i < len(f.takes) && templates == nil; i++ {
		if shares(i) {
			var err error
			if templates, err = f.shareGains(ctx, shown); err != nil {
				return err
			}
		}
	}
	first, err := f.trackClip(ctx, f.query.Clip, nil, nil)
	if err != nil {
		return err
	}
	f.Notes = first.Notes
	var done atomic.Int64
	return cores.Each(len(f.takes), func(i int) (err error) {
		if shares(i) {
			_, err = f.trackClip(ctx, i, &first, templates)
		} else if i != f.query.Clip {
			_, err = f.trackClip(ctx, i, nil, nil)
		}
		if f.query.Progress != nil {
			f.query.Progress(float64(done.Add(1)) / float64(len(f.takes)))
		}
		return err
	})
}

// SharedGainBytes bounds the memory of the gains that a forecast's clips share.
const SharedGainBytes = 256 << 20

// shareGains returns a take's model under each view, with its gains worked out. Those hold a covariance for every row, so for a long forecast it returns none.
func (f *Forecast) shareGains(ctx context.Context, t take) ([]kalman.Model, error) {
	templates := []kalman.Model{}
	for _, v := range f.views {
		space, err := v.space(ctx, t, f.Times)
		if err != nil {
			return nil, err
		}
		if side := space.Model.Prior.Cov.Rows + t.Values.Cols; 16*len(f.views)*len(f.Times)*side*side > SharedGainBytes {
			break
		}
		template, err := space.Model.ShareGainsOf(ctx, space.Observer)
		if err != nil {
			return nil, err
		}
		templates = append(templates, template)
	}
	return templates, nil
}

func (f *Forecast) trackClip(ctx context.Context, clip int, like *fit.Tracked, templates []kalman.Model) (tracked fit.Tracked, err error) {
	build := func(ctx context.Context, values infer.Values) (observe.StateSpace, error) {
		view := int(values[viewKey])
		space, err := f.views[view].space(ctx, f.takes[clip], f.Times)
		if mean := space.Model.Prior.Mean; view < len(templates) {
			space.Model = templates[view]
			space.Model.Prior.Mean = mean
		}
		if view > 0 && clip == f.query.Clip {
			space.Watch = func(s kalman.Smoothed) { f.keepFuture(view, s) }
		}
		return space, err
	}
	var doubts []infer.Values
	for view := 1; view < len(f.views); view++ {
		doubts = append(doubts, infer.Values{viewKey: float64(view)})
	}
	f.expected[clip] = dense.New(len(f.Times), f.takes[clip].Values.Cols)
	visit := func(s kalman.Smoothed) {
		if f.views[0].expect(f.expected[clip].Row(s.Row), s.Mean); clip == f.query.Clip && s.Row == f.lastRow() {
			f.last = s.Clone()
		}
	}
	if like != nil {
		tracked, err = like.Again(ctx, build, nil, doubts, visit)
	} else {
		tracked, err = fit.Track(ctx, build, nil, doubts, visit)
	}
	if err != nil {
		return tracked, err
	}
	f.Field[clip], f.Others[clip] = tracked.Bands[0], tracked.Bands[1:]
	return tracked, nil
}

// AddBias widens a band by the reading's lasting error. A boundary that holds the field is known whatever the camera reads.
func AddBias(band statfem.Band, bias float64) {
	for k, sd := range band.SD.Data {
		if sd > 1e-9*bias {
			band.SD.Data[k] = math.Sqrt(sd*sd + bias*bias)
		}
	}
}

// lastRow is the one from which the futures start.
func (f *Forecast) lastRow() int { return max(f.Observed-1, 0) }

// keepFuture notes the field of the query's clip under a doubt, from the last observed row on.
func (f *Forecast) keepFuture(view int, s kalman.Smoothed) {
	field, kept := f.views[view].fields[0], &f.doubted[view-1]
	if kept.Rows == 0 {
		*kept = dense.New(len(f.Times)-f.lastRow(), field.C.Rows)
	}
	if s.Row >= f.lastRow() {
		field.Mean(kept.Row(s.Row-f.lastRow()), s.Mean)
	}
}

// Futures returns the function that draws the i-th future of the query's clip, which may be called from several goroutines.
// A future starts at the last observed row, or at the first without footage. It is a draw of the state onward, and of how far each doubt moves the field.
func (f *Forecast) Futures(ctx context.Context, seed uint64) func(i int) (kalman.Matrix, error) {
	first, outputs := f.lastRow(), f.Field[0].Mean.Cols
	var moves []dense.Matrix
	for _, doubted := range f.doubted {
		if doubted.Rows > 0 { // if it failed, the forecast's notes say so
			move := doubted.Clone()
			move.AddScaled(-1, f.Field[f.query.Clip].Mean.Slice(first, len(f.Times), 0, outputs))
			moves = append(moves, move)
		}
	}
	best := f.views[0]
	m := kalman.Model{Dynamics: best.linear.Dynamics, Times: f.Times[first:], Prior: f.last}
	if best.instrument != nil {
		m.Dynamics = best.instrument.Dynamics()
	}
	return func(i int) (kalman.Matrix, error) {
		// PCG's first outputs are alike for nearby seeds, so they are scattered first.
		mixer := rand.NewPCG(seed, uint64(i))
		random, path := rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64())), dense.New(len(m.Times), outputs)
		err := kalman.Sample(ctx, m, random, func(row int, state []float64) { best.fields[0].Mean(path.Row(row), state) })
		for _, move := range moves {
			path.AddScaled(random.NormFloat64(), move)
		}
		return path, err
	}
}
