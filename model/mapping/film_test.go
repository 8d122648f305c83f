package mapping

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// smallPlate is quick to fit on 8 elements.
func smallPlate(depth float64) plate {
	return plate{diffusivity: patch(0.02, depth, 0.35, 0.6, 0.15), side: 16, clips: 2, frames: 16, grain: 0.2, noise: 0.05}
}

func failures(checks []infer.Check) []infer.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c infer.Check) bool { return c.Passed })
}

func TestAFlawIsFoundWhereItIs(t *testing.T) {
	p := smallPlate(0.5)
	result, m := p.fit(t, 8, 1)
	if miss, covered, width := score(result.Domain.Mesh, m, p.diffusivity); miss > 0.05 || covered < 0.8 || width > 0.2 {
		t.Errorf("the map is %.3f out, and its band of width %.3f covers %.2f", miss, width, covered)
	}
	if !m.Determined || len(m.Flaws) != 1 || math.Hypot(m.Flaws[0].At[0]-0.35, m.Flaws[0].At[1]-0.6) > 0.1 || math.Abs(m.Typical/0.02-1) > 0.05 {
		t.Errorf("found %+v", m.Summary)
	}
	var report fit.Report
	result.Amend(&report)
	own, derived := report.Parameters["diffusivity"], report.Derived["time"]
	if derived.Determined || math.Abs(derived.Estimate*own.Estimate-1) > 1e-9 || math.Abs(derived.Upper*own.Lower-1) > 1e-3 {
		t.Errorf("the diffusivity is %+v, and its inverse %+v", own, derived)
	}
}

// The data are so clean that the mesh's error is many times their noise.
func TestTheMeshErrorIsNoFlaw(t *testing.T) {
	p := smallPlate(0)
	p.noise = 0.005
	result, m := p.fit(t, 8, 2)
	if miss, covered, width := score(result.Domain.Mesh, m, p.diffusivity); !m.Uniform || miss > 0.02 || covered < 0.9 || width > 0.1 {
		t.Errorf("the map is %.3f out, and its band of width %.3f covers %.2f: %+v", miss, width, covered, m.Summary)
	}
}

func TestTheBandIsWideWhereNothingIsSeen(t *testing.T) {
	p := smallPlate(0)
	p.diffusivity, p.hide = patch(0.01, 0.5, 0.9, 0.5, 0.08), func(x, _ float64) bool { return x > 0.55 }
	result, m := p.fit(t, 8, 3)
	for i, at := range result.Domain.Mesh.Vertices {
		exact, width := p.diffusivity(at[0], at[1]), math.Log(m.Upper[i]/m.Lower[i])
		if at[0] > 0.85 && (exact < m.Lower[i] || width < 0.6) || at[0] < 0.3 && width > 0.1 {
			t.Fatalf("at %.2f the band is %.3g to %.3g, the truth %.3g and the share hidden %.2f", at, m.Lower[i], m.Upper[i], exact, m.Hidden[i])
		}
	}
}

func TestAFlowThatTheEquationLacksFailsACheck(t *testing.T) {
	p := smallPlate(0)
	p.drift = 0.05
	result, m := p.fit(t, 8, 4)
	if failed := failures(result.Checks); m.Determined || !slices.ContainsFunc(failed, func(c infer.Check) bool { return c.Name == "map misfit" }) {
		t.Errorf("found %+v, with the checks %+v", m.Summary, result.Checks)
	}
}

// BenchmarkFalseClaims counts the uniform samples, of 50, in which a flaw is claimed.
func BenchmarkFalseClaims(b *testing.B) {
	for b.Loop() {
		var claims, covered float64
		for seed := range uint64(50) {
			p := smallPlate(0)
			p.side, p.frames, p.grain = 12, 12, 0.25
			result, m := p.fit(b, 6, 100+seed)
			_, share, _ := score(result.Domain.Mesh, m, p.diffusivity)
			if covered += share / 50; !m.Uniform {
				claims++
			}
		}
		b.ReportMetric(claims, "claims/50")
		b.ReportMetric(covered, "covered")
	}
}

// BenchmarkPlate has 2,401 vertices, and four clips of 40 frames of 48 × 48 pixels.
func BenchmarkPlate(b *testing.B) {
	p := plate{diffusivity: patch(0.005, 0.6, 0.4, 0.6, 0.08), side: 48, clips: 4, frames: 40, grain: 1 / 12.0, noise: 0.05}
	for b.Loop() {
		result, m := p.fit(b, 48, 1)
		miss, covered, _ := score(result.Domain.Mesh, m, p.diffusivity)
		b.ReportMetric(100*miss, "%error")
		b.ReportMetric(covered, "covered")
	}
}
