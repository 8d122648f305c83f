package dataset

// headRows is how many rows a summary shows.
const headRows = 8

// TableSummary describes a Table and the text that it came from.
type TableSummary struct {
	Rows    int            `json:"rows"`
	Sensors []Sensor       `json:"sensors"`
	Inputs  []InputSummary `json:"inputs,omitempty"`
	// Missing counts the empty cells of the sensors.
	Missing int    `json:"missing"`
	Time    Timing `json:"time"`
	// TimeOfDay is the time of day of time zero, where the stamps have no sure date. Times are then in seconds.
	TimeOfDay string `json:"time_of_day,omitempty" example:"09:00:00"`
	// Layout is wide (a column for each sensor) or long (a row for each reading).
	Layout string `json:"layout" enums:"wide,long"`
	// LooksLong is set when a table that was read as wide seems to be long, and is then the likely meta.columns.
	LooksLong *Columns `json:"looks_long,omitempty"`
	// Separator is comma, semicolon, tab, bar or space.
	Separator    string `json:"separator"`
	DecimalComma bool   `json:"decimal_comma"`
	// HeaderLine is the line of the column names, from 1, or 0 when there are none.
	HeaderLine int    `json:"header_line"`
	TimeColumn string `json:"time_column,omitempty"`
	// Columns names every column of the file, and Head shows its first rows as written.
	Columns []string   `json:"columns"`
	Head    [][]string `json:"head"`
}

// Readings counts the readings of all sensors.
func (s *TableSummary) Readings() int { return s.Rows*len(s.Sensors) - s.Missing }

func (r *rowReader) summarise(table *Table) (*TableSummary, error) {
	summary := table.Summary()
	summary.Layout, summary.Separator, summary.DecimalComma = "wide", r.separator.String(), r.notation.comma
	summary.HeaderLine, summary.Columns = r.header.number, r.names
	if summary.LooksLong = r.looksLong; r.looksLong != nil {
		r.note("this looks like a long table, with a row for each reading: if so, give meta.columns as in looks_long")
	}
	if t := summary.Time; table.Clock.Kind == Numbers && isSerialDate(t.Start) && isSerialDate(t.End) && t.Step < 0.5 && t.Step > 0 {
		r.note("the times may be a spreadsheet's dates, in which case their unit is the day")
	} else if rest := t.End - t.Start - t.LongestStep; rest > 10*t.Step && t.LongestStep > 100*rest {
		r.note("one gap in the times, of %g, is far longer than the rest of the record, as when a clock is set while it logs: window keeps one side, and dt closes it", t.LongestStep)
	}
	if r.long() {
		summary.Layout = "long"
	}
	if !r.clock.untimed {
		summary.TimeColumn = r.names[r.time]
	}
	for _, at := range r.body {
		if len(summary.Head) < headRows && len(at.cells) > 0 {
			summary.Head = append(summary.Head, shortened(at, len(r.names)))
		}
	}
	if table.Readings() == 0 && len(table.Sensors) > 0 {
		return nil, refuse("every reading is missing")
	}
	for _, sensor := range table.sensors {
		table.Sensors[sensor].Readings++
	}
	var silent []string
	for _, sensor := range table.Sensors {
		if sensor.Readings == 0 {
			silent = append(silent, sensor.Name)
		}
	}
	if silent != nil {
		r.note("these sensors have no readings: %s", listed(silent))
	}
	return summary, nil
}

func shortened(at row, width int) []string {
	cells := make([]string, width)
	for i := range cells {
		runes := []rune(at.cell(i))
		cells[i] = string(runes[:min(len(runes), 40)])
	}
	return cells
}
