package dataset

import "slices"

// Trace is one sensor's or input's readings, for a plot.
type Trace struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Input is set for an input, and not for a sensor.
	Input  bool      `json:"input,omitempty"`
	Times  []float64 `json:"times"`
	Values []float64 `json:"values"`
}

// Thin returns traces of at most `points` readings each, for at most `traces` sensors, evenly chosen, and as many
// inputs. It keeps the lowest and the highest reading of each span of time, so no spike is lost.
func (t *Table) Thin(traces, points int) []Trace {
	chosen := make([]*thinner, len(t.Sensors))
	var all []*thinner
	start := func(trace Trace, readings int) *thinner {
		th := &thinner{Trace: trace, from: t.Times[0]}
		if length := t.Times[len(t.Times)-1] - th.from; readings > points {
			th.spans, th.length = max(1, points/2), length
		}
		all = append(all, th)
		return th
	}
	for i, count := 0, min(traces, len(t.Sensors)); i < count; i++ {
		at := i * (len(t.Sensors) - 1) / max(1, count-1)
		chosen[at] = start(Trace{Name: t.Sensors[at].Name, Unit: t.Sensors[at].Unit}, t.Sensors[at].Readings)
	}
	for row, time := range t.Times {
		for sensor, value := range t.Row(row) {
			if chosen[sensor] != nil {
				chosen[sensor].add(time, value)
			}
		}
	}
	for _, input := range t.Inputs[:max(0, min(traces, len(t.Inputs)))] {
		th := start(Trace{Name: input.Name, Unit: input.Unit, Input: true}, len(input.Times))
		for i, time := range input.Times {
			th.add(time, input.Values[i])
		}
	}
	thinned := make([]Trace, len(all))
	for i, th := range all {
		thinned[i] = th.Trace
		if th.Times == nil {
			thinned[i].Times, thinned[i].Values = []float64{}, []float64{}
		}
	}
	return thinned
}

// thinner keeps two readings in each of its spans, or every reading if it has none.
type thinner struct {
	Trace
	from, length float64
	spans        int
	// span is the latest reading's, and kept counts that span's readings at the end of the trace.
	span, kept int
}

func (th *thinner) add(time, value float64) {
	if th.length > 0 {
		if span := min(th.spans-1, int((time-th.from)/th.length*float64(th.spans))); span != th.span {
			th.span, th.kept = span, 0
		}
	}
	if n := len(th.Values); th.spans > 0 && th.kept == 2 {
		a, b := th.Values[n-2], th.Values[n-1]
		if value >= min(a, b) && value <= max(a, b) {
			return
		}
		beaten := n - 1
		if (value < a) == (a < b) {
			beaten = n - 2
		}
		th.Times, th.Values, th.kept = slices.Delete(th.Times, beaten, beaten+1), slices.Delete(th.Values, beaten, beaten+1), 1
	}
	th.Times, th.Values, th.kept = append(th.Times, time), append(th.Values, value), th.kept+1
}
