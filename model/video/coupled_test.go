package video

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/stats"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// nerve solves the FitzHugh-Nagumo equations on a sealed unit line by finite differences, from a pulse that
// runs to the right with its inhibitor behind it. It returns both fields, which are defined at the frames' times only.
func nerve(p map[string]float64, step float64, frames int) (u, w scene.Field) {
	const cells, substeps = 200, 400
	fast, slow := make([]float64, cells), make([]float64, cells)
	for i := range fast {
		x := (float64(i) + 0.5) / cells
		fast[i], slow[i] = 0.9/(1+math.Exp((x-0.3)/0.04)), 0.1*math.Exp(-x*x/0.04)
	}
	var history [][2][]float64
	for range frames {
		history = append(history, [2][]float64{slices.Clone(fast), slices.Clone(slow)})
		for range substeps {
			before, dt := slices.Clone(fast), step/substeps
			for i, v := range before {
				bend := (before[max(i-1, 0)] - 2*v + before[min(i+1, cells-1)]) * cells * cells
				fast[i] += dt * (p["diffusivity"]*bend + p["excitation"]*(v*(1-v)*(v-p["threshold"])-slow[i]))
				slow[i] += dt * p["recovery"] * (v - p["decay"]*slow[i])
			}
		}
	}
	field := func(index int) scene.Field {
		return func(x, _, t float64) float64 {
			values, place := history[int(math.Round(t/step))][index], min(max(x*cells-0.5, 0), cells-1.001)
			return values[int(place)] + math.Mod(place, 1)*(values[int(place)+1]-values[int(place)])
		}
	}
	return field(0), field(1)
}

// BenchmarkHiddenField films the fast field of a travelling pulse, in no particular units, and finds the rate of the slow one and that field itself.
func BenchmarkHiddenField(b *testing.B) {
	const step, frames, seen = 0.1, 36, 30
	truth := map[string]float64{"diffusivity": 0.012, "excitation": 15, "threshold": 0.1, "recovery": 0.08, "decay": 2}
	u, w := nerve(truth, step, frames)
	pulse := scene.Scene{
		Length: 1, Dim: 1, Step: step, Width: 32, Height: 8, Draw: func(*rand.Rand) scene.Field { return u },
		Camera: func(value, _, _ float64, random *rand.Rand) float64 {
			return 0.3 + 0.5*value + 0.01*random.NormFloat64()
		},
	}
	physics := statfem.Physics{PDE: "fitzhugh-nagumo", Params: numbers(truth), Learn: []string{"recovery"}, Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 32}}
	physics.Params["recovery"] = numbers(map[string]float64{"": 2 * truth["recovery"]})[""]
	for seed := uint64(0); b.Loop(); seed++ {
		data := Data{Footage: adapt.Footage(pulse.Shoot(seed, 1, seen).Video), Domain: domainOf(b, physics)}
		m, r := train(b, kvae.Spec{}, data)
		b.Logf("%+v", r.Parameters)
		finds(b, r, "recovery", truth["recovery"], 0.05)
		f := forecast(b, m, data, Query{Steps: frames - seen})
		var covered, width, size float64
		hidden := f.Others[0][0]
		for k, mean := range hidden.Mean.Data {
			exact, reach := w(data.Domain.Mesh.Vertices[k%hidden.Mean.Cols][0], 0, f.Times[k/hidden.Mean.Cols]), stats.Band90*hidden.SD.Data[k]
			if width, size = width+reach*reach, size+exact*exact; math.Abs(mean-exact) < reach {
				covered += 1 / float64(len(hidden.Mean.Data))
			}
		}
		atMost(b, "the share of the hidden field outside its band", 1-covered, 0.2)
		atMost(b, "that band's half-width, over the field's size", math.Sqrt(width/size), 0.3)
	}
}
