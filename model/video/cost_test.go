package video

import (
	"testing"

	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// A picture of one pixel leaves the readings as the only memory that grows with the frames.
func TestTheCostAllowsForAShortClipOfManySites(t *testing.T) {
	domain := domainOf(t, statfem.Physics{PDE: "heat", Params: numbers(map[string]float64{"diffusivity": 1}), Mesh: &statfem.MeshSpec{Rectangle: []float64{0, 0, 1, 1}, Elements: 64}})
	bytes := func(frames int) float64 {
		shape := kvae.Shape{Frames: frames}
		shape.Width, shape.Height, shape.Channels = 1, 1, 1
		bytes, _ := Spec{}.Cost(shape, domain)
		return bytes
	}
	readings := fittedFrames(domain, 64*64) * 64 * 64
	if more := bytes(100) - bytes(10); readings <= mostReadings || more < 8*float64(readings-mostReadings) {
		t.Errorf("%d readings are allowed %g bytes more than %d", readings, more, mostReadings)
	}
}
