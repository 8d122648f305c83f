package video

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestFieldAndForecastOfUnseenClips(t *testing.T) {
	slow(t)
	pulse, d := scene.Pulse(4, 3), domainOf(t, ring(4))
	m, r := train(t, kvae.Spec{}, Data{Footage: adapt.Footage(pulse.Shoot(1, 10, 40).Measured(97).Video), Domain: d})
	if r.Camera.Network != nn.Aligned || r.Scale != FromInitial {
		t.Errorf("network %s, scale %s, %d steps", r.Camera.Network, r.Scale, r.Steps)
	}
	atMost(t, "the withheld forecast's error, against repeating", r.Withheld.ForecastError/r.Withheld.RepeatError, 0.2)

	unseen := pulse.Shoot(2, 4, 100)
	f := forecast(t, m, Data{Footage: adapt.Footage(unseen.First(40).Video), Domain: d}, Query{Steps: 60})
	v := judge(f, d, unseen.Truth)
	atMost(t, "the field's error", v.seen, 0.025)
	atMost(t, "the forecast's error", v.ahead, 0.03)
	frames, err := f.Frames(t.Context(), 3, 40, 100)
	if err != nil {
		t.Fatal(err)
	}
	atMost(t, "the share of wrong pixels", scene.WrongPixels(slices.Concat(frames...), unseen.Clips[3].Pixels[40*32*32:]), 0.006)
}

func TestEveryNetworkLearnsASpeedFromAWrongGuess(t *testing.T) {
	slow(t)
	video := adapt.Footage(scene.Pulse(3.3, 3).Shoot(1, 40, 20).Measured(97).Video)
	for _, network := range []nn.Architecture{nn.CNN, nn.MLP, nn.Aligned} {
		t.Run(string(network), func(t *testing.T) {
			_, r := train(t, kvae.Spec{Network: network, Steps: 240, Batch: 1}, Data{Footage: video, Domain: domainOf(t, ring(-9, "velocity"))})
			finds(t, r, "velocity", 3.3, 0.02)
		})
	}
}

func TestSpeckleIsNotTakenForACurvedResponse(t *testing.T) {
	slow(t)
	film, random := scene.Pulse(3.3, 3).Shoot(1, 1, 80), rand.New(rand.NewPCG(1, 1))
	for k, pixel := range film.Clips[0].Pixels {
		if random.IntN(16) == 0 {
			film.Clips[0].Pixels[k] = ^pixel
		}
	}
	_, r := train(t, kvae.Spec{Network: nn.Aligned}, Data{Footage: adapt.Footage(film.Video), Domain: domainOf(t, ring(2, "velocity"))})
	finds(t, r, "velocity", 3.3, 0.01)
	atMost(t, "the interval's width", r.Parameters["velocity"].Upper-r.Parameters["velocity"].Lower, 0.04)
}

func TestEverySchemeLearnsTheSameDiffusivity(t *testing.T) {
	slow(t)
	video := adapt.Footage(scene.StirredRod(0.05).Shoot(1, 12, 30).Measured(33).Video)
	for scheme, substeps := range map[statfem.Scheme]int{statfem.Exact: 0, statfem.CrankNicolson: 4, statfem.ImplicitEuler: 32, statfem.ExplicitEuler: 64} {
		t.Run(string(scheme), func(t *testing.T) {
			physics := rod(0.02, "diffusivity")
			physics.Scheme, physics.Substeps, physics.Mesh.Elements = scheme, substeps, 20
			_, r := train(t, kvae.Spec{Steps: 150}, Data{Footage: video, Domain: domainOf(t, physics)})
			finds(t, r, "diffusivity", 0.05, 0.2)
		})
	}
}

func TestOneClipOfASmallObjectGivesItsFrequency(t *testing.T) {
	slow(t)
	physics := statfem.Physics{PDE: "oscillator", Params: numbers(map[string]float64{"frequency": 3, "damping": 0.02}), Learn: []string{"frequency", "damping"}}
	film := scene.Pendulum(0.8, 0.1).Shoot(1, 1, 300)
	// The light drifts, by more than the bob changes the picture's brightness.
	for k := range film.Clips[0].Pixels {
		film.Clips[0].Pixels[k] -= uint8(8 * k / len(film.Clips[0].Pixels))
	}
	_, r := train(t, kvae.Spec{Steps: 400}, Data{Footage: adapt.Footage(film.Video), Domain: domainOf(t, physics)})
	finds(t, r, "frequency", 0.8, 0.005)
	atMost(t, "the withheld forecast's error, against repeating", r.Withheld.ForecastError/r.Withheld.RepeatError, 0.7)
	if r.Scale != Arbitrary || !strings.Contains(r.Notes[0], "arbitrary") {
		t.Errorf("the scale is given as %s, with the notes %q", r.Scale, r.Notes)
	}
}

