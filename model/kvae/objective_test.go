package kvae

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Adam's first momentum is a tenth of the gradient, which lets the whole chain be held against differences of the loss.
func TestTheStepClimbsTheBound(t *testing.T) {
	physics := rod()
	physics.Noise = statfem.Noise{Process: new(0.3), Length: new(0.1), Observation: new(0.005)}
	film := scene.StirredRod(0.05).Shoot(1, 3, 6).Measured(33)
	tr, err := newTrainer(t.Context(), Spec{Network: nn.Aligned, Steps: 1}, adapt.Footage(film.Video), domainOf(t, physics), "", Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	// Windows that do not start a clip have no anchor, which is no part of the bound.
	b := &batch{windows: []camera.Window{{From: 1, To: 6}, {Clip: 1, From: 2, To: 6}}}
	start := tr.network.State()
	loss := func(direction []float32, step float32, learn bool) float64 {
		moved := start
		moved.Weights = slices.Clone(start.Weights)
		for i, d := range direction {
			moved.Weights[i] += step * d
		}
		if err := tr.network.Restore(moved); err != nil {
			t.Fatal(err)
		}
		s, err := tr.objective(t.Context(), b, randomFor(1, streamStep, 0), learn)
		if err != nil {
			t.Fatal(err)
		}
		return s.loss
	}
	loss(nil, 0, true)
	norm := tr.network.Update(0, 1/float64(b.filmed()), math.Inf(1))
	direction := tr.network.State().Momentum
	step := float32(1e-3 / (0.1 * norm))
	slope := (loss(direction, -step, false) - loss(direction, step, false)) / 2e-3
	atMost(t, "the gradient's error", math.Abs(slope/norm-1), 0.01)
}

func BenchmarkTrain(b *testing.B) {
	physics := ring(4)
	physics.Noise = statfem.Noise{Process: new(0.005), Length: new(0.2), Observation: new(0.01)}
	video, domain := adapt.Footage(scene.Pulse(4, 1).Shoot(1, 200, 40).Measured(193).Video), domainOf(b, physics)
	for _, network := range []nn.Architecture{nn.CNN, nn.MLP, nn.Aligned} {
		b.Run(string(network), func(b *testing.B) {
			frames := 0
			for b.Loop() {
				trained := testbed.Must(Train(b.Context(), Spec{Network: network, Steps: 100, Batch: 4}, video, domain, "", Hooks{}))(b)
				frames += trained.Report.FramesTrained
			}
			b.ReportMetric(float64(frames)/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
