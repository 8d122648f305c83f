package jobs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
)

const (
	// samplesShown are drawn in the video.
	samplesShown = 5
	// pieceValues is about how many values of the frames or the futures are worked out at once.
	pieceValues = 1 << 20
)

// forecastFiles writes a forecast's artifacts.
type forecastFiles struct {
	attempt *attempt
	*video.Forecast
	spec  *ForecastSpec
	data  video.Data
	model *video.Model
}

// saveFrames writes frames.npy a piece at a time: in bytes if the model was trained on them, and otherwise in the footage's units.
// It returns the time spent rendering.
func (f forecastFiles) saveFrames(ctx context.Context) (rendering time.Duration, err error) {
	err = f.attempt.artifact(ctx, "frames.npy", func(w io.Writer) error {
		if f.model.Levels != (kvae.Levels{White: math.MaxUint8}) {
			return writeFrames(ctx, w, f, &rendering, func(frame []float32) []float32 { return frame })
		}
		pixels := make([]uint8, f.model.Picture.Size())
		return writeFrames(ctx, w, f, &rendering, func(frame []float32) []uint8 {
			camera.Quantise(pixels, frame, 0, math.MaxUint8)
			return pixels
		})
	})
	return rendering, err
}

func writeFrames[T uint8 | float32](ctx context.Context, w io.Writer, f forecastFiles, rendering *time.Duration, convert func([]float32) []T) error {
	p, rows := f.model.Picture, len(f.Times)
	shape := []int{len(f.Field), rows, p.Height, p.Width}
	if p.Channels > 1 {
		shape = append(shape, p.Channels)
	}
	stream, err := npz.NewStream[T](w, shape...)
	if err != nil {
		return err
	}
	total := len(f.Field) * rows
	piece := slices.Collect(slices.Chunk(make([]float32, min(max(pieceValues/p.Size(), 1), total)*p.Size()), p.Size()))
	for first := 0; first < total; first += len(piece) {
		f.attempt.report(Progress{Stage: "decoding", Fraction: 0.5 + 0.3*float64(first)/float64(total)})
		start, frames := time.Now(), piece[:min(len(piece), total-first)]
		err := cores.Each(len(frames), func(i int) error { return f.Render(ctx, frames[i], (first+i)/rows, (first+i)%rows) })
		*rendering += time.Since(start)
		for _, frame := range frames {
			err = cmp.Or(err, stream.Write(convert(frame)))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return stream.Close()
}

// saveSamples writes samples.npy a piece at a time: [sample][step][vertex], for the rows after the last observed one. It returns the first few.
func (f forecastFiles) saveSamples(ctx context.Context) (shown []dense.Matrix, err error) {
	count, steps, outputs := *f.spec.Samples, f.spec.Steps, f.Field[0].Mean.Cols
	if count == 0 || steps == 0 {
		return nil, nil
	}
	draw := f.Futures(ctx, f.spec.Seed)
	err = f.attempt.artifact(ctx, "samples.npy", func(w io.Writer) error {
		stream, err := npz.NewStream[float64](w, count, steps, outputs)
		for first, piece := 0, max(pieceValues/(steps*outputs), 2); first < count && err == nil; first += piece {
			samples := make([]dense.Matrix, min(piece, count-first))
			err = cores.Each(len(samples), func(i int) (err error) {
				if samples[i], err = draw(first + i); err == nil && !dense.Finite(samples[i].Data) {
					err = errors.New("the computation broke down: a sampled future is not finite")
				}
				return err
			})
			for i := 0; i < len(samples) && err == nil; i++ {
				if err = stream.Write(samples[i].Data[outputs:]); len(shown) < samplesShown {
					shown = append(shown, samples[i])
				}
			}
		}
		if err != nil {
			return err
		}
		return stream.Close()
	})
	return shown, err
}

// draw writes field.npz, field.png and the video.
func (f forecastFiles) draw(ctx context.Context, samples []dense.Matrix) error {
	whole := field{domain: f.data.Domain, times: f.Times, observed: f.Observed}
	for clip, band := range f.Field {
		whole.add(append([]statfem.Band{band}, f.Others[clip]...)...)
	}
	if err := whole.save(ctx, f.attempt); err != nil {
		return err
	}
	return cores.All(
		func() error {
			movie, err := f.movie(ctx, whole, samples)
			if err != nil {
				return err
			}
			return f.attempt.movie(ctx, "forecast", movie)
		},
		func() error { return whole.plot(ctx, f.attempt, f.spec.Clip) },
	)
}

func (f forecastFiles) movie(ctx context.Context, whole field, samples []dense.Matrix) (render.Movie, error) {
	clip, picture := f.spec.Clip, f.model.Picture
	thin, rows := whole.thinned(clip)
	filmed, rendered := make([][]float32, len(rows)), make([][]float32, len(rows))
	for i, row := range rows {
		if frame, found := slices.BinarySearch(f.FrameRows, row); found {
			filmed[i] = make([]float32, picture.Size())
			f.data.Footage.Read(filmed[i], clip, frame)
		}
		rendered[i] = make([]float32, picture.Size())
		if err := f.Render(ctx, rendered[i], clip, row); err != nil {
			return render.Movie{}, err
		}
	}
	movie := thin.movie()
	black, white := contrast(slices.Concat(filmed[:thin.observed], rendered[:max(thin.observed, 1)]))
	if f.data.Footage != nil {
		movie.Panels = append(movie.Panels, framesPanel("video", picture, filmed, black, white))
	}
	for i, sample := range samples {
		first := len(f.Times) - sample.Rows
		from, _ := slices.BinarySearch(rows, first)
		samples[i] = pickRows(sample, rows[from:], first)
	}
	movie.Panels = slices.Concat(movie.Panels, []render.Panel{framesPanel("model", picture, rendered, black, white)}, thin.panels(0, samples...))
	return movie, nil
}
