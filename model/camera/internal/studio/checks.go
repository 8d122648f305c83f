package studio

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"gonum.org/v1/gonum/floats"
)

// Reloaded checks that a camera, once stored and loaded, reads and renders a frame alone as it did within its clip.
func Reloaded(t *testing.T, kind camera.Kind, domain *statfem.Domain, footage *camera.Footage) {
	const frame = 7
	first := testbed.Must(kind.Offer(t.Context(), footage, domain, ""))(t).Camera
	second := testbed.Must(kind.Load(testbed.Must(first.Store())(t), domain))(t)
	whole := testbed.Must(first.Read(t.Context(), footage, 0))(t)
	alone := testbed.Must(second.Read(t.Context(), footage.Excerpt(0, []int{frame}), 0))(t)
	if !floats.Same(whole.Values.Row(frame), alone.Values.Row(0)) || !floats.Same(whole.Variances.Row(frame), alone.Variances.Row(0)) {
		t.Errorf("read %v, and then %v", whole.Values.Row(frame), alone.Values.Row(0))
	}
	if !slices.Equal(first.Sites(), second.Sites()) {
		t.Error("the sites differ")
	}
	if !slices.Equal(render(t, first, footage, whole.Values.Row(frame), whole.ConditionsAt(frame)), render(t, second, footage, alone.Values.Row(0), alone.ConditionsAt(0))) {
		t.Error("the renderings differ")
	}
	for _, v := range []float64{math.NaN(), 1e30, -1e30} {
		render(t, second, footage, slices.Repeat([]float64{v}, len(second.Sites())), nil)
	}
}

func render(t *testing.T, c camera.Camera, footage *camera.Footage, values, conditions []float64) []float32 {
	dst := make([]float32, footage.Size())
	if err := c.Render(t.Context(), dst, values, conditions); err != nil || slices.ContainsFunc(dst, func(v float32) bool { return math.IsNaN(float64(v)) }) {
		t.Errorf("rendering %.3g gives NaN or %v", values[0], err)
	}
	return dst
}

// Survives checks that a kind reads footage in odd units, with masked pixels and with lost frames as it reads the plain
// footage, that it offers or declines the smallest clips without failing, and that it can be cancelled.
func Survives(t *testing.T, kind camera.Kind, domain *statfem.Domain, scene Scene) {
	scene.Frames = 30
	plain := scene.Film(1, Wall)
	read := func(footage *camera.Footage) *camera.Reading {
		c := testbed.Must(kind.Offer(t.Context(), footage, domain, ""))(t).Camera
		reading := testbed.Must(c.Read(t.Context(), footage, 0))(t)
		render(t, c, footage, reading.Values.Row(3), reading.ConditionsAt(3))
		return reading
	}
	frames := make([][]float32, scene.Frames)
	const lost, dark = 3, 9
	for k := range frames {
		frames[k] = make([]float32, plain.Size())
		plain.Read(frames[k], 0, k)
		for i := range frames[k] {
			if frames[k][i] *= 1e-6; k == lost || i%scene.Width < 5 && i < 10*scene.Width {
				frames[k][i] = float32(math.NaN())
			} else if k == dark {
				frames[k][i] = 0
			}
		}
	}
	want := read(plain)
	got := Compare(read(camera.FromFloats(plain.Picture, plain.Clips, [][][]float32{frames})), func(frame, site int) (float64, bool) {
		return want.Values.At(frame, site), frame != lost && frame != dark
	})
	if !(got.Error < 0.05 && got.Seen > 0.98) {
		t.Errorf("in other units and with gaps: %v", got)
	}
	for _, size := range [][3]int{{1, 1, 5}, {1, 9, 5}, {9, 1, 5}, {8, 8, 1}, {scene.Width, scene.Height, 1}, {scene.Width, scene.Height, 2}, {scene.Width, scene.Height, 6}} {
		scene.Width, scene.Height, scene.Frames = size[0], size[1], size[2]
		_, err := camera.Choose(t.Context(), []camera.Kind{{Name: kind.Name, Offer: kind.Offer, Suits: func(*statfem.Domain, camera.Response) bool { return true }}}, camera.Spec{}, scene.Film(1, Wall), domain)
		if _, declined := errors.AsType[camera.Declined](err); err != nil && !declined {
			t.Errorf("%v: %v", size, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := kind.Offer(ctx, plain, domain, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
}
