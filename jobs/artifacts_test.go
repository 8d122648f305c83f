package jobs

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
)

const smallSimulation = `{"simulate": {"physics": {"pde": "heat", "params": {"diffusivity": 0.1}, "mesh": {"interval": [0, 1], "elements": 8}}, "initial": "x", "dt": 0.1, "steps": 6}}`

func TestPagesOfPlotsAreListedInOrder(t *testing.T) {
	want := []Artifact{{Name: "field.npz"}, {Name: "sensors.csv"}, {Name: "sensors.png"}, {Name: "sensors-2.png"}, {Name: "sensors-10.png"}}
	if got := offered([]Artifact{want[4], want[3], want[0], want[2], want[1]}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func offersMP4(job Job) bool {
	return slices.ContainsFunc(job.Artifacts, func(a Artifact) bool { return a.Name == "field.mp4" })
}

func TestMP4IsMadeOnceOnDemandAndDeletedWithItsJob(t *testing.T) {
	need.Program(t, "ffmpeg")
	need.EachStore(t, func(t *testing.T, data string) {
		s := openService(t, Options{Data: data, Workers: 1})
		runService(t, s)
		job := runJob(t, s, smallSimulation)
		movie := artifactBytes(t, s, job, "field.mp4")
		// With every converter taken, only a stored file can be served.
		noError(t, s.converters.slots.Acquire(t.Context(), 2))
		if !offersMP4(job) || !bytes.Equal(movie, artifactBytes(t, s, job, "field.mp4")) {
			t.Errorf("the artifacts are %v, or the MP4 has changed", job.Artifacts)
		}
		noError(t, s.DeleteJob(t.Context(), job.ID))
		if left := storedKeys(t, s, "files"); left != nil {
			t.Errorf("%q are left", left)
		}
		if record, err := s.Dataset(t.Context(), upload(t, s, "field.mp4", movie, "")); err != nil || record.Video.Frames != 7 {
			t.Errorf("the MP4 reads as %+v, %v", record.Video, err)
		}
	})
}

func TestMP4WithoutFFmpegSaysWhatToInstall(t *testing.T) {
	defer func(real func() bool) { hasFFmpeg = real }(hasFFmpeg)
	hasFFmpeg = func() bool { return false }
	s := startService(t)
	job := runJob(t, s, smallSimulation)
	if _, err := s.OpenArtifact(t.Context(), job.ID, "field.mp4"); offersMP4(job) || err == nil || !strings.Contains(err.Error(), "install ffmpeg") {
		t.Errorf("the artifacts are %v, and asking gives %v", job.Artifacts, err)
	}
}