func TestAPlateIsReadInPatches(t *testing.T) {
	slow(t)
	zero := pdes.Boundary{Value: new(0.0)}
	d := domainOf(t, statfem.Physics{
		PDE: "heat", Params: numbers(map[string]float64{"diffusivity": 0.003}), Learn: []string{"diffusivity"},
		Mesh:     &statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 12},
		Boundary: map[string]pdes.Boundary{"left": zero, "right": zero, "top": zero, "bottom": zero},
	})
	plate := scene.Plate(0.01)
	m, r := train(t, kvae.Spec{Steps: 200}, Data{Footage: adapt.Footage(plate.Shoot(1, 10, 20).Measured(21).Video), Domain: d})
	if r.Camera.Network != nn.Aligned {
		t.Fatalf("the default network is %s", r.Camera.Network)
	}
	// The mesh is coarse enough to put the fit several percent off, which the interval must show.
	if e := r.Parameters["diffusivity"]; !(e.Lower < 0.01 && 0.01 < e.Upper && e.Upper < 1.5*e.Lower) {
		t.Errorf("the diffusivity is 0.01, and was given as %+v", e)
	}
	unseen := plate.Shoot(2, 3, 20)
	atMost(t, "the field's error", judge(forecast(t, m, Data{Footage: adapt.Footage(unseen.Video), Domain: d}, Query{}), d, unseen.Truth).seen, 0.08)
}

// front is the exact travelling wave of Burgers' equation, from 1 down to 0.
func front(viscosity float64) scene.Scene {
	s := scene.Pulse(0, 0)
	s.Step = 0.1
	s.Draw = func(random *rand.Rand) scene.Field {
		start := 0.7 + 0.6*random.Float64()
		return func(x, _, t float64) float64 { return 1 / (1 + math.Exp((x-start-t/2)/(2*viscosity))) }
	}
	return s
}

func frontPhysics(viscosity float64, learn ...string) statfem.Physics {
	return statfem.Physics{
		PDE: "burgers", Params: numbers(map[string]float64{"viscosity": viscosity}), Learn: learn,
		Mesh:     &statfem.MeshSpec{Interval: []float64{0, 3}, Elements: 64},
		Boundary: map[string]pdes.Boundary{"left": {Value: new(1.0)}, "right": {Value: new(0.0)}},
	}
}

func TestANonlinearEquationIsLearnedFromVideo(t *testing.T) {
	slow(t)
	d := domainOf(t, frontPhysics(0.2, "viscosity"))
	_, r := train(t, kvae.Spec{Steps: 300}, Data{Footage: adapt.Footage(front(0.06).Shoot(1, 6, 20).Measured(97).Video), Domain: d})
	finds(t, r, "viscosity", 0.06, 0.1)
}

func TestTheVideoWinsOverAWrongEquation(t *testing.T) {
	slow(t)
	fading, d := scene.Pulse(4, 3), domainOf(t, ring(4))
	steady := fading.Draw
	fading.Draw = func(random *rand.Rand) scene.Field {
		field := steady(random)
		return func(x, y, t float64) float64 { return field(x, y, t) * math.Exp(-2*t) }
	}
	m, _ := train(t, kvae.Spec{Steps: 300}, Data{Footage: adapt.Footage(fading.Shoot(1, 10, 40).Measured(97).Video), Domain: d})
	unseen := fading.Shoot(2, 4, 40)
	atMost(t, "the field's error", judge(forecast(t, m, Data{Footage: adapt.Footage(unseen.Video), Domain: d}, Query{}), d, unseen.Truth).seen, 0.05)
}

func TestUnitsChangeNothing(t *testing.T) {
	const length, duration, size, level = 2e-4, 1e-6, 1e8, 3e9
	estimate := func(length, duration, size, level float64) float64 {
		film := scene.StirredRod(0.05).Shoot(1, 6, 20).Measured(33)
		times := slices.Clone(film.Clips[0].Times)
		for i := range times {
			times[i] = (times[i] + 7) * duration
		}
		for i := range film.X {
			film.X[i][0] *= length
		}
		for c := range film.Clips {
			film.Clips[c].Times = times
			for i, v := range film.Clips[c].Initial {
				film.Clips[c].Initial[i] = level + size*v
			}
		}
		physics := rod(0.02*length*length/duration, "diffusivity")
		physics.Mesh.Interval[1], *physics.Boundary["left"].Value = length, level
		_, r := train(t, kvae.Spec{Steps: 40}, Data{Footage: adapt.Footage(film.Video), Domain: domainOf(t, physics)})
		return r.Parameters["diffusivity"].Estimate * duration / (length * length)
	}
	atMost(t, "the change in the estimate", math.Abs(estimate(length, duration, size, level)/estimate(1, 1, 1, 0)-1), 0.01)
}

