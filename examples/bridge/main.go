// Bridge finds a span's stiffness, and the strain between its gauges, from
// simulated readings under unknown traffic. It uses fieldtwin as a library.
//
//	go run ./examples/bridge [-guess STIFFNESS] [plot.png]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/jobs/plot"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

const (
	rows, gap        = 800, 0.01 // s
	gaugeNoise       = 1.5       // microstrain
	guessedStiffness = trueStiffness / 4
)

// The gauges' positions, and those between them at which the strain is wanted, in m.
var gauges, between = []float64{4, 9.5, 15, 20.5, 26}, []float64{12, 23}

// study is the fit, beside the truth that it never saw.
type study struct {
	*fit.Assimilated
	truth motion
}

func monitor(ctx context.Context, seed uint64, guess float64) (study, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	truth := simulateTraffic(random, rows, gap)

	// A sensor with no readings is a place at which to estimate the strain.
	var sensors []sensor.Sensor
	for _, x := range slices.Concat(gauges, between) {
		probe := statfem.Probe{At: fem.Point{x}, Quantity: statfem.Strain, Gain: microstrain}
		sensors = append(sensors, sensor.Sensor{Name: fmt.Sprintf("%g m", x), Probe: probe})
	}
	var clip sensor.Clip
	for row := range rows {
		clip.AddRow(float64(row) * gap)
		for i, x := range gauges {
			clip.Add(i, truth.strain(row, x)+gaugeNoise*random.NormFloat64(), 1)
		}
	}

	domain, err := statfem.NewDomain(statfem.Physics{
		PDE:      "beam",
		Params:   map[string]pdes.Value{"stiffness": {Number: guess}, "damping": {Number: trueDamping}},
		Learn:    []string{"stiffness"},
		Mesh:     &statfem.MeshSpec{Interval: []float64{0, span}, Elements: 12},
		Boundary: map[string]pdes.Boundary{"left": {Support: pdes.Pinned}, "right": {Support: pdes.Pinned}},
	}, nil)
	if err != nil {
		return study{}, err
	}
	found, err := fit.Assimilate(ctx, domain, sensor.Model{Sensors: sensors, Clips: []sensor.Clip{clip}, Offsets: new(false)}, nil)
	return study{found, truth}, err
}

// strains returns the estimate at one of the places between the gauges, its standard deviation, and the truth.
func (s study) strains(place int) (mean, sd, truth []float64) {
	for row := range rows {
		mean = append(mean, s.Sensors.Mean.At(row, len(gauges)+place))
		sd = append(sd, s.Sensors.SD.At(row, len(gauges)+place))
		truth = append(truth, s.truth.strain(row, between[place]))
	}
	return mean, sd, truth
}

// score returns the relative error at a place, and the share of the truth inside the 90% band.
func (s study) score(place int) (relativeError, coverage float64) {
	mean, sd, truth := s.strains(place)
	for row := range rows {
		if math.Abs(mean[row]-truth[row]) < 1.645*sd[row] {
			coverage += 1.0 / rows
		}
	}
	return floats.Distance(mean, truth, 2) / floats.Norm(truth, 2), coverage
}

func (s study) plot(path string) error {
	var charts []plot.Chart
	for place, x := range between {
		mean, sd, truth := s.strains(place)
		charts = append(charts, plot.Chart{Title: fmt.Sprintf("%g m, where there is no gauge", x), XLabel: "s", YLabel: "microstrain",
			Series: []plot.Series{{Label: "estimate", X: s.Times, Y: mean, SD: sd}, {Label: "truth", X: s.Times, Y: truth, Dashed: true}}})
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(plot.Charts(file, charts...), file.Close())
}

func main() {
	guess := flag.Float64("guess", guessedStiffness, "the stiffness from which the fit starts, in m⁴/s²")
	flag.Parse()
	s, err := monitor(context.Background(), 1, *guess)
	if err == nil && flag.NArg() > 0 {
		err = s.plot(flag.Arg(0))
	}
	if refusal, refused := errors.AsType[*statfem.Refusal](err); refused {
		log.Fatalf("change %s: %s", refusal.Field, refusal.Reason)
	} else if err != nil {
		log.Fatal(err)
	}
	e := s.Report.Parameters["stiffness"]
	fmt.Printf("stiffness %.4g m⁴/s² (90%%: %.4g to %.4g); guessed %.4g, true %.4g\n", e.Estimate, e.Lower, e.Upper, *guess, trueStiffness)
	for place, x := range between {
		relativeError, coverage := s.score(place)
		fmt.Printf("strain at %g m: error %.1f%%, and the 90%% band holds %.0f%% of the truth\n", x, 100*relativeError, 100*coverage)
	}
	for _, note := range s.Report.Notes {
		fmt.Println("note:", note)
	}
}
