package model_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/fieldtwin/fieldtwin/model"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// Six seconds of a spot that swings to and fro give its frequency.
func Example() {
	const width = 16
	var clip model.Clip
	for frame := range 150 {
		t := float64(frame) / 25
		centre := 7.5 + 5*math.Cos(2*math.Pi*0.8*t)
		clip.Times = append(clip.Times, t)
		for x := range width {
			clip.Pixels = append(clip.Pixels, uint8(255*math.Exp(-math.Pow(float64(x)-centre, 2)/4)))
		}
	}
	domain, err := statfem.NewDomain(statfem.Physics{
		PDE: "oscillator", Params: map[string]pdes.Value{"frequency": {Number: 2}}, Learn: []string{"frequency"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	data := model.Data{Video: &model.Video{Width: width, Height: 1, Channels: 1, Clips: []model.Clip{clip}}, Domain: domain}
	trained, report, err := model.Train(context.Background(), model.Spec{Steps: 200}, data, model.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := trained.Forecast(context.Background(), data, model.Query{Steps: 50})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Hz, forecast to t = %.2f\n", report.Parameters["frequency"].Estimate, forecast.Times[len(forecast.Times)-1])
	// Output: 0.80 Hz, forecast to t = 7.96
}
