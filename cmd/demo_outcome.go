package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/internal/scene"
)

// demoOutcome is the demo's forecast beside the truth. The fields are [time][x].
type demoOutcome struct {
	film                      scene.Film
	times, x, mean, sd, truth []float64
	pixels                    []uint8
}

func readDemoOutcome(film scene.Film, field, frames []byte) (*demoOutcome, error) {
	o := &demoOutcome{film: film}
	archive, err := npz.OpenArchive(bytes.NewReader(field), int64(len(field)))
	if err != nil {
		return nil, err
	}
	for name, values := range map[string]*[]float64{"t": &o.times, "x": &o.x, "mean": &o.mean, "sd": &o.sd} {
		array, err := archive.Open(name)
		if err != nil {
			return nil, err
		}
		if *values, err = array.Floats(); err != nil {
			return nil, err
		}
	}
	points := make([][2]float64, len(o.x))
	for i, x := range o.x {
		points[i][0] = x
	}
	o.truth = film.Truth[0].Sample(points, o.times)
	array, err := npz.Open(bytes.NewReader(frames), int64(len(frames)))
	if err != nil {
		return nil, err
	}
	o.pixels, err = io.ReadAll(array.Raw())
	return o, err
}

func (o *demoOutcome) print(c console) {
	seen, ahead := demoSeen*len(o.x), demoSeen*o.film.FrameSize()
	filmed := o.film.Clips[0].Pixels
	repeated := slices.Repeat(o.film.Frame(0, demoSeen-1), demoAhead)
	fmt.Fprintf(c.out, "field error, frames seen:      %5.2f%%\n", 100*scene.RelativeError(o.mean[:seen], o.truth[:seen]))
	fmt.Fprintf(c.out, "field error, forecast:         %5.2f%%\n", 100*scene.RelativeError(o.mean[seen:], o.truth[seen:]))
	fmt.Fprintf(c.out, "wrong pixels in the forecast:  %5.2f%% (repeating the last frame: %.1f%%)\n",
		100*scene.WrongPixels(o.pixels[ahead:], filmed[ahead:]), 100*scene.WrongPixels(repeated, filmed[ahead:]))
}

// draw writes demo.gif and field.png.
func (o *demoOutcome) draw(ctx context.Context, folder string) error {
	size := o.film.FrameSize()
	frames := func(title string, pixels []uint8) render.Frames {
		return render.Frames{Title: title, Width: o.film.Width, Height: o.film.Height, Channels: 1,
			At: func(row int) []uint8 { return pixels[row*size:][:size] }}
	}
	movie := render.Movie{Times: o.times, Observed: demoSeen, Panels: []render.Panel{
		frames("truth", o.film.Clips[0].Pixels),
		frames("model", o.pixels),
		render.Curve{Title: "field and 90% band", X: o.x, Mean: o.mean, SD: o.sd, Truth: o.truth},
	}}
	miss := make([]float64, len(o.mean))
	for i := range miss {
		miss[i] = o.mean[i] - o.truth[i]
	}
	over := func(title string, values []float64) render.Map {
		return render.Map{Title: title, Times: o.times, X: o.x, Values: values, Marks: o.times[demoSeen-1 : demoSeen]}
	}
	return errors.Join(
		createFile(filepath.Join(folder, "demo.gif"), func(w io.Writer) error { return movie.GIF(ctx, w) }),
		createFile(filepath.Join(folder, "field.png"), func(w io.Writer) error {
			return render.SpaceTime(w, over("field", o.mean), over("field minus truth", miss), over("sd", o.sd))
		}),
	)
}
