package jobs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
)

// forecastFiles writes a forecast's artifacts.
type forecastFiles struct {
	attempt *attempt
	*kvae.Forecast
	data    kvae.Data
	picture camera.Picture
	clip    int
}

// saveFrames writes frames.npy a piece at a time. It returns the shown clip's frames, and the time spent decoding.
func (f forecastFiles) saveFrames(ctx context.Context) (shown [][]uint8, decoding time.Duration, err error) {
	p, rows := f.picture, len(f.Times)
	shape := []int{len(f.Field), rows, p.Height, p.Width}
	if p.Channels > 1 {
		shape = append(shape, p.Channels)
	}
	piece := max(1, 4<<20/(p.Width*p.Height*p.Channels))
	err = f.attempt.artifact(ctx, "frames.npy", func(w io.Writer) error {
		stream, err := npz.NewStream[uint8](w, shape...)
		if err != nil {
			return err
		}
		for clip := range f.Field {
			f.attempt.report(Progress{Stage: "decoding", Fraction: 0.5 + 0.3*float64(clip)/float64(len(f.Field))})
			for from := 0; from < rows; from += piece {
				start := time.Now()
				frames, err := f.Frames(ctx, clip, from, min(from+piece, rows))
				decoding += time.Since(start)
				for _, frame := range frames {
					err = cmp.Or(err, stream.Write(frame))
				}
				if err != nil {
					return err
				}
				if clip == f.clip {
					shown = append(shown, frames...)
				}
			}
		}
		return stream.Close()
	})
	return shown, decoding, err
}

// saveSamples writes samples.npy: [sample][step][vertex], for the rows after the last observed one.
func (f forecastFiles) saveSamples(ctx context.Context) error {
	if len(f.Samples) == 0 {
		return nil
	}
	steps, outputs := f.Samples[0].Rows-1, f.Samples[0].Cols
	return f.attempt.artifact(ctx, "samples.npy", func(w io.Writer) error {
		stream, err := npz.NewStream[float64](w, len(f.Samples), steps, outputs)
		for _, sample := range f.Samples {
			if err == nil && !dense.Finite(sample.Data) {
				err = errors.New("the computation broke down: a sampled future is not finite")
			}
			if err != nil {
				return err
			}
			err = stream.Write(sample.Data[outputs:])
		}
		return cmp.Or(err, stream.Close())
	})
}

// draw writes field.npz, field.png and the videos.
func (f forecastFiles) draw(ctx context.Context, decoded [][]uint8) error {
	const samplesShown = 5
	fld := field{domain: f.data.Domain, times: f.Times, observed: f.Observed, clips: f.Field}
	if err := fld.save(ctx, f.attempt); err != nil {
		return err
	}
	movie := render.Movie{Times: f.Times, Observed: f.Observed}
	if video := f.data.Video; video != nil {
		filmed := make([][]uint8, f.Observed)
		for i, row := range f.FrameRows {
			filmed[row] = video.Bytes(f.clip, i)
		}
		movie.Panels = append(movie.Panels, framesPanel("video", f.picture, filmed))
	}
	movie.Panels = append(movie.Panels, framesPanel("model", f.picture, decoded))
	movie.Panels = append(movie.Panels, fld.panels(f.clip, f.Samples[:min(len(f.Samples), samplesShown)]...)...)
	return cores.All(
		func() error { return f.attempt.movie(ctx, "forecast", movie) },
		func() error { return fld.plot(ctx, f.attempt, f.clip) },
	)
}
