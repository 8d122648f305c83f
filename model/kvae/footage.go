package kvae

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// footage is a video with all that ties it to the field.
type footage struct {
	*tune.Problem
	video   *camera.Footage
	network *nn.Network
	sites   *sites
	// physical is set where the state is the field, so that a known first state can start the filter.
	physical bool
}

func newFootage(video *camera.Footage, domain *statfem.Domain, network *nn.Network, dynamics Dynamics, reads string) (*footage, error) {
	s := newSites(network.Spec(), domain)
	for i := range s.probes {
		s.probes[i].Formula = reads
	}
	starts, err := tune.NewStarts(video, domain, s.probes)
	return &footage{&tune.Problem{Domain: domain, Sites: s.probes, Step: video.Step(), Starts: starts}, video, network, s, dynamics == Physics}, err
}

func (f *footage) appendFrames(frames [][]uint8, windows ...camera.Window) [][]uint8 {
	for _, w := range windows {
		for i := w.From; i < w.To; i++ {
			frames = append(frames, f.video.Bytes(w.Clip, i))
		}
	}
	return frames
}

// encoding returns what the encoder should read from a clip's first frame.
func (f *footage) encoding(clip int) []float64 {
	values := f.Starts.Encoding(clip)
	f.sites.fillBlind(dense.From(1, len(values), values), 0)
	return values
}

// encode returns the encoder's mean, a row for each frame.
func encode(ctx context.Context, network *nn.Network, frames [][]uint8) (dense.Matrix, error) {
	encoded := dense.New(len(frames), network.Spec().Latents())
	if err := network.Infer(ctx, frames, encoded.Data, nil); err != nil {
		return encoded, err
	}
	if !dense.Finite(encoded.Data) {
		return encoded, diverged("the encoder's output")
	}
	return encoded, nil
}

// records encodes the windows.
func (f *footage) records(ctx context.Context, windows []camera.Window) ([]tune.Record, error) {
	encoded, err := encode(ctx, f.network, f.appendFrames(nil, windows...))
	if err != nil {
		return nil, err
	}
	records, first := make([]tune.Record, len(windows)), 0
	for i, w := range windows {
		records[i] = f.record(w, encoded.Slice(first, first+w.Length(), 0, encoded.Cols))
		first += w.Length()
	}
	return records, nil
}

// record is a window's encoded frames as the filter reads them. Unless a site is blind, it shares their storage.
func (f *footage) record(w camera.Window, encoded dense.Matrix) tune.Record {
	r := tune.Record{Times: f.video.Clips[w.Clip].Times[w.From:w.To], Readings: encoded}
	if w.From == 0 && f.Starts != nil && f.physical {
		r.Initial, r.Rate = f.Starts.Unknowns(w.Clip)
	}
	if len(f.sites.blind) > 0 {
		r.Readings = encoded.Clone()
		f.sites.fillBlind(r.Readings, math.NaN())
	}
	return r
}
