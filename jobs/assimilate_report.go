package jobs

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// mostMovieRows bounds a movie's frames. A longer record is thinned evenly.
const mostMovieRows = 200

// sensorReport writes the artifacts of an assimilation.
type sensorReport struct {
	*fit.Assimilated
	table  *dataset.Table
	source Dataset
}

// long reports whether the table has too many sensors for a column each.
func (r sensorReport) long() bool { return r.Sensors.Mean.Rows == 0 }

func (r sensorReport) save(ctx context.Context, a *attempt) error {
	f := field{domain: r.Domain, times: r.Times, observed: len(r.table.Times)}
	f.add(append([]statfem.Band{r.Field}, r.Others...)...)
	return cores.All(
		func() error {
			return a.artifact(ctx, "sensors.csv", func(w io.Writer) error { return r.writeTable(ctx, w) })
		},
		func() error { return f.save(ctx, a) },
		func() error { return f.plot(ctx, a, 0) },
		func() error { return r.plotSensors(ctx, a) },
		func() error {
			return a.artifact(ctx, fitStateName, func(w io.Writer) error { return r.writeState(ctx, w) })
		},
		func() error { return a.movie(ctx, "field", thinMovie(f)) },
	)
}

func thinMovie(f field) render.Movie {
	thin, _ := f.thinned(0)
	return thin.movie(thin.panels(0)...)
}

// spread is the standard deviation of a reading about the smoothed field: the field's own, and the sensor's noise.
func (r sensorReport) spread(row, sensor int) float64 {
	sd, noise := r.Sensors.SD.At(row, sensor), r.Instrument.Rig.Noise[sensor]
	return math.Sqrt(sd*sd + noise*noise)
}

// writeTable has a row for each time, with each sensor's reading, its smoothed or forecast mean, and its spread.
func (r sensorReport) writeTable(ctx context.Context, w io.Writer) error {
	if r.long() {
		return r.writeLongTable(ctx, w)
	}
	header := []string{"time"}
	for _, sensor := range r.table.Sensors {
		name := spreadsheetText(sensor.Name)
		header = append(header, name, name+" mean", name+" sd")
	}
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	var line []byte
	values := make([]float64, len(r.table.Sensors))
	for row, time := range r.Times {
		dense.From(1, len(values), values).Fill(math.NaN())
		if row < len(r.table.Times) {
			for sensor, v := range r.table.Row(row) {
				values[sensor] = v
			}
		}
		line = strconv.AppendFloat(line[:0], time, 'g', 15, 64)
		for sensor, v := range values {
			if line = append(line, ','); !math.IsNaN(v) {
				line = strconv.AppendFloat(line, v, 'g', -1, 64)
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

// writeLongTable has a row for each reading.
func (r sensorReport) writeLongTable(ctx context.Context, w io.Writer) error {
	out := csv.NewWriter(w)
	err := out.Write([]string{"time", "sensor", "reading", "mean", "sd"})
	for reading := range r.Readings() {
		if err != nil || ctx.Err() != nil {
			break
		}
		err = out.Write([]string{
			strconv.FormatFloat(r.Times[reading.Row], 'g', 15, 64), spreadsheetText(r.table.Sensors[reading.Sensor].Name),
			strconv.FormatFloat(reading.Value, 'g', -1, 64), strconv.FormatFloat(reading.Mean, 'g', 9, 64), strconv.FormatFloat(reading.SD, 'g', 4, 64),
		})
	}
	out.Flush()
	return errors.Join(out.Error(), ctx.Err())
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
