package nn

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func pick(short, long int) int {
	if testing.Short() {
		return short
	}
	return long
}

func TestTheReferenceCNNHasItsPublishedSize(t *testing.T) {
	if got := sized(CNN, 32, 32).FLOPs(); math.Round(got/1e5) != 239 {
		t.Errorf("%v operations a frame, want 23.9 million", got)
	}
}

func TestGorgoniasMachineFindsTheSameGradient(t *testing.T) {
	testbed.UseCores(t, 1)
	e := newExample(t, awkward[1], 2)
	e.differentiate(t)
	g := e.shards[0].decoder
	want := slices.Clone(g.gradient(0))

	// The machine cannot stop between the two ways, so it is given the output's gradient up front.
	seed := vector(slices.Clone(g.result()))
	in := g.begin(passingSlot, 2)
	e.fill(e.x, span{to: 2}, in, len(in)/e.plan.tile, 1)
	e.dropGradient()
	clear(g.gradient(0))
	check(t, gorgonia.Let(g.nodes[g.input], vector(in)))
	check(t, gorgonia.Let(g.nodes[g.seed], seed))
	machine := gorgonia.NewTapeMachine(g.nodes[0].Graph())
	defer machine.Close()
	check(t, machine.RunAll())
	if got := floats(g.nodes[g.gradients[0]].Value()); !slices.Equal(got, want) || slices.Max(want) == 0 {
		t.Error("the gradients differ")
	}
}

func TestTrainingIsBitIdenticalWhenBusyAndWhenResumed(t *testing.T) {
	testbed.UseCores(t, 3)
	for _, spec := range []Spec{awkward[1], awkward[3], awkward[6]} {
		alone := newExample(t, spec, 11)
		alone.SetPixelVariance(0.3)
		alone.step(t)
		checkpoint := alone.State()
		alone.step(t)
		alone.step(t)
		var jobs sync.WaitGroup
		for seed := range uint64(4) {
			spec.Seed = seed
			busy := newExample(t, spec, 11)
			busy.differentiate(t) // which Restore must forget
			check(t, busy.Restore(checkpoint))
			jobs.Go(func() {
				busy.step(t)
				busy.step(t)
				if !reflect.DeepEqual(busy.State(), alone.State()) {
					t.Errorf("%s: the resumed network differs", describe(spec))
				}
			})
		}
		jobs.Wait()
	}
}

func TestScoringAndInferenceLeaveAStepAlone(t *testing.T) {
	plain, disturbed := newExample(t, awkward[1], 4), newExample(t, awkward[1], 4)
	want := plain.differentiate(t)
	e, other := disturbed, newExample(t, awkward[1], 9)
	slices.Reverse(other.frames)
	check(t, e.Encode(t.Context(), e.frames, e.mean, e.logVariance))
	check(t, e.Infer(t.Context(), other.frames, other.mean, nil))
	check(t, e.Decode(t.Context(), other.x, other.frames))
	for _, dx := range [][]float64{e.dx, nil} {
		if got, err := e.Reconstruct(t.Context(), e.x, e.frames, dx); got != want || err != nil {
			t.Errorf("fit %v, %v; want %v", got, err, want)
		}
	}
	check(t, e.BackEncode(t.Context(), e.dMean, e.dLogVariance))
	if !slices.Equal(disturbed.gradient(), plain.gradient()) {
		t.Error("the gradient changed")
	}
}

func TestUpdateClipsAndRefusesANaN(t *testing.T) {
	e := newExample(t, awkward[3], 3)
	e.differentiate(t)
	var squares float64
	for _, g := range e.gradient() {
		squares += g * g
	}
	e.differentiate(t)
	near(t, "norm", 1e-5, []float64{e.Update(0.1, 0.5, 2)}, []float64{0.5 * math.Sqrt(squares)})
	before := e.State()
	squares = 0
	for _, m := range before.Momentum {
		squares += float64(m * m)
	}
	near(t, "first momentum", 1e-4, []float64{math.Sqrt(squares)}, []float64{0.1 * 2})

	e.dMean[0] = math.NaN()
	e.differentiate(t)
	if norm := e.Update(0.1, 1, 2); !math.IsNaN(norm) || !reflect.DeepEqual(e.State(), before) {
		t.Errorf("norm %v, or the state moved", norm)
	}
	e.dMean[0] = 0
	e.differentiate(t)
	if norm := e.Update(0.1, 1, 2); !(norm > 0) {
		t.Errorf("the NaN lingers: norm %v", norm)
	}
}

func TestLogVariancesStartWhereAsked(t *testing.T) {
	for _, spec := range awkward {
		spec.LogVariance = -7
		e := newExample(t, spec, 1)
		check(t, e.Infer(t.Context(), e.frames, e.mean, e.logVariance))
		if slices.Min(e.logVariance) < -8 || slices.Max(e.logVariance) > -6 || slices.Min(e.mean) < -1 {
			t.Errorf("%s: means %v, log-variances %v", describe(spec), e.mean, e.logVariance)
		}
	}
}

