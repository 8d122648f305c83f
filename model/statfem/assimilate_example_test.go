package statfem_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// The frequency of a swinging mass, from a guess three times too low.
func ExampleDomain_Assimilate() {
	random := rand.New(rand.NewPCG(1, 1))
	record := statfem.Record{Sensors: []statfem.Sensor{{Name: "position"}}, Readings: kalman.NewMatrix(200, 1)}
	for row := range 200 {
		t := 0.05 * float64(row)
		record.Times = append(record.Times, t)
		record.Readings.Set(row, 0, math.Cos(2*math.Pi*1.5*t)+0.1*random.NormFloat64())
	}
	domain, err := statfem.NewDomain(statfem.Physics{
		PDE: "oscillator", Params: map[string]pdes.Value{"frequency": {Number: 0.5}}, Learn: []string{"frequency"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := domain.Assimilate(context.Background(), record, statfem.AssimilateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Hz\n", fit.Parameters["frequency"].Estimate)
	// Output: 1.50 Hz
}
