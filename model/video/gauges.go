package video

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// mostStartGauges bounds the points of a sparse first state that the filter reads.
const mostStartGauges = 64

// gauges are direct readings of the field, which join the camera's in the filter:
// the table's sensors, and then the points of first states that are too sparse to be taken as known.
type gauges struct {
	Data
	sensors []sensor.Sensor
	// tabled is the number of the table's sensors.
	tabled int
	// points indexes the footage's measured points, once for the field and again for its rate.
	points []int
}

// gaugeRow is one reading of every gauge, NaN where there is none.
type gaugeRow struct {
	time   float64
	values []float64
}

// newGauges reads the table's sensors, and the footage's first states too if sparse is set.
func newGauges(data Data, sparse bool) (*gauges, error) {
	g := &gauges{Data: data}
	if data.Table != nil {
		g.sensors, g.tabled = slices.Clone(data.Table.Sensors), len(data.Table.Sensors)
	}
	for _, s := range g.sensors {
		if err := data.Domain.CheckProbe(s.Probe); err != nil {
			return nil, fault.At("sensors", err)
		}
	}
	if !sparse || data.Footage == nil || data.Footage.Clips[0].Initial == nil {
		return g, nil
	}
	points := tune.MeasuredPoints(data.Footage)
	for _, i := range camera.Spread(len(points), mostStartGauges) {
		probe := statfem.Probe{At: points[i]}
		if data.Domain.Mesh == nil {
			probe.Variable = data.Domain.Problem.Equation.Variables[i]
		}
		if data.Domain.CheckProbe(probe) == nil {
			g.sensors, g.points = append(g.sensors, sensor.Sensor{Name: fmt.Sprintf("initial[%d]", i), Probe: probe}), append(g.points, i)
		}
	}
	if len(g.points) == 0 {
		return nil, fault.Invalid("dataset", "none of the points x of initial lies on the mesh; are they in the same units?")
	}
	if data.Footage.Clips[0].InitialRate != nil && data.Domain.Order() == 2 {
		for _, s := range g.sensors[g.tabled:] {
			s.Name, s.Quantity = "rate of "+s.Name, statfem.Rate
			g.sensors = append(g.sensors, s)
		}
	}
	return g, nil
}

// during returns the readings of a clip from one time to another, in order.
func (g *gauges) during(clip int, from, to float64) (rows []gaugeRow) {
	blank := func() []float64 { return slices.Repeat([]float64{math.NaN()}, len(g.sensors)) }
	if len(g.points) > 0 && from <= g.Footage.Clips[clip].Times[0] {
		c, values := g.Footage.Clips[clip], blank()
		for i := range values[g.tabled:] {
			values[g.tabled+i] = [][]float64{c.Initial, c.InitialRate}[i/len(g.points)][g.points[i%len(g.points)]]
		}
		rows = append(rows, gaugeRow{c.Times[0], values})
	}
	if g.tabled == 0 || clip > 0 {
		return rows
	}
	for i := sort.SearchFloat64s(g.Table.Times, from); i < len(g.Table.Times) && g.Table.Times[i] <= to; i++ {
		values := blank()
		copy(values, g.Table.Readings.Row(i))
		rows = append(rows, gaugeRow{g.Table.Times[i], values})
	}
	return rows
}

// pairs matches each reading of the field's value with the camera's at the nearest site, if a frame was taken at about that time.
func (g *gauges) pairs(sites []statfem.Probe, takes []take, step float64) (known, read []float64) {
	for gauge, s := range g.sensors {
		site, nearest := -1, math.Inf(1)
		for i, probe := range sites {
			apart := math.Hypot(probe.At[0]-s.At[0], probe.At[1]-s.At[1])
			if apart < nearest && (s.Variable == "" || probe.Variable == s.Variable) && (s.Quantity == "" || s.Quantity == statfem.Value) {
				site, nearest = i, apart
			}
		}
		for _, t := range takes {
			for _, row := range g.during(t.Clip, t.times[0], t.times[len(t.times)-1]) {
				frame := min(sort.SearchFloat64s(t.times, row.time-step/2), len(t.times)-1)
				if site >= 0 && math.Abs(t.times[frame]-row.time) <= step {
					known, read = append(known, row.values[gauge]), append(read, t.Values.At(frame, site))
				}
			}
		}
	}
	return known, read
}
