//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

type surveyCase struct {
	name string
	make func(b *testing.B, scale int) errand
}

const (
	ring = `"pde": "advection-diffusion", "params": {"velocity": 3, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 40, "periodic": true}`
	rod  = `"pde": "heat", "params": {"diffusivity": 0.02}, "mesh": {"interval": [0, 1], "elements": 64},
		"boundary": {"left": {"value": 0}, "right": {"value": 0}}`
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
	file, meta := rodLog(b, rows)
	return errand{file: file, meta: meta, spec: `{"assimilate": {"dataset": "@dataset", "physics": {` + physics + `}}}`}
}

func surveyCases() []surveyCase {
	cases := []surveyCase{
		{"read-npz", func(b *testing.B, scale int) errand { return errand{file: pulseClips(b, 200*scale)} }},
		{"read-npy", func(b *testing.B, scale int) errand {
			return errand{file: frameArray(b, 2000*scale), meta: `{"dt": 1}`}
		}},
		{"read-zip", func(b *testing.B, scale int) errand { return errand{file: imageZip(b, 200*scale), meta: `{"dt": 1}`} }},
		{"read-gif", func(b *testing.B, scale int) errand {
			return errand{file: footage(b, "card.gif", "320x240", 100*scale)}
		}},
		{"read-mp4", func(b *testing.B, scale int) errand {
			return errand{file: footage(b, "card.mp4", "1280x720", 150*scale)}
		}},
		{"read-gmsh", func(b *testing.B, scale int) errand { return errand{file: gmshSquare(b, 10_000*scale)} }},
		{"read-csv", func(b *testing.B, scale int) errand {
			file, meta := rodLog(b, 100_000*scale)
			return errand{file: file, meta: meta}
		}},
		{"assimilate-learn", func(b *testing.B, scale int) errand {
			return assimilation(b, 2000*scale, rod+`, "learn": ["diffusivity"]`)
		}},
		{"assimilate-smooth", func(b *testing.B, scale int) errand { return assimilation(b, 100_000*scale, rod+knownNoise) }},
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
	cases = append(cases, twinCases()...)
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
	return []surveyCase{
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
