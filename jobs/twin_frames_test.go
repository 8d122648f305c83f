package jobs

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// filmedTwin makes twins of the model of a film.
type filmedTwin struct {
	*Twins
	film  scene.Film
	model string
}

// send makes a twin, and gives it each frame by itself, after any change.
func (f filmedTwin) send(t *testing.T, change func(frame int, pixels []byte) []byte) (id string, states []TwinState, answers []Observed) {
	t.Helper()
	id = testbed.Must(f.Create(t.Context(), fmt.Appendf(nil, `{"model": %q}`, f.model)))(t).ID
	for i, time := range f.film.Clips[0].Times {
		row := Observation{Time: &Moment{Time: time}, Frame: change(i, slices.Clone(f.film.Frame(0, i)))}
		answers = append(answers, testbed.Must(f.Observe(t.Context(), id, testbed.Must(json.Marshal(Observations{[]Observation{row}}))(t)))(t))
		states = append(states, testbed.Must(f.State(t.Context(), id, StateQuery{}))(t))
	}
	return id, states, answers
}

// apart is the largest distance between two states, in the standard deviations of the second.
func apart(got, want TwinState) (worst float64) {
	for i, sd := range want.SD {
		worst = max(worst, math.Abs(got.Mean[i]-want.Mean[i])/(sd+1e-9))
	}
	return worst
}

func TestTwinsOfEachCamera(t *testing.T) {
	const frames, spoilt = 40, 24
	s := startService(t)
	for name, c := range map[string]struct {
		scene   scene.Scene
		physics string
	}{
		"brightness": {scene.Plate(0.02), `{"pde": "heat", "params": {"diffusivity": 0.03}, "learn": ["diffusivity"], "mesh": {"rectangle": [0, 0, 1, 1], "elements": 8},
			"boundary": {"left": {"value": 0}, "right": {"value": 0}, "top": {"value": 0}, "bottom": {"value": 0}}}`},
		"outline": {scene.Pulse(4, 1), `{"pde": "advection-diffusion", "params": {"velocity": 4, "diffusivity": 0}, "mesh": {"interval": [0, 3], "elements": 32, "periodic": true}}`},
		"swing":   {scene.Pendulum(1.5, 0.2), `{"pde": "oscillator", "params": {"frequency": 1.4, "damping": 0.2}, "learn": ["frequency"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			film := c.scene.Shoot(1, 1, frames)
			_, trained := trainFilm(t, s, film, `"physics": `+c.physics)
			f := filmedTwin{NewTwins(s), film, trained.Model}
			id, clean, _ := f.send(t, func(_ int, pixels []byte) []byte { return pixels })

			forecast := runJob(t, s, fmt.Sprintf(`{"forecast": {"model": %q, "dataset": %q, "steps": 3}}`, f.model, uploadFilm(t, s, film)))
			file := artifactBytes(t, s, forecast, "field.npz")
			arrays := testbed.Must(npz.OpenArchive(bytes.NewReader(file), int64(len(file))))(t)
			got := testbed.Must(f.State(t.Context(), id, StateQuery{Ahead: new(3 * c.scene.Step)}))(t)
			lastRow := func(name string) []float64 {
				all := testbed.Must(testbed.Must(arrays.Open(name))(t).Floats())(t)
				return all[len(all)-len(got.Mean):]
			}
			want := TwinState{Mean: lastRow("mean"), SD: lastRow("sd")}
			if apart(got, want) > 0.5 || !slices.EqualFunc(got.SD, want.SD, func(a, b float64) bool { return math.Abs(a-b) <= 0.05*b+1e-9 }) {
				t.Errorf("the twin's forecast is\n%.3g ±\n%.3g, and the job's\n%.3g ±\n%.3g", got.Mean, got.SD, want.Mean, want.SD)
			}

			_, glitched, answers := f.send(t, func(frame int, pixels []byte) []byte {
				if frame == spoilt {
					return c.scene.Shoot(2, 1, 1).Frame(0, 0)
				}
				return pixels
			})
			if a := answers[spoilt]; len(a.Surprises) != 1 || !a.Surprises[0].SetAside || apart(glitched[spoilt], clean[spoilt]) > 4 || apart(glitched[spoilt+2], clean[spoilt+2]) > 3 {
				t.Errorf("a frame of another film gave %+v, and moved the state by %.3g and then %.3g sd", a, apart(glitched[spoilt], clean[spoilt]), apart(glitched[spoilt+2], clean[spoilt+2]))
			}

			_, changed, answers := f.send(t, func(frame int, _ []byte) []byte { return film.Frame(0, frame%spoilt) })
			restart := slices.IndexFunc(answers, func(a Observed) bool { return len(a.Restarts) > 0 })
			left, change := apart(changed[spoilt+7], clean[7]), apart(clean[spoilt+7], clean[7])
			if restart <= spoilt || restart > spoilt+6 || left > 0.1*change {
				t.Errorf("the film started over, a change of %.3g sd at frame %d; the twin restarted at %d, and is left %.3g sd off", change, spoilt, restart, left)
			}

			_, deep, _ := f.send(t, func(_ int, pixels []byte) (floats []byte) {
				for _, v := range pixels {
					floats = binary.LittleEndian.AppendUint32(floats, math.Float32bits(float32(v)))
				}
				return floats
			})
			if moved := apart(deep[frames-1], clean[frames-1]); moved > 0.5 {
				t.Errorf("the same frames as floats are %.3g sd away", moved)
			}

			id = testbed.Must(f.Create(t.Context(), fmt.Appendf(nil, `{"model": %q}`, f.model)))(t).ID
			for _, count := range []int{spoilt, frames} {
				var clip bytes.Buffer
				noError(t, film.First(count).WriteNPZ(&clip))
				file := testbed.Must(s.Receive("clip.npz", &clip))(t)
				if answer := testbed.Must(f.ObserveFile(t.Context(), id, file, FileOptions{}))(t); answer.Rows+answer.Repeated != count || answer.Repeated != count/frames*spoilt {
					t.Errorf("a clip of %d frames gave %+v", count, answer)
				}
				file.Discard()
			}
		})
	}
}
