// Package scene films exact solutions of equations, for the demo, the examples
// and the tests. It uses no finite elements, so it is a truth to hold them against.
package scene

import (
	"io"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/npz"
)

// Field is one solution, at any place and time.
type Field func(x, y, t float64) float64

// Scene is a family of solutions on a line [0, Length] or a square of that side, and the camera that films them.
type Scene struct {
	Length float64
	// Dim is 1 for a line, 2 for a square, and 0 for a single variable.
	Dim int
	// Step is the time between frames.
	Step          float64
	Width, Height int
	// Draw picks one solution.
	Draw   func(*rand.Rand) Field
	Camera Camera
}

// Film is a video with the solutions that its clips show.
type Film struct {
	*dataset.Video
	Truth []Field
	scene Scene
}

// Shoot films fresh solutions.
func (s Scene) Shoot(seed uint64, clips, frames int) Film {
	random := rand.New(rand.NewPCG(seed, 0))
	film := Film{Video: &dataset.Video{Width: s.Width, Height: s.Height, Channels: 1, Binary: true}, scene: s}
	times := make([]float64, frames)
	for i := range times {
		times[i] = float64(i) * s.Step
	}
	for range clips {
		field := s.Draw(random)
		clip := dataset.Clip{Times: times, Pixels: make([]uint8, 0, frames*film.FrameSize())}
		for _, t := range times {
			clip.Pixels = s.expose(clip.Pixels, field, t, random)
		}
		for _, pixel := range clip.Pixels {
			film.Binary = film.Binary && (pixel == 0 || pixel == 255)
		}
		film.Clips, film.Truth = append(film.Clips, clip), append(film.Truth, field)
	}
	return film
}

// expose appends one frame.
func (s Scene) expose(pixels []uint8, field Field, t float64, random *rand.Rand) []uint8 {
	values := make([]float64, s.Width)
	for row := range s.Height {
		up := 1 - (float64(row)+0.5)/float64(s.Height)
		for column := range s.Width {
			across := (float64(column) + 0.5) / float64(s.Width)
			if row == 0 || s.Dim == 2 {
				values[column] = field(across*s.Length, up*s.Length, t)
			}
			pixels = append(pixels, uint8(255*min(max(s.Camera(values[column], across, up, random), 0), 1)+0.5))
		}
	}
	return pixels
}

// Measured returns the film with each clip's first state recorded, at this many points along each side.
func (f Film) Measured(points int) Film {
	video := *f.Video
	video.X, video.Dim, video.Clips = nil, f.scene.Dim, nil
	spacing := f.scene.Length / float64(points-1)
	for i := range points {
		video.X = append(video.X, [2]float64{float64(i) * spacing})
		for j := 1; j < points && f.scene.Dim == 2; j++ {
			video.X = append(video.X, [2]float64{float64(i) * spacing, float64(j) * spacing})
		}
	}
	for i, clip := range f.Clips {
		clip.Initial = f.Truth[i].Sample(video.X, clip.Times[:1])
		video.Clips = append(video.Clips, clip)
	}
	f.Video = &video
	return f
}

// First returns the film cut to its first frames.
func (f Film) First(frames int) Film {
	video := *f.Video
	video.Clips = nil
	for _, clip := range f.Clips {
		clip.Times, clip.Pixels = clip.Times[:frames], clip.Pixels[:frames*f.FrameSize()]
		video.Clips = append(video.Clips, clip)
	}
	f.Video = &video
	return f
}

// Sample returns the field as [time][point].
func (field Field) Sample(points [][2]float64, times []float64) []float64 {
	values := make([]float64, 0, len(times)*len(points))
	for _, t := range times {
		for _, p := range points {
			values = append(values, field(p[0], p[1], t))
		}
	}
	return values
}

// WriteNPZ writes the film as a file to upload.
func (f Film) WriteNPZ(out io.Writer) error {
	var pixels []uint8
	var x, initial []float64
	for _, clip := range f.Clips {
		pixels, initial = append(pixels, clip.Pixels...), append(initial, clip.Initial...)
	}
	for _, p := range f.X {
		x = append(x, p[:f.Dim]...)
	}
	w, times := npz.NewWriter(out), f.Clips[0].Times
	err := npz.Add(w, "frames", pixels, len(f.Clips), len(times), f.Height, f.Width)
	add := func(name string, values []float64, shape ...int) {
		if err == nil && len(values) > 0 {
			err = npz.Add(w, name, values, shape...)
		}
	}
	add("t", times, len(times))
	add("x", x, []int{len(f.X), 2}[:f.Dim]...)
	add("initial", initial, len(f.Clips), len(f.X))
	if err != nil {
		return err
	}
	return w.Close()
}
