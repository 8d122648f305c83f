package api_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestAClipPlaysWholeWhateverWasKeptOfIt(t *testing.T) {
	server := newServer(t, api.Options{})
	meta := dataset.Meta{DT: new(0.05), Crop: []int{0, 0, 8, 8}, Window: []float64{1, 2}}
	path := "GET /v1/datasets/" + testbed.Must(server.Upload(t.Context(), "swing.npy", bytes.NewReader(webSwing(t)), meta))(t).ID
	if times := decoded[api.Clip](t, ask(t, server, path+"/clip", "").Body).Times; len(times) != 60 || times[20] != 1 {
		t.Errorf("the times are %v", times)
	}
	picture := func(route string) image.Image {
		return testbed.Must(png.Decode(bytes.NewReader(ask(t, server, path+route, "").Body)))(t)
	}
	grey := func(p image.Image, x, y int) uint8 { return color.GrayModel.Convert(p.At(x, y)).(color.Gray).Y }
	// The spot starts at x = 28, and is at 12 after a second.
	if first, later := picture("/frame"), picture("/frame?frame=20"); first.Bounds().Dx() != 40 || grey(first, 28, 10) < 200 || grey(later, 28, 10) > 50 || grey(later, 12, 10) < 200 {
		t.Errorf("the frames of %v do not show the spot", first.Bounds())
	}
	if motion := picture("/motion"); grey(motion, 27, 10) < 200 || grey(motion, 1, 1) > 5 {
		t.Error("the motion picture does not show the spot's path")
	}
	for route, field := range map[string]string{"/frame?frame=60": "frame", "/frame?frame=0.5": "frame", "/motion?clip=1": "clip", "/traces": "dataset"} {
		if got := ask(t, server, path+route, ""); got.Status != http.StatusUnprocessableEntity || decoded[api.Problem](t, got.Body).Field != field {
			t.Errorf("%s gave %d: %s", route, got.Status, got.Body)
		}
	}
}

func TestATableIsPlotted(t *testing.T) {
	server := newServer(t, api.Options{})
	path := "GET /v1/datasets/" + testbed.Must(server.Upload(t.Context(), "log.csv", strings.NewReader("time,a,b\n0,1,5\n1,,6\n2,3,7\n"), nil))(t).ID
	traces := decoded[api.Traces](t, ask(t, server, path+"/traces", "").Body).Traces
	if len(traces) != 2 || !slices.Equal(traces[0].Times, []float64{0, 2}) || !slices.Equal(traces[1].Values, []float64{5, 6, 7}) {
		t.Errorf("the traces are %v", traces)
	}
	if got := ask(t, server, path+"/frame", ""); got.Status != http.StatusUnprocessableEntity {
		t.Errorf("a table's frame gave %d", got.Status)
	}
}
