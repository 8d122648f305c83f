package kvae

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// Frames that the decoder drew itself are likeliest at the values that it drew them from.
func TestRefiningMendsAWrongFirstGuess(t *testing.T) {
	video := adapt.Footage(scene.StirredRod(0.05).Shoot(1, 4, 10).Video)
	frames := (&footage{video: video}).appendFrames(nil, video.Whole()[0])
	for architecture, left := range map[nn.Architecture]float64{nn.Aligned: 0.2, nn.MLP: 0.7} {
		spec := Spec{Network: architecture, Dynamics: None, Steps: 150, Batch: 2}
		network := testbed.Must(Train(t.Context(), spec, video, domainOf(t, rod()), "", Hooks{}))(t).Camera.network
		truth, guess := testbed.Must(encode(t.Context(), network, frames[:5]))(t), testbed.Must(encode(t.Context(), network, frames[5:]))(t)
		before := floats.Distance(guess.Data, truth.Data, 2)
		if err := refine(t.Context(), network, testbed.Must(decode(t.Context(), network, truth))(t), guess); err != nil {
			t.Fatal(err)
		}
		atMost(t, "the share of the error that is left by "+string(architecture), floats.Distance(guess.Data, truth.Data, 2)/before, left)
	}
}
