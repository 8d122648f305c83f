package jobs

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

const (
	mostMovieRows   = 200 // a longer record is thinned evenly
	chartsOnAPage   = 12
	mostSensorPages = 10
)

// sensorReport writes the artifacts of an assimilation.
type sensorReport struct {
	*statfem.Assimilated
	record statfem.Record
	source Dataset
}

func (r sensorReport) save(ctx context.Context, a *attempt) error {
	f := field{domain: r.System.Domain, times: r.Times, observed: len(r.record.Times), clips: []statfem.Band{r.Field}}
	return cores.All(
		func() error {
			return a.artifact(ctx, "sensors.csv", func(w io.Writer) error { return r.writeTable(ctx, w) })
		},
		func() error { return f.save(ctx, a) },
		func() error { return f.plot(ctx, a, 0) },
		func() error { return r.plotSensors(ctx, a) },
		func() error { return a.artifact(ctx, fitStateName, r.writeState) },
		func() error { return a.movie(ctx, "field", thinMovie(f)) },
	)
}

func thinMovie(f field) render.Movie {
	count, all := min(len(f.times), mostMovieRows), f.clips[0]
	thin := field{domain: f.domain, clips: []statfem.Band{statfem.NewBand(count, all.Mean.Cols)}}
	for i := range count {
		row := i * (len(f.times) - 1) / max(count-1, 1)
		copy(thin.clips[0].Mean.Row(i), all.Mean.Row(row))
		copy(thin.clips[0].SD.Row(i), all.SD.Row(row))
		if thin.times = append(thin.times, f.times[row]); row < f.observed {
			thin.observed++
		}
	}
	return render.Movie{Times: thin.times, Observed: thin.observed, Panels: thin.panels(0)}
}

// spread is the standard deviation of a reading about the smoothed field: the field's own, and the sensor's noise.
func (r sensorReport) spread(row, sensor int) float64 {
	sd, noise := r.Sensors.SD.At(row, sensor), r.Rig.Noise[sensor]
	return math.Sqrt(sd*sd + noise*noise)
}

// writeTable has a row for each time, with each sensor's reading, its smoothed or forecast mean, and its spread.
func (r sensorReport) writeTable(ctx context.Context, w io.Writer) error {
	header := []string{"time"}
	for _, sensor := range r.record.Sensors {
		name := spreadsheetText(sensor.Name)
		header = append(header, name, name+" mean", name+" sd")
	}
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	var line []byte
	for row, time := range r.Times {
		line = strconv.AppendFloat(line[:0], time, 'g', 15, 64)
		for sensor := range r.record.Sensors {
			if line = append(line, ','); row < len(r.record.Times) && !math.IsNaN(r.record.Readings.At(row, sensor)) {
				line = strconv.AppendFloat(line, r.record.Readings.At(row, sensor), 'g', -1, 64)
			}
			line = strconv.AppendFloat(append(line, ','), r.Sensors.Mean.At(row, sensor), 'g', 9, 64)
			line = strconv.AppendFloat(append(line, ','), r.spread(row, sensor), 'g', 4, 64)
		}
		line = append(line, '\n')
		if _, err := w.Write(line); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return nil
}

// spreadsheetText keeps a spreadsheet from running a name as a formula. One that splits
// lines at semicolons or tabs would start a new cell within the name, so those go too.
func spreadsheetText(name string) string {
	name = strings.NewReplacer(";", "_", "\t", " ", "\r", " ", "\n", " ").Replace(name)
	if strings.IndexAny(strings.TrimSpace(name), "=+-@＝＋－＠") == 0 {
		return "'" + name
	}
	return name
}

// plotSensors draws each sensor against its band, the held-out ones first, in sensors.png and then sensors-2.png and so on.
func (r sensorReport) plotSensors(ctx context.Context, a *attempt) error {
	var held, others []int
	for i, sensor := range r.Evidence.Sensors {
		if sensor.Role == statfem.HeldOut {
			held = append(held, i)
		} else {
			others = append(others, i)
		}
	}
	pages := slices.Collect(slices.Chunk(append(held, others...), chartsOnAPage))
	for page, sensors := range pages[:min(len(pages), mostSensorPages)] {
		name := "sensors.png"
		if page > 0 {
			name = fmt.Sprintf("sensors-%d.png", page+1)
		}
		var charts []render.Chart
		for _, sensor := range sensors {
			charts = append(charts, r.chart(sensor))
		}
		if err := a.artifact(ctx, name, func(w io.Writer) error { return render.Charts(w, charts...) }); err != nil {
			return err
		}
	}
	return nil
}

func (r sensorReport) chart(sensor int) render.Chart {
	evidence, spread := r.Evidence.Sensors[sensor], make([]float64, len(r.Times))
	for row := range spread {
		spread[row] = r.spread(row, sensor)
	}
	chart := render.Chart{Title: fmt.Sprintf("%.40s", evidence.Name), XLabel: "t", YLabel: r.source.Table.Sensors[sensor].Unit, Series: []render.Series{
		{X: r.Times, Y: columnOf(r.Sensors.Mean, sensor), SD: spread},
		{X: r.record.Times, Y: columnOf(r.record.Readings, sensor), Points: true},
	}}
	switch evidence.Role {
	case statfem.HeldOut:
		chart.Title += fmt.Sprintf(" (held out: %.0f%% in the 90%% band)", 100*evidence.Coverage)
	case statfem.Driving:
		chart.Title += " (drives a boundary)"
	}
	if len(r.Times) > len(r.record.Times) {
		chart.Marks = []float64{r.Last.Time}
	}
	return chart
}
