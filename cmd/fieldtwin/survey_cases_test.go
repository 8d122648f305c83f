//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

type surveyCase struct {
	name string
	make func(b *testing.B, scale int) errand
}

const (
	ring       = `"pde": "advection-diffusion", "params": {"velocity": 3, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 40, "periodic": true}`
	rod        = `"pde": "heat", "params": {"diffusivity": 0.02}, "mesh": {"interval": [0, 1], "elements": 64}, ` + heldEnds
	heldEnds   = `"boundary": {"left": {"value": 0}, "right": {"value": 0}}`
	dye        = `"pde": "heat", "params": {"diffusivity": 0.03}, "learn": ["diffusivity"], "mesh": {"rectangle": [0, 0, 1, 1], "elements": 24}`
	knownNoise = `, "noise": {"process": 0.5, "length": 0.12, "observation": 0.05}`
)

func training(b *testing.B, network string, clips, steps int) errand {
	const spec = `{"train": {"dataset": "@dataset", "network": %q, "steps": %d, "physics": {%s}}}`
	return errand{file: pulseClips(b, clips), spec: fmt.Sprintf(spec, network, steps, ring)}
}

func forecasting(b *testing.B, network string, clips, steps int) errand {
	const spec = `{"forecast": {"dataset": "@dataset", "model": "@model", "steps": %d}}`
	return errand{file: pulseClips(b, clips), spec: fmt.Sprintf(spec, steps), before: new(training(b, network, 4, 10))}
}

func assimilation(b *testing.B, rows int, physics string) errand {
	return tableJob(b, rows, 5, "assimilate", `"physics": {`+physics+`}`)
}

func tableJob(b *testing.B, rows, sensors int, kind, keys string) errand {
	file, meta := rodLog(b, rows, sensors)
	return errand{file: file, meta: meta, spec: fmt.Sprintf(`{%q: {"dataset": "@dataset", %s}}`, kind, keys)}
}

func videoJob(b *testing.B, film scene.Film, kind, keys string) errand {
	return errand{file: writeFile(b, "clip.npz", film.WriteNPZ), spec: fmt.Sprintf(`{%q: {"dataset": "@dataset", %s}}`, kind, keys)}
}

func dyed(side, frames int) scene.Film {
	film, _ := scene.Dye{Side: side, Frames: frames}.Shoot(1)
	return film
}

func surveyCases() []surveyCase {
	return slices.Concat(readerCases(), sensorCases(), cameraCases(), networkCases(), twinCases(), equationCases())
}

func readerCases() []surveyCase {
	const timed = `{"dt": 1}`
	const framed = `{"dt": 1, "corners": [[10, 20], [150, 5], [140, 150], [20, 140]], "mask": [[[60, 60], [90, 60], [70, 90]]]}`
	table := func(b *testing.B, rows int, convert func(*testing.B, string) string) errand {
		file, meta := rodLog(b, rows, 5)
		return errand{file: convert(b, file), meta: meta}
	}
	return []surveyCase{
		{"read-npz", func(b *testing.B, scale int) errand { return errand{file: pulseClips(b, 200*scale)} }},
		{"read-npy", func(b *testing.B, scale int) errand { return errand{file: frameArray(b, 2000*scale), meta: timed} }},
		{"read-floats", func(b *testing.B, scale int) errand { return errand{file: floatArray(b, 1000*scale), meta: timed} }},
		{"read-zip", func(b *testing.B, scale int) errand { return errand{file: imageZip(b, 200*scale), meta: timed} }},
		{"read-corners", func(b *testing.B, scale int) errand { return errand{file: imageZip(b, 200*scale), meta: framed} }},
		{"read-matrices", func(b *testing.B, scale int) errand { return errand{file: matrixZip(b, 100*scale), meta: timed} }},
		{"read-tiff", func(b *testing.B, scale int) errand { return errand{file: imageJStack(b, 100*scale)} }},
		{"read-gif", func(b *testing.B, scale int) errand {
			return errand{file: footage(b, "card.gif", "320x240", 100*scale)}
		}},
		{"read-mp4", func(b *testing.B, scale int) errand {
			return errand{file: footage(b, "card.mp4", "1280x720", 150*scale)}
		}},
		{"read-gmsh", func(b *testing.B, scale int) errand { return errand{file: gmshSquare(b, 10_000*scale)} }},
		{"read-csv", func(b *testing.B, scale int) errand {
			return table(b, 100_000*scale, func(_ *testing.B, path string) string { return path })
		}},
		{"read-xlsx", func(b *testing.B, scale int) errand { return table(b, 10_000*scale, asWorkbook) }},
		{"read-long", func(b *testing.B, scale int) errand {
			return errand{file: stampedLongLog(b, 100_000*scale), meta: `{"columns": {"x": "Position", "value": "Reading"}}`}
		}},
		{"read-profiles", func(b *testing.B, scale int) errand {
			file, meta := rodLog(b, 1000*scale, 200)
			return errand{file: file, meta: `{"frames": "rows", ` + meta[1:]}
		}},
	}
}

