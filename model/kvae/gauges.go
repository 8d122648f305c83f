package kvae

import (
	"math"
	"slices"
	"sort"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// mostStartGauges bounds the points of a sparse first state that the filter reads.
const mostStartGauges = 64

// gauges are direct readings of the field, which join the encoder's in the filter:
// the sensors' columns, and then the points of first states that are too sparse to be taken as known.
type gauges struct {
	probes []statfem.Probe
	table  *Table
	video  *camera.Footage
	// points indexes the video's measured points, once for the field and again for its rate.
	points []int
}

// gaugeRow is one reading of every gauge, NaN where there is none.
type gaugeRow struct {
	time   float64
	values []float64
}

// newGauges reads the table's sensors, and the video's first states too if sparse is set.
func newGauges(data Data, sparse bool) (*gauges, error) {
	g := &gauges{table: data.Sensors, video: data.Video}
	if g.table != nil {
		g.probes = slices.Clone(g.table.Probes)
	}
	for _, probe := range g.probes {
		if err := data.Domain.CheckProbe(probe); err != nil {
			return nil, fault.At("sensors", err)
		}
	}
	if !sparse {
		return g, nil
	}
	points := measuredPoints(g.video)
	for _, i := range camera.Spread(len(points), mostStartGauges) {
		probe := statfem.Probe{At: points[i]}
		if data.Domain.Mesh == nil {
			probe.Variable = data.Domain.Problem.Equation.Variables[i]
		}
		if data.Domain.CheckProbe(probe) == nil {
			g.probes, g.points = append(g.probes, probe), append(g.points, i)
		}
	}
	if len(g.points) == 0 {
		return nil, fault.Invalid("dataset", "none of the points x of initial lies on the mesh; are they in the same units?")
	}
	if g.video.Clips[0].InitialRate != nil && data.Domain.Order() == 2 {
		for _, probe := range g.probes[g.sensors():] {
			probe.Quantity = statfem.Rate
			g.probes = append(g.probes, probe)
		}
	}
	return g, nil
}

func (g *gauges) sensors() int {
	if g.table == nil {
		return 0
	}
	return len(g.table.Probes)
}

// during returns the readings of a clip from one time to another, in order.
func (g *gauges) during(clip int, from, to float64) (rows []gaugeRow) {
	blank := func() []float64 { return slices.Repeat([]float64{math.NaN()}, len(g.probes)) }
	if len(g.points) > 0 && from <= g.video.Clips[clip].Times[0] {
		c, values := g.video.Clips[clip], blank()
		for i := range values[g.sensors():] {
			values[g.sensors()+i] = [][]float64{c.Initial, c.InitialRate}[i/len(g.points)][g.points[i%len(g.points)]]
		}
		rows = append(rows, gaugeRow{c.Times[0], values})
	}
	if g.table == nil || clip > 0 {
		return rows
	}
	for i := sort.SearchFloat64s(g.table.Times, from); i < len(g.table.Times) && g.table.Times[i] <= to; i++ {
		values := blank()
		copy(values, g.table.Readings.Row(i))
		rows = append(rows, gaugeRow{g.table.Times[i], values})
	}
	return rows
}