func TestPatchesCoverEveryPixelOnce(t *testing.T) {
	for side := 1; side < 70; side++ {
		for patch := 1; patch <= side; patch++ {
			c := cut{side, patch}
			for pixel := range side {
				i, within := c.owner(pixel)
				if within < 0 || within >= patch || i >= c.count() || c.start(i)+within != pixel || c.start(i)+patch > side {
					t.Fatalf("%+v: pixel %d is number %d of patch %d", c, pixel, within, i)
				}
			}
		}
	}
	got := Spec{Network: Aligned, Height: 4, Width: 10, PatchHeight: 2, PatchWidth: 4}.Centres()
	if want := [][2]float64{{.2, .25}, {.5, .25}, {.8, .25}, {.2, .75}, {.5, .75}, {.8, .75}}; !slices.Equal(got, want) {
		t.Errorf("centres %v, want %v", got, want)
	}
}

func TestACancelStopsEveryPhase(t *testing.T) {
	e := newExample(t, awkward[3], 3)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	before := slices.Clone(e.mean)
	_, err := e.Reconstruct(ctx, e.x, e.frames, e.dx)
	for i, err := range []error{err, e.Encode(ctx, e.frames, e.mean, nil), e.BackEncode(ctx, e.dMean, e.dLogVariance), e.Decode(ctx, e.x, e.frames)} {
		if !errors.Is(err, context.Canceled) || !slices.Equal(e.mean, before) {
			t.Errorf("phase %d: %v", i, err)
		}
	}
}

func allocated(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestMemoryIsAsEstimatedAndAStepAddsNone(t *testing.T) {
	testbed.UseCores(t, 2)
	for _, spec := range []Spec{sized(Aligned, 32, 32), sized(MLP, 48, 48), sized(CNN, 64, 48)}[:pick(1, 3)] {
		e := newExample(t, spec, 60)
		first := allocated(func() {
			e.Network = must(New(spec))
			e.step(t)
			check(t, e.Infer(t.Context(), e.frames, e.mean, nil))
		})
		if estimate := spec.Memory(60); first > estimate || 4*first < estimate {
			t.Errorf("%s: took %d bytes, estimated %d", describe(spec), first, estimate)
		}
		if later := allocated(func() { e.step(t) }); later > 16<<10 {
			t.Errorf("%s: a step allocates %d bytes", describe(spec), later)
		}
	}
	if large := sized(CNN, 128, 128).Memory(16 * 400); large > 256<<20 {
		t.Errorf("a large step needs %d bytes", large)
	}
}

func TestRefusalsNameTheField(t *testing.T) {
	refused := func(field string, err error) {
		t.Helper()
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field {
			t.Errorf("got %v, want a refusal of %s", err, field)
		}
	}
	for _, c := range []struct {
		field string
		spoil func(*Spec)
	}{
		{"network", func(s *Spec) { s.Network = "rnn" }},
		{"network", func(s *Spec) { s.Height, s.Width = 2048, 2048 }},
		{"height", func(s *Spec) { s.Width = 0 }},
		{"height", func(s *Spec) { s.Height, s.Width = math.MaxInt, math.MaxInt }},
		{"channels", func(s *Spec) { s.Channels = 2 }},
		{"latent", func(s *Spec) { s.Latent = 0 }},
		{"latent", func(s *Spec) { s.Latent = math.MaxInt }},
		{"hidden", func(s *Spec) { s.Hidden = -1 }},
		{"patch_height", func(s *Spec) { s.PatchHeight = 9 }},
		{"patch_width", func(s *Spec) { s.PatchWidth = -1 }},
		{"likelihood", func(s *Spec) { s.Likelihood = "" }},
		{"log_variance", func(s *Spec) { s.LogVariance = math.NaN() }},
		{"gain", func(s *Spec) { s.Gain = 1e-60 }},
		{"background", func(s *Spec) { s.Background = []float32{1} }},
	} {
		spec := sized(MLP, 8, 8)
		c.spoil(&spec)
		_, err := New(spec)
		refused(c.field, err)
	}
	n := must(New(sized(MLP, 8, 8)))
	good := n.State()
	refused("weights", n.Restore(State{Weights: good.Weights[1:], PixelVariance: 1}))
	refused("momentum", n.Restore(State{Weights: good.Weights, Momentum: good.Momentum, PixelVariance: 1}))
	refused("pixel_variance", n.Restore(State{Weights: good.Weights}))
	good.Weights[3] = float32(math.Inf(1))
	refused("weights", n.Restore(good))
}
