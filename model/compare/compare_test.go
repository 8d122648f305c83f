package compare

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// The model is exp(−rate·t) + drift·t, and the quadrature sums its likelihood times the stated priors over a grid.
func TestEvidenceMatchesQuadrature(t *testing.T) {
	const noise, count = 0.05, 100
	for name, c := range map[string]struct {
		truth     float64
		drift     infer.Parameter
		bounded   bool
		tolerance float64
	}{
		"of either sign":  {0.1, infer.Parameter{Start: 1}, false, 0.05},
		"near its bound":  {0.002, infer.Parameter{Start: 1, Max: 1e9}, false, 0.2},
		"within bounds":   {0.1, infer.Parameter{Start: 0.1, Min: -1, Max: 2}, true, 0.05},
		"with a prior":    {0.1, infer.Parameter{Start: 1, PriorMean: 0.09, PriorSD: 0.004}, false, 0.05},
		"in other guises": {0.1, infer.Parameter{Start: 1e-3}, false, 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			random, data := rand.New(rand.NewPCG(1, 1)), make([]float64, count)
			for i := range data {
				data[i] = math.Exp(-0.06*float64(i)) + c.truth*0.03*float64(i) + noise*random.NormFloat64()
			}
			evaluate := func(_ context.Context, v []float64) (misses, variances []float64, _ error) {
				for i, reading := range data {
					misses = append(misses, reading-math.Exp(-v[0]*0.03*float64(i))-v[1]*0.03*float64(i))
				}
				return misses, slices.Repeat([]float64{noise * noise}, count), nil
			}
			c.drift.Name = "drift"
			posterior := testbed.Must(infer.Maximise(t.Context(), infer.Search{
				Parameters: []infer.Parameter{{Name: "rate", Start: 1, Min: 1e-9, Max: 1e9, Log: true}, c.drift}, Evaluate: evaluate,
			}))(t)
			priors := []prior{statePrior(posterior, "rate", false, false), statePrior(posterior, "drift", c.bounded, false)}

			const steps = 120
			peak, cov, sum := posterior.Peak(), posterior.Cov(), 0.0
			low := []float64{peak[0] - 7*math.Sqrt(cov[0][0]), max(peak[1]-7*math.Sqrt(cov[1][1]), priors[1].low)}
			step := []float64{14 * math.Sqrt(cov[0][0]) / steps, 14 * math.Sqrt(cov[1][1]) / steps}
			for k := range steps * steps {
				v := []float64{low[0] + (float64(k/steps)+0.5)*step[0], low[1] + (float64(k%steps)+0.5)*step[1]}
				sum += math.Exp(infer.LogLikelihood(t.Context(), evaluate, v)-posterior.LogLikelihood()) * priors[0].density(v[0]) * priors[1].density(v[1]) * step[0] * step[1]
			}
			if found, wanted := logEvidence(posterior, priors), posterior.LogLikelihood()+math.Log(sum); math.Abs(found-wanted) > c.tolerance {
				t.Errorf("the log evidence is %.3f, and by quadrature %.3f", found, wanted)
			}
		})
	}
}

// A flow that is known not to run backwards has half the room, and so twice the evidence, whatever its guess.
func TestABoundWithAnOpenEndHalvesThePrior(t *testing.T) {
	evidence := func(guess float64, bounds map[string]statfem.Range) float64 {
		d := testbed.Must(statfem.NewDomain(statfem.Physics{
			PDE: "advection-diffusion", Params: map[string]pdes.Value{"diffusivity": {Number: 1}, "velocity": {Number: guess}},
			Learn: []string{"velocity"}, Bounds: bounds, Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 4},
		}, nil))(t)
		posterior := testbed.Must(infer.NewPosterior(observe.Parameters(d), []float64{0.5}, [][]float64{{0.05 * 0.05}}, 0, 400))(t)
		return logEvidence(posterior, statePriors(d, posterior))
	}
	for _, guess := range []float64{0.1, 10} {
		if gain := evidence(guess, map[string]statfem.Range{"velocity": {0, math.Inf(1)}}) - evidence(1, nil); math.Abs(gain-math.Ln2) > 0.01 {
			t.Errorf("from a guess of %g, the bound gains %.3g in log evidence", guess, gain)
		}
	}
}

