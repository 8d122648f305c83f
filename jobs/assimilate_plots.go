package jobs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/fit"
)

const (
	chartsOnAPage   = 12
	mostSensorPages = 10
	titleLength     = 40
)

// trace is the readings of one chart.
type trace struct {
	times, values, openLoop, misses, openMisses []float64
	asideTimes, asideValues                     []float64
}

func (t *trace) add(time float64, r fit.Reading) {
	if r.SetAside {
		t.asideTimes, t.asideValues = append(t.asideTimes, time), append(t.asideValues, r.Value)
		r.Value = math.NaN()
	}
	t.times, t.values, t.openLoop = append(t.times, time), append(t.values, r.Value), append(t.openLoop, r.OpenLoop)
	t.misses, t.openMisses = append(t.misses, r.Value-r.Mean), append(t.openMisses, r.Value-r.OpenLoop)
}

// plotSensors draws each sensor against its band in sensors.png, and its misses in residuals.png, and goes on in sensors-2.png and so on.
// A long table's readings all share one chart.
func (r sensorReport) plotSensors(ctx context.Context, a *attempt) error {
	traces := make([]trace, max(min(len(r.Evidence.Sensors), chartsOnAPage*mostSensorPages), 1))
	for reading := range r.Readings() {
		if r.long() {
			traces[0].add(r.Times[reading.Row], reading)
		} else if reading.Sensor < len(traces) {
			traces[reading.Sensor].add(r.Times[reading.Row], reading)
		}
	}
	var names []string
	for _, s := range r.Evidence.Sensors {
		names = append(names, s.Name)
	}
	titles := distinctTitles(names)
	if r.long() {
		titles = []string{"all sensors"}
	}
	var readings, residuals []render.Chart
	for i, t := range traces {
		chart := r.emptyChart(titles[i], r.unitOf(r.table.Sensors[i]))
		readings, residuals = append(readings, r.readingsChart(chart, i, t)), append(residuals, r.residualsChart(chart, t))
	}
	for kind, charts := range map[string][]render.Chart{"sensors": readings, "residuals": residuals} {
		for page, charts := range slices.Collect(slices.Chunk(charts, chartsOnAPage)) {
			name := kind + ".png"
			if page > 0 {
				name = fmt.Sprintf("%s-%d.png", kind, page+1)
			}
			if err := a.artifact(ctx, name, func(w io.Writer) error { return render.Charts(w, charts...) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// distinctTitles shortens long names. It keeps a name's start, and the part in which it differs from the one that is most like it.
func distinctTitles(names []string) (titles []string) {
	const head, lead = 14, 6
	names = names[:min(len(names), chartsOnAPage*mostSensorPages)]
	for i, name := range names {
		runes, shared := []rune(name), 0
		for j, other := range names {
			same := 0
			for _, c := range other {
				if j == i || same == len(runes) || c != runes[same] {
					break
				}
				same++
			}
			shared = max(shared, same)
		}
		if from := min(shared-lead, len(runes)-(titleLength-head-1)); len(runes) > titleLength && shared >= titleLength-1 {
			runes = slices.Concat(runes[:head], []rune("…"), runes[from:])
		}
		if len(runes) > titleLength {
			runes = append(runes[:titleLength-1], '…')
		}
		titles = append(titles, string(runes))
	}
	return titles
}

// unitOf is the unit in a sensor's file or, for one that reads the field itself, that which the physics names.
func (r sensorReport) unitOf(s dataset.Sensor) string {
	if _, readsFormula := r.Domain.Experiment.Reads[s.Name]; s.Unit != "" || readsFormula || s.Quantity != dataset.Value {
		return s.Unit
	}
	return r.Domain.Physics.Units[cmp.Or(s.Variable, r.Domain.Problem.Equation.FieldNames()[0])]
}

func (r sensorReport) emptyChart(title, unit string) render.Chart {
	chart := render.Chart{Title: title, XLabel: r.Domain.Physics.Units.Label("t", "t"), YLabel: unit}
	if clock := r.table.Clock; clock.Kind != dataset.Numbers {
		chart.XLabel, chart.Epoch = "", &clock.Epoch
	}
	return chart
}

func (r sensorReport) openLoopSeries(times, values []float64) render.Series {
	if len(r.Report.Parameters) == 0 {
		return render.Series{}
	}
	return render.Series{Label: "open loop", X: times, Y: values, Dashed: !r.long(), Points: r.long()}
}

func (r sensorReport) readingsChart(chart render.Chart, sensor int, t trace) render.Chart {
	var band, aside render.Series
	if !r.long() {
		band = render.Series{X: r.Times, Y: columnOf(r.Sensors.Mean, sensor), SD: make([]float64, len(r.Times))}
		for row := range band.SD {
			band.SD[row] = r.spread(row, sensor)
		}
		switch evidence := r.Evidence.Sensors[sensor]; evidence.Role {
		case fit.HeldOut:
			chart.Title += fmt.Sprintf(" (held out: %.0f%% in the 90%% band)", 100*evidence.Coverage)
		case fit.Driving:
			chart.Title += " (drives a boundary)"
		}
	}
	if t.asideTimes != nil {
		aside = render.Series{Label: "set aside", X: t.asideTimes, Y: t.asideValues, Points: true, Flagged: true}
	}
	chart.Series = []render.Series{band, {X: t.times, Y: t.values, Points: true}, r.openLoopSeries(t.times, t.openLoop), aside}
	if rows := len(r.table.Times); len(r.Times) > rows {
		chart.Marks = r.Times[rows-1 : rows]
	}
	return chart
}

func (r sensorReport) residualsChart(chart render.Chart, t trace) render.Chart {
	open := r.openLoopSeries(t.times, t.openMisses)
	open.Points, open.Dashed = true, false
	chart.Series = []render.Series{{}, {Label: "reading − fit", X: t.times, Y: t.misses, Points: true}, open}
	return chart
}
