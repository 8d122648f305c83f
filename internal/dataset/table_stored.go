package dataset

import "encoding/binary"

func (c *codec) table(t *Table, inputs []InputSummary) {
	if c.version == 1 {
		c.denseTable(t)
		return
	}
	c.floats(sized(c, &t.Times))
	c.int32s(sized(c, &t.starts))
	c.int32s(sized(c, &t.sensors))
	c.floats(sized(c, &t.values))
	for i, summary := range inputs {
		if c.loading() {
			t.Inputs = append(t.Inputs, Input{InputSummary: summary})
		}
		c.floats(sized(c, &t.Inputs[i].Times))
		c.floats(sized(c, &t.Inputs[i].Values))
	}
}

// denseTable loads version 1, which has the times and then [row][sensor], with NaN for a missing reading.
func (c *codec) denseTable(t *Table) {
	var times []float64
	c.floats(sized(c, &times))
	c.count(0)
	readings, row := 0, make([]float64, len(t.Sensors))
	for _, sensor := range t.Sensors {
		readings += sensor.Readings
	}
	t.reserve(len(times), readings)
	for _, time := range times {
		if c.floats(row); c.err != nil {
			return
		}
		t.AddRow(time, row...)
	}
}

func (c *codec) int32s(values []int32) {
	for len(values) > 0 && c.err == nil {
		piece := values[:min(len(values), len(c.scratch)/4)]
		if values = values[len(piece):]; c.loading() {
			c.err = binary.Read(c.in, binary.LittleEndian, piece)
		} else {
			c.err = binary.Write(c.out, binary.LittleEndian, piece)
		}
	}
}
