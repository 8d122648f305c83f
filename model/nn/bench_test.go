package nn

import (
	"fmt"
	"sync"
	"testing"
)

func sized(network Architecture, height, width int) Spec {
	return Spec{Network: network, Height: height, Width: width, Channels: 1, Latent: 32, Likelihood: Bernoulli}
}

func patched(side, patch int) Spec {
	spec := sized(Aligned, side, side)
	spec.PatchHeight, spec.PatchWidth = patch, patch
	return spec
}

func report(b *testing.B, frames int, flops float64) {
	rate := float64(frames*b.N) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "frames/s")
	b.ReportMetric(rate*flops/1e9, "GFLOP/s")
}

// BenchmarkStep times the networks' part of a training step. The first case is
// the reference. Set GOMAXPROCS to compare numbers of cores.
func BenchmarkStep(b *testing.B) {
	reference, colour := sized(CNN, 32, 32), sized(CNN, 32, 32)
	colour.Channels, colour.Likelihood = 3, Gaussian
	for _, c := range []struct {
		spec          Spec
		clips, frames int
	}{
		{reference, 4, 40},
		{reference, 1, 40}, {reference, 1, 400}, {reference, 16, 40}, {reference, 1, 10}, {reference, 4, 10}, {reference, 4, 400}, {reference, 16, 400},
		{sized(CNN, 28, 28), 4, 40}, {sized(CNN, 64, 64), 4, 40}, {sized(CNN, 48, 96), 4, 40}, {sized(CNN, 128, 128), 4, 40}, {colour, 4, 40},
		{sized(MLP, 32, 32), 4, 40}, {sized(MLP, 32, 32), 1, 40}, {sized(MLP, 128, 128), 4, 40},
		{sized(Aligned, 32, 32), 4, 40}, {sized(Aligned, 64, 128), 4, 40}, {patched(32, 2), 4, 40}, {patched(64, 4), 4, 40},
	} {
		name := describe(c.spec)
		if c.spec.PatchWidth > 0 {
			name += fmt.Sprint("/patch=", c.spec.PatchWidth)
		}
		b.Run(fmt.Sprintf("%s/clips=%dx%d", name, c.clips, c.frames), func(b *testing.B) {
			e := newExample(b, c.spec, c.clips*c.frames)
			e.step(b)
			for b.Loop() {
				e.step(b)
			}
			report(b, len(e.frames), c.spec.FLOPs())
		})
	}
}

// BenchmarkForecast times encoding and decoding alone.
func BenchmarkForecast(b *testing.B) {
	for _, spec := range []Spec{sized(CNN, 32, 32), sized(CNN, 128, 128), sized(MLP, 32, 32), sized(Aligned, 32, 32)} {
		encode, decode := spec.design().multiplications()
		run := func(name string, multiplications int, call func(*example) error) {
			b.Run(name+"/"+describe(spec), func(b *testing.B) {
				e := newExample(b, spec, 160)
				check(b, call(e))
				for b.Loop() {
					check(b, call(e))
				}
				report(b, len(e.frames), 2*float64(multiplications))
			})
		}
		run("encode", encode, func(e *example) error { return e.Infer(b.Context(), e.frames, e.mean, e.logVariance) })
		run("decode", decode, func(e *example) error { return e.Decode(b.Context(), e.x, e.frames) })
	}
}

// BenchmarkJobs trains three networks side by side, and reports their sum.
func BenchmarkJobs(b *testing.B) {
	spec := sized(CNN, 32, 32)
	jobs := []*example{newExample(b, spec, 160), newExample(b, spec, 160), newExample(b, spec, 160)}
	round := func() {
		var running sync.WaitGroup
		for _, e := range jobs {
			running.Go(func() { e.step(b) })
		}
		running.Wait()
	}
	round()
	for b.Loop() {
		round()
	}
	report(b, 160*len(jobs), spec.FLOPs())
}
