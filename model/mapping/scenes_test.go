package mapping

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// plate is an insulated unit square, solved by finite volumes of its own, and filmed.
type plate struct {
	diffusivity func(x, y float64) float64
	// drift is a flow along x, which the fitted equation lacks.
	drift               float64
	side, clips, frames int
	grain, noise        float64
	hide                func(x, y float64) bool
}

func patch(base, depth, cx, cy, radius float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		return base * (1 - depth*math.Exp(-((x-cx)*(x-cx)+(y-cy)*(y-cy))/(2*radius*radius)))
	}
}

func (p plate) film(seed uint64) (sites []statfem.Probe, clips []Clip) {
	const finer, dt = 3, 0.04
	random, n := rand.New(rand.NewPCG(seed, 7)), finer*p.side
	h := 1 / float64(n)
	for k := range p.side * p.side {
		sites = append(sites, statfem.Probe{At: fem.Point{(float64(k%p.side) + 0.5) * finer * h, (float64(k/p.side) + 0.5) * finer * h}})
	}
	across, up, most := make([]float64, n*n), make([]float64, n*n), 0.0
	for k := range across {
		x, y := float64(k%n)*h, float64(k/n)*h
		across[k], up[k] = p.diffusivity(x+h, y+h/2), p.diffusivity(x+h/2, y+h)
		most = max(most, across[k])
	}
	substeps := int(6*most*dt/(h*h)) + 1 // at a sixth, the errors in time and space nearly cancel
	for range p.clips {
		u, change := make([]float64, n*n), make([]float64, n*n)
		for range 60 {
			kx, ky, phase := random.NormFloat64()/p.grain, random.NormFloat64()/p.grain, 2*math.Pi*random.Float64()
			for k := range u {
				u[k] += 25.0/60 + 2*math.Sqrt(2.0/60)*math.Cos(kx*float64(k%n)*h+ky*float64(k/n)*h+phase)
			}
		}
		clip := Clip{Values: dense.New(p.frames, len(sites))}
		for frame := range p.frames {
			clip.Times = append(clip.Times, float64(frame)*dt)
			for k, site := range sites {
				value := u[(k/p.side*finer+1)*n+k%p.side*finer+1] + p.noise*random.NormFloat64()
				if p.hide != nil && p.hide(site.At[0], site.At[1]) {
					value = math.NaN()
				}
				clip.Values.Set(frame, k, value)
			}
			for range substeps {
				clear(change)
				for k := range u {
					if k%n < n-1 {
						flow := across[k] * (u[k+1] - u[k]) / (h * h)
						carried := p.drift * (u[k+1] - u[k]) / (2 * h)
						change[k], change[k+1] = change[k]+flow-carried, change[k+1]-flow-carried
					}
					if k/n < n-1 {
						flow := up[k] * (u[k+n] - u[k]) / (h * h)
						change[k], change[k+n] = change[k]+flow, change[k+n]-flow
					}
				}
				for k := range u {
					u[k] += change[k] * dt / float64(substeps)
				}
			}
		}
		clips = append(clips, clip)
	}
	return sites, clips
}

func domain(t testing.TB, pde string, mesh statfem.MeshSpec, params map[string]float64, mapped string, boundary map[string]pdes.Boundary, learn ...string) *statfem.Domain {
	physics := statfem.Physics{PDE: pde, Mesh: &mesh, Params: map[string]pdes.Value{}, Learn: append(learn, mapped), Maps: []string{mapped}, Boundary: boundary}
	for name, value := range params {
		physics.Params[name] = pdes.Value{Number: value}
	}
	if mapped == "diffusivity" {
		physics.Derived = map[string]string{"time": "1 / diffusivity"}
	}
	if _, heated := params["power"]; heated {
		physics.Params["source"] = pdes.Value{Formula: "power * sin(5 * t)"}
	}
	return testbed.Must(statfem.NewDomain(physics, nil))(t)
}

func (p plate) fit(t testing.TB, elements int, seed uint64) (*Result, *Map) {
	d := domain(t, "heat", statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: elements}, map[string]float64{"diffusivity": 0.01}, "diffusivity", nil)
	sites, clips := p.film(seed)
	result := testbed.Must(Fit(t.Context(), d, testbed.Must(NewFilm(d, sites, nil, clips))(t), nil, nil))(t)
	return result, result.Maps["diffusivity"]
}

// score compares a map with the truth: the relative error, the share of vertices in the band, and the band's mean relative width.
func score(mesh *fem.Mesh, m *Map, truth func(x, y float64) float64) (miss, covered, width float64) {
	var squares float64
	for i, at := range mesh.Vertices {
		exact := truth(at[0], at[1])
		miss, squares, width = miss+(m.Value[i]-exact)*(m.Value[i]-exact), squares+exact*exact, width+(m.Upper[i]-m.Lower[i])/math.Abs(exact)
		if m.Lower[i] < exact && exact < m.Upper[i] {
			covered++
		}
	}
	count := float64(len(mesh.Vertices))
	return math.Sqrt(miss / squares), covered / count, width / count
}
