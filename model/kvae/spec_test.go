package kvae

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

func TestTheNetworkIsAlignedOnlyIfThePictureIs(t *testing.T) {
	for name, c := range map[string]struct {
		change func(row []uint8, y int)
		want   nn.Architecture
	}{
		"as filmed": {func([]uint8, int) {}, nn.Aligned},
		"mirrored":  {func(row []uint8, _ int) { slices.Reverse(row) }, nn.CNN},
		"sheared":   {func(row []uint8, y int) { copy(row, slices.Concat(row[y/2:], row[:y/2])) }, nn.CNN},
		"with a margin": {func(row []uint8, _ int) {
			for x, whole := 0, slices.Clone(row); x < len(row); x++ {
				row[x] = whole[min(x*5/4, len(row)-1)]
			}
		}, nn.CNN},
	} {
		video := scene.StirredRod(0.05).Shoot(1, 64, 2).Measured(65).Video
		for _, clip := range video.Clips {
			for y := range 2 * video.Height {
				c.change(clip.Pixels[y*video.Width:][:video.Width], y%video.Height)
			}
		}
		spec, err := Spec{}.Resolve(ShapeOf(adapt.Footage(video)), domainOf(t, rod()))
		if err != nil || spec.Network != c.want || spec.Likelihood != nn.Gaussian {
			t.Errorf("%s: %+v, %v", name, spec, err)
		}
		if again, _ := spec.Resolve(ShapeOf(adapt.Footage(video)), domainOf(t, rod())); again != spec {
			t.Errorf("%s: resolving again gave %+v after %+v", name, again, spec)
		}
	}
}

func TestResolveRefusesAtTheField(t *testing.T) {
	shape, d := ShapeOf(adapt.Footage(scene.Pulse(4, 1).Shoot(1, 1, 2).Video)), domainOf(t, ring(4))
	for field, spec := range map[string]Spec{
		"network": {Network: "resnet"}, "dynamics": {Dynamics: "magic"}, "likelihood": {Likelihood: "poisson"},
		"steps": {Steps: -1}, "max_steps": {Steps: 1, MaxSteps: 1}, "batch": {Batch: MaxBatch + 1},
		"window": {Window: 1}, "states": {States: 4}, "latent": {Latent: 1 << 20}, "learning_rate": {LearningRate: -1},
	} {
		_, err := spec.Resolve(shape, d)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field {
			t.Errorf("%+v gave %v", spec, err)
		}
	}
}

func TestWithheldFramesAreNeverDealt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		video := &camera.Footage{}
		for _, length := range rapid.SliceOfN(rapid.IntRange(1, 200), 1, 25).Draw(t, "lengths") {
			video.Clips = append(video.Clips, camera.Clip{Times: make([]float64, length)})
		}
		s := newSplit(video, rapid.IntRange(2, 64).Draw(t, "window"), rapid.Uint64().Draw(t, "seed"))
		dealt := map[int]bool{}
		for slot := range len(s.pieces) {
			w := s.deal(slot)
			dealt[w.Clip] = true
			overlaps := slices.ContainsFunc(s.withheld, func(h camera.Window) bool { return h.Clip == w.Clip && h.From < w.To })
			if overlaps || w.From < 0 || w.Length() < 1 || w.Length() > s.length || w.To > len(video.Clips[w.Clip].Times) {
				t.Fatalf("dealt %+v, and withheld %+v", w, s.withheld)
			}
		}
		if len(dealt) != len(s.learned) || !dealt[0] {
			t.Fatalf("an epoch dealt %d clips of %d", len(dealt), len(s.learned))
		}
	})
}

func TestTheRateFallsOnceTheLossHasSettled(t *testing.T) {
	s := newSchedule(Spec{MaxSteps: 1000}, true)
	if s.settle(300, []float64{9, 8, 7, 6, 5, 4}, 0.1); s.Settled {
		t.Error("a falling loss has settled")
	}
	if s.settle(300, []float64{9, 4.1, 3.9, 4, 4, 3.9, 4}, 0.1); !s.Settled || s.End != 500 || s.rate(300) != 1 || s.rate(400) != 0.5 || !s.recalibrates(300) {
		t.Errorf("a level loss gave %+v", s)
	}
}
