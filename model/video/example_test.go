package video_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/video"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Six seconds of a spot that swings to and fro give its frequency.
func Example() {
	const width = 16
	var clip camera.Clip
	var frames [][]uint8
	for frame := range 150 {
		t := float64(frame) / 25
		centre := 7.5 + 5*math.Cos(2*math.Pi*0.8*t)
		clip.Times = append(clip.Times, t)
		pixels := make([]uint8, width)
		for x := range pixels {
			pixels[x] = uint8(255 * math.Exp(-math.Pow(float64(x)-centre, 2)/4))
		}
		frames = append(frames, pixels)
	}
	domain, err := statfem.NewDomain(statfem.Physics{
		PDE: "oscillator", Params: map[string]pdes.Value{"frequency": {Number: 2}}, Learn: []string{"frequency"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	data := video.Data{Footage: camera.FromBytes(camera.Picture{Width: width, Height: 1, Channels: 1}, []camera.Clip{clip}, [][][]uint8{frames}), Domain: domain}
	trained, report, err := video.Train(context.Background(), video.Spec{}, data, video.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := trained.Forecast(context.Background(), data, video.Query{Steps: 50})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Hz, forecast to t = %.2f\n", report.Parameters["frequency"].Estimate, forecast.Times[len(forecast.Times)-1])
	// Output: 0.80 Hz, forecast to t = 7.96
}