func sensorCases() []surveyCase {
	const (
		learn   = `, "learn": ["diffusivity"]`
		varying = `"pde": "heat", "params": {"diffusivity": "0.02 + 0.02 * x"}, "mesh": {"interval": [0, 1], "elements": 64}`
		open    = `"pde": "heat", "params": {"diffusivity": 0.02}, "mesh": {"interval": [0.1, 0.95]}, "boundary": {"left": {"sensor": "T0"}, "right": {"unknown": true}}`
		growing = `"pde": "fisher-kpp", "params": {"diffusivity": 0.02, "growth": 0.01, "capacity": 10}, "mesh": {"interval": [0, 1], "elements": 32}`
		plate   = `"pde": "heat", "params": {"diffusivity": 0.02}, "mesh": {"rectangle": [0, 0, 1, 1], "elements": %d}`
	)
	return []surveyCase{
		{"assimilate-learn", func(b *testing.B, scale int) errand { return assimilation(b, 2000*scale, rod+learn) }},
		{"assimilate-smooth", func(b *testing.B, scale int) errand { return assimilation(b, 100_000*scale, rod+knownNoise) }},
		{"assimilate-varying", func(b *testing.B, scale int) errand { return assimilation(b, 10_000*scale, varying+knownNoise) }},
		{"assimilate-edges", func(b *testing.B, scale int) errand { return assimilation(b, 500*scale, open+learn) }},
		{"assimilate-nonlinear", func(b *testing.B, scale int) errand { return assimilation(b, 500*scale, growing+knownNoise) }},
		{"assimilate-sensors", func(b *testing.B, scale int) errand {
			return tableJob(b, 500, 5*scale, "assimilate", `"physics": {`+rod+learn+`}`)
		}},
		{"assimilate-plane", func(b *testing.B, scale int) errand {
			e := assimilation(b, 200, fmt.Sprintf(plate, int(math.Sqrt(float64(1600*scale))))+knownNoise)
			e.meta = `{"sensors": {"T0": [0.1, 0.5], "T1": [0.3, 0.4], "T2": [0.5, 0.6], "T3": [0.7, 0.5], "T4": [0.9, 0.5]}}`
			return e
		}},
		{"map-table", func(b *testing.B, scale int) errand {
			return assimilation(b, 500*scale, rod+learn+`, "maps": ["diffusivity"]`)
		}},
		{"compare-table", func(b *testing.B, scale int) errand {
			return tableJob(b, 500*scale, 5, "compare", `"candidates": {"held": {`+rod+learn+`}, "varying": {`+varying+`}}`)
		}},
		{"plan", func(b *testing.B, scale int) errand {
			return errand{before: new(assimilation(b, 500*scale, rod+learn)), spec: `{"plan": {"job": "@job", "keep": ["T0"], "add": 2}}`}
		}},
	}
}

// cameraCases each train a stated camera on one clip, and forecast from that clip.
func cameraCases() (cases []surveyCase) {
	const (
		plucked  = `"pde": "wave", "params": {"speed": 1}, "learn": ["speed"], "mesh": {"interval": [0, 1], "elements": 48}, ` + heldEnds
		pendulum = `"pde": "oscillator", "params": {"frequency": 2, "damping": 0.05}, "learn": ["frequency", "damping"]`
	)
	stirred := func(scale int) scene.Film { return scene.StirredRod(0.04).Shoot(1, 1, 100*scale) }
	for _, c := range []struct {
		name, physics string
		shoot         func(scale int) scene.Film
	}{
		{"brightness", dye, func(scale int) scene.Film { return dyed(48, 60*scale) }},
		{"pixels", dye, func(scale int) scene.Film { return dyed(int(48*math.Sqrt(float64(scale))), 60) }},
		{"readings", rod + `, "learn": ["diffusivity"]`, stirred},
		{"outline", plucked, func(scale int) scene.Film { return pluckedString.Shoot(1, 1, 150*scale) }},
		{"swing", pendulum, func(scale int) scene.Film { return scene.Pendulum(1.3, 0.2/float64(scale)).Shoot(1, 1, 300*scale) }},
	} {
		train := func(b *testing.B, scale int) errand {
			return videoJob(b, c.shoot(scale), "train", `"physics": {`+c.physics+`}`)
		}
		cases = append(cases, surveyCase{"train-" + c.name, train}, surveyCase{"forecast-" + c.name, func(b *testing.B, scale int) errand {
			fit := train(b, scale)
			return errand{file: fit.file, spec: `{"forecast": {"dataset": "@dataset", "model": "@model", "steps": 20}}`, before: &fit}
		}})
	}
	return append(cases,
		surveyCase{"map-video", func(b *testing.B, scale int) errand {
			return videoJob(b, stirred(scale), "train", `"physics": {`+rod+`, "learn": ["diffusivity"], "maps": ["diffusivity"]}`)
		}},
		surveyCase{"compare-video", func(b *testing.B, scale int) errand {
			return videoJob(b, stirred(scale), "compare", `"candidates": {"learned": {`+rod+`, "learn": ["diffusivity"]}, "given": {`+rod+`}}`)
		}},
		surveyCase{"train-folder", func(b *testing.B, scale int) errand {
			return errand{file: imageFolder(b, dyed(48, 60*scale)), meta: fmt.Sprintf(`{"dt": %g}`, 1/float64(60*scale)), spec: `{"train": {"physics": {` + dye + `}}}`}
		}})
}

