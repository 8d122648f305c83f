package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// The frequency of a swinging mass, from a guess three times too low.
func ExampleRun() {
	random := rand.New(rand.NewPCG(1, 1))
	var clip sensor.Clip
	for row := range 200 {
		t := 0.05 * float64(row)
		clip.AddRow(t)
		clip.Add(0, math.Cos(2*math.Pi*1.5*t)+0.1*random.NormFloat64(), 1)
	}
	domain, err := statfem.NewDomain(statfem.Physics{
		PDE: "oscillator", Params: map[string]pdes.Value{"frequency": {Number: 0.5}}, Learn: []string{"frequency"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Run(context.Background(), domain, sensor.Model{Sensors: []sensor.Sensor{{Name: "position"}}, Clips: []sensor.Clip{clip}})
	if err != nil {
		log.Fatal(err)
	}
	frequency := result.Report.Parameters["frequency"]
	fmt.Printf("%.2f Hz, determined: %v\n", frequency.Estimate, frequency.Determined)
	// Output: 1.50 Hz, determined: true
}