func TestGivenStepsAndNoiseAreKept(t *testing.T) {
	physics := ring(4)
	physics.Noise = statfem.Noise{Process: new(0.005), Length: new(0.2), Observation: new(0.01)}
	_, r := train(t, kvae.Spec{Network: nn.Aligned, Steps: 7, Batch: 3}, Data{Footage: adapt.Footage(scene.Pulse(4, 1).Shoot(1, 4, 90).Measured(97).Video), Domain: domainOf(t, physics)})
	if r.Steps != 7 || r.FramesTrained != 7*3*90 || !reflect.DeepEqual(r.Noise, physics.Noise) {
		t.Errorf("%d steps trained %d frames, with the noise %+v", r.Steps, r.FramesTrained, r.Noise)
	}
}

// A run that is stopped again and again, in steps and in calibrations, must end where an unbroken one does.
func TestResumingGivesTheVerySameModel(t *testing.T) {
	pulses := adapt.Footage(scene.Pulse(4, 3).Shoot(1, 4, 12).Measured(49).Video)
	fine := frontPhysics(0.06)
	fine.Mesh.Elements = 96
	for name, c := range map[string]struct {
		spec    kvae.Spec
		video   *camera.Footage
		physics statfem.Physics
	}{
		"settling": {kvae.Spec{MaxSteps: 80}, adapt.Footage(scene.StirredRod(0.05).Shoot(1, 1, 90).Video), rod(0.05)},
		"learning": {kvae.Spec{Steps: 24, Network: nn.MLP}, pulses, ring(3, "velocity")},
		"learned":  {kvae.Spec{Steps: 24, Dynamics: kvae.Learned, States: 4}, pulses, ring(4)},
		"costly":   {kvae.Spec{Steps: 24}, adapt.Footage(front(0.06).Shoot(1, 3, 4).Measured(49).Video), fine},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "settling" {
				slow(t)
			}
			data := Data{Footage: c.video, Domain: domainOf(t, c.physics)}
			calm, calmReport := train(t, c.spec, data)
			var saved []byte
			for stops := 0; ; stops++ {
				ctx, cancel := context.WithCancel(t.Context())
				calls := 0
				m, r, err := Train(ctx, Spec{Spec: c.spec}, data, Hooks{Network: kvae.Hooks{
					Progress: func(p kvae.Progress) {
						if calls++; calls == 4 && p.Step < p.Steps {
							cancel()
						}
					},
					Checkpoint: func(write func(io.Writer) error) {
						var file bytes.Buffer
						if err := write(&file); err != nil {
							t.Error(err)
						}
						saved = file.Bytes()
					},
					Resume: func(read func(io.Reader) error) error {
						if saved == nil {
							return nil
						}
						return read(bytes.NewReader(saved))
					},
				}})
				cancel()
				if errors.Is(err, context.Canceled) && stops < 100 {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				if r.ResumedFromStep == 0 || !bytes.Equal(fileOf(t, m), fileOf(t, calm)) ||
					!reflect.DeepEqual(r.Parameters, calmReport.Parameters) || !slices.Equal(r.Curve, calmReport.Curve) {
					t.Errorf("after %d stops, the last at step %d, the model differs", stops, r.ResumedFromStep)
				}
				return
			}
		})
	}
}

func TestTrainingFailsWithTheReason(t *testing.T) {
	still, shuffled := scene.Pulse(0, 0).Shoot(1, 2, 5), scene.Pulse(4, 3).Shoot(1, 8, 10).Measured(49)
	for i, other := range scene.Pulse(4, 3).Shoot(2, 8, 10).Clips {
		shuffled.Clips[i].Pixels = other.Pixels
	}
	pulses := adapt.Footage(scene.Pulse(4, 3).Shoot(1, 3, 10).Measured(49).Video)
	for _, c := range []struct {
		reason string
		spec   kvae.Spec
		video  *camera.Footage
	}{
		{"diverged", kvae.Spec{Network: nn.MLP, Steps: 60, Batch: 1, LearningRate: 1e8}, pulses},
		{"diverged", kvae.Spec{Network: nn.MLP, Steps: 60, Batch: 1, LearningRate: 10}, pulses},
		{"nothing moves", kvae.Spec{}, adapt.Footage(still.Video)},
		{"could not learn to read the field", kvae.Spec{Network: nn.Aligned, MaxSteps: 40}, adapt.Footage(shuffled.Video)},
	} {
		_, _, err := Train(t.Context(), Spec{Spec: c.spec}, Data{Footage: c.video, Domain: domainOf(t, ring(4))}, Hooks{})
		if err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%+v: the error is %v, not %q", c.spec, err, c.reason)
		}
	}
}