// rod has exact waves of heat in a long rod that may leak or flow, read in units of time that are so many seconds.
func rod(seed uint64, loss, velocity, unit float64) sensor.Model {
	const rows, diffusivity = 150, 4e-5
	random, places, times := rand.New(rand.NewPCG(seed, 5)), []float64{0, 0.04, 0.08, 0.16}, make([]float64, rows)
	var m sensor.Model
	values := dense.New(rows, len(places))
	for i, x := range places {
		m.Sensors = append(m.Sensors, sensor.Sensor{Name: fmt.Sprint("T", i), Probe: statfem.Probe{At: fem.Point{x}}})
		for row := range times {
			times[row], values.Row(row)[i] = 6*float64(row)/unit, 20+0.05*random.NormFloat64()
			for _, period := range []float64{170, 610} {
				rate := complex(0, 2*math.Pi/period)
				decay := (complex(velocity, 0) - cmplx.Sqrt(complex(velocity*velocity, 0)+4*diffusivity*(rate+complex(loss, 0)))) / (2 * diffusivity)
				values.Row(row)[i] += 5 * imag(cmplx.Exp(rate*complex(6*float64(row), 0)+decay*complex(x, 0)))
			}
		}
	}
	m.Clips = []sensor.Clip{sensor.NewClip(times, values, dense.Matrix{})}
	return m
}

// weigh fits one of three equations. Its guesses are so many times the usual ones.
func weigh(t testing.TB, name string, readings sensor.Model, guess float64) Candidate {
	physics := statfem.Physics{
		PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: 1e-4 * guess}}, Learn: []string{"diffusivity"},
		Mesh: &statfem.MeshSpec{Interval: []float64{0, 0.16}, Elements: 16}, Boundary: map[string]pdes.Boundary{"left": {Sensor: "T0"}, "right": {Sensor: "T3"}},
	}
	switch name {
	case "leaky":
		physics.Params["loss"], physics.Params["ambient"], physics.Learn = pdes.Value{Number: 1e-3 * guess}, pdes.Value{Number: 20}, append(physics.Learn, "loss")
	case "flowing":
		physics.PDE, physics.Params["velocity"], physics.Learn = "advection-diffusion", pdes.Value{Number: 1e-4 * guess}, append(physics.Learn, "velocity")
	}
	return testbed.Must(Weigh(name, testbed.Must(fit.Run(t.Context(), testbed.Must(statfem.NewDomain(physics, nil))(t), readings))(t)))(t)
}

func TestEvidenceIgnoresUnitsAndGuesses(t *testing.T) {
	seconds, minutes := weigh(t, "leaky", rod(1, 3e-3, 0, 1), 1), weigh(t, "leaky", rod(1, 3e-3, 0, 60), 10)
	if math.Abs(seconds.LogEvidence-minutes.LogEvidence) > 0.5 {
		t.Errorf("the log evidence is %.2f in seconds, and %.2f in minutes with other guesses", seconds.LogEvidence, minutes.LogEvidence)
	}
}

func TestTheTrueEquationBeatsPoorerAndRicherOnes(t *testing.T) {
	for truth, readings := range map[string]sensor.Model{"plain": rod(2, 0, 0, 1), "leaky": rod(3, 3e-3, 0, 1)} {
		r := Rank([]Candidate{weigh(t, "plain", readings, 1), weigh(t, "leaky", readings, 1)})
		if r.Best != truth || r.Ranking[0].Probability < 0.75 || *r.Ranking[0].ForecastScore > 0.2 {
			t.Errorf("%s: %s", truth, r.Verdict)
		}
	}
}

func TestTheBestOfABadLotIsNoAnswer(t *testing.T) {
	bad := func(name string, evidence float64) Candidate {
		return Candidate{Name: name, LogEvidence: evidence, Report: fit.Report{Checks: []infer.Check{{Name: "forecast"}}}}
	}
	if r := Rank([]Candidate{bad("a", 1), bad("b", 900)}); r.Best != "" || r.Ranking[0].Probability != 1 || !strings.HasPrefix(r.Verdict, "Every candidate fails") {
		t.Errorf("got %+v", r)
	}
	sound := Candidate{Name: "c", Passed: true, Report: fit.Report{Parameters: map[string]infer.Estimate{"k": {Determined: true}}}}
	if r := Rank([]Candidate{sound, bad("b", 900)}); r.Best != "" || r.Ranking[1].Parameters["k"].Determined {
		t.Errorf("an equation that is ruled out is taken for the answer: %+v", r)
	}
}

// BenchmarkRanking counts the records, of 50 from three equations in turn, in which the true one ranks first.
func BenchmarkRanking(b *testing.B) {
	names := []string{"plain", "leaky", "flowing"}
	for b.Loop() {
		first := 0.0
		for seed := range uint64(50) {
			readings := rod(100+seed, []float64{0, 1e-3, 0}[seed%3], []float64{0, 0, 1e-4}[seed%3], 1)
			var candidates []Candidate
			for _, name := range names {
				candidates = append(candidates, weigh(b, name, readings, 1))
			}
			if r := Rank(candidates); r.Ranking[0].Name == names[seed%3] {
				first++
			} else {
				b.Logf("%s: %s", names[seed%3], r.Verdict)
			}
		}
		b.ReportMetric(first, "first/50")
	}
}