func networkCases() []surveyCase {
	cases := []surveyCase{
		{"forecast-small", func(b *testing.B, scale int) errand { return forecasting(b, "cnn", 1, 100*scale-50) }},
		{"download-mp4", func(b *testing.B, scale int) errand {
			return errand{before: new(simulation(b, "wave", 2*scale)), call: func(b *testing.B, server *client.Client, job jobs.Job) {
				download(b, server, job, "field.mp4")
			}}
		}},
	}
	for _, network := range []string{"cnn", "mlp", "aligned"} {
		cases = append(cases,
			surveyCase{"train-" + network, func(b *testing.B, scale int) errand { return training(b, network, 50*scale, 100*scale) }},
			surveyCase{"forecast-" + network, func(b *testing.B, scale int) errand { return forecasting(b, network, 30*scale, 50) }})
	}
	return cases
}

func equationCases() (cases []surveyCase) {
	examples, _ := filepath.Glob(examplePath("*"))
	for _, path := range examples {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		cases = append(cases, surveyCase{"simulate-" + name, func(b *testing.B, scale int) errand { return simulation(b, name, scale) }})
	}
	return cases
}

// twinCases each make 100 calls, or 1,000, one after another.
func twinCases() []surveyCase {
	post := func(b *testing.B, server *client.Client, path, body string) (answer struct{ ID string }) {
		reply := testbed.Must(server.Do(b.Context(), http.MethodPost, path, http.Header{"Content-Type": {"application/json"}}, strings.NewReader(body)))(b)
		defer reply.Close()
		if err := json.NewDecoder(reply).Decode(&answer); err != nil {
			b.Fatal(err)
		}
		return answer
	}
	create := func(b *testing.B, server *client.Client, job string) string {
		return "/v1/twins/" + post(b, server, "/v1/twins", fmt.Sprintf(`{"job": %q}`, job)).ID
	}
	calls := func(name string, fit func(*testing.B) errand, call func(b *testing.B, server *client.Client, job, twin string, i int)) surveyCase {
		return surveyCase{"twin-" + name, func(b *testing.B, scale int) errand {
			return errand{before: new(fit(b)), call: func(b *testing.B, server *client.Client, job jobs.Job) {
				twin := create(b, server, job.ID)
				for i := range 100 * scale {
					call(b, server, job.ID, twin, i)
				}
			}}
		}}
	}
	sensors := func(b *testing.B) errand { return assimilation(b, 50, rod+knownNoise) }
	video := func(b *testing.B) errand { return training(b, "cnn", 4, 10) }
	frame := base64.StdEncoding.EncodeToString(noiseFrames(1, 32))
	film := dyed(48, 60)
	plane := func(b *testing.B) errand { return videoJob(b, film, "train", `"physics": {`+dye+`}`) }
	return []surveyCase{
		calls("plane", plane, func(b *testing.B, server *client.Client, _, twin string, i int) {
			frame := film.Clips[0].Pixels[i%60*film.FrameSize():][:film.FrameSize()]
			post(b, server, twin+"/observations", fmt.Sprintf(`{"rows": [{"time": %g, "frame": %q}]}`, float64(i)/60, base64.StdEncoding.EncodeToString(frame)))
		}),
		calls("create", sensors, func(b *testing.B, server *client.Client, job, _ string, _ int) { create(b, server, job) }),
		calls("readings", sensors, func(b *testing.B, server *client.Client, _, twin string, i int) {
			post(b, server, twin+"/observations", fmt.Sprintf(`{"rows": [{"time": %d, "readings": {"T0": 0.1, "T2": 0.3, "T4": 0}}]}`, 10+i))
		}),
		calls("frames", video, func(b *testing.B, server *client.Client, _, twin string, i int) {
			post(b, server, twin+"/observations", fmt.Sprintf(`{"rows": [{"time": %de-2, "frame": %q}]}`, i, frame))
		}),
		calls("state", sensors, func(b *testing.B, server *client.Client, _, twin string, i int) {
			testbed.Must(client.Get[jobs.TwinState](b.Context(), server, fmt.Sprintf("%s/state?ahead=%d", twin, i)))(b)
		}),
	}
}

func examplePath(name string) string {
	return filepath.Join(testbed.Root(), "examples", "equations", name+".yaml")
}

// simulation is one of the examples, run for scale times as long.
func simulation(b *testing.B, name string, scale int) errand {
	var document any
	if err := yaml.Unmarshal(testbed.Must(os.ReadFile(examplePath(name)))(b), &document); err != nil {
		b.Fatal(err)
	}
	var spec jobs.Spec
	if err := json.Unmarshal(testbed.Must(json.Marshal(document))(b), &spec); err != nil {
		b.Fatal(err)
	}
	spec.Simulate.Steps *= scale
	return errand{spec: string(testbed.Must(json.Marshal(spec))(b))}
}
