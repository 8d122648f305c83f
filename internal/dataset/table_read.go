package dataset

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
)

func (u *upload) readTable() (*Dataset, error) {
	if u.meta.Sheet != "" {
		return nil, fault.Invalid("meta.sheet", "applies to a workbook, and this file is text")
	}
	s, err := u.textSource()
	if err != nil {
		return nil, err
	}
	r, err := u.newRowReader(s)
	if err != nil {
		return nil, err
	}
	return r.dataset()
}

func (u *upload) reserveTable(bytes float64) error {
	_, err := memory.Reserve(u.ctx, "the table", bytes)
	return fault.Within("file", err)
}

func (u *upload) newRowReader(s *lineSource) (r *rowReader, err error) {
	r = &rowReader{upload: u, source: s, labelIndex: map[string]int32{}, eventWords: map[int]error{}}
	if r.layout, err = u.findLayout(s); err != nil {
		return nil, err
	}
	r.studyColumns()
	if r.roles, err = u.findRoles(r.layout); err != nil {
		return nil, err
	}
	if r.notation, err = u.meta.findNotation(r.layout, r.numeric()); err != nil {
		return nil, err
	}
	if r.columns, r.labelColumn = r.roles.columns, r.roles.name; r.long() {
		r.columns = []int{r.value, r.x, r.y}
	} else if len(u.meta.Sensors) == 0 {
		r.labelColumn = slices.Index(r.worded[:min(len(r.worded), len(r.names))], true) // it may name a long table's sensors
	}
	if r.columns = slices.Concat(r.columns, r.inputColumns); s.lines*len(r.columns) > MaxCells {
		return nil, tooManyCells()
	}
	if full := slices.IndexFunc(r.body, func(at row) bool { return len(at.cells) == len(r.names) }); full >= 0 {
		r.fullRow = r.body[full].text
	}
	r.chooseClock()
	return r, nil
}

func (r *rowReader) dataset() (*Dataset, error) {
	if err := r.readAll(); err != nil {
		return nil, err
	}
	table, err := r.table()
	if err != nil {
		return nil, err
	}
	summary, err := r.summarise(table)
	if err != nil {
		return nil, err
	}
	return &Dataset{Table: table, Summary: Summary{Table: summary, Bytes: table.bytes()}}, nil
}

// readAll reads one row behind the file, so that it knows the last one, which a logger may not have finished.
func (r *rowReader) readAll() error {
	for _, at := range r.body[:len(r.body)-1] {
		if err := r.read(at); err != nil {
			return err
		}
	}
	last, spare := r.body[len(r.body)-1], []string(nil)
	last.cells = slices.Clone(last.cells)
	for next, ok := r.source.next(); ok; next, ok = r.source.next() {
		cells, err := r.split(spare[:0], next)
		if err == nil && cells == nil && r.dialect != nil {
			continue
		}
		if err := cmp.Or(r.read(last), err); err != nil {
			return err
		}
		last, spare = row{next, cells}, last.cells
	}
	if err := r.source.err(); err != nil {
		return err
	}
	if r.isCut(last) {
		r.note("the last line, %d, is cut short and was left out", last.number)
	} else if err := r.read(last); err != nil {
		return err
	}
	if r.lineOf == nil {
		return refuse("no row has a time")
	}
	r.noteLeftOut(r.footerLines, "lines below the data")
	r.noteLeftOut(r.statuses, "lines of text, which were taken to hold no row's place")
	r.noteLeftOut(r.events, "rows with an event and no reading")
	r.noteLeftOut(r.timeless, "rows with no time")
	return nil
}

func (r *rowReader) split(cells []string, l line) ([]string, error) {
	if r.dialect != nil {
		return r.dialect.cells(l)
	}
	return r.separator.split(cells, l.text), nil
}

func (r *rowReader) noteLeftOut(lines leftOut, what string) {
	if lines.count > 0 {
		r.note("left out: %s (%d, from line %d, %.60q)", what, lines.count, lines.first.number, lines.first.text)
	}
}

// isCut reports whether the file ends in the middle of a row, and so perhaps of a number.
func (r *rowReader) isCut(last row) bool {
	written := len(last.cells)
	if r.dialect == nil {
		written = len(r.separator.split(nil, last.text+string(r.separator)+"0")) - 1
	}
	return r.source.unfinished && r.lineOf != nil && len(last.cells) > 0 && written < len(r.names) && r.checkKey(last) == nil
}

// table puts the rows that lie in the window in order of time.
func (r *rowReader) table() (table *Table, err error) {
	clock, err := r.finishTimes()
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(indices(len(r.raw.Times)), func(row int) bool { return !r.meta.keeps(r.raw.Times[row]) })
	if len(rows) == 0 {
		return nil, fault.Invalid("meta.window", "holds no row: the times run from %g to %g", slices.Min(r.raw.Times), slices.Max(r.raw.Times))
	}
	r.looksLong = r.guessLong(rows)
	// A wide table's times are replaced by dt in the order of its rows, as they may be what is wrong.
	if r.long() || r.meta.DT == nil {
		if rows, err = r.arrange(rows); err != nil {
			return nil, err
		}
	}
	if r.meta.DT == nil {
		err = r.refineTimes(rows)
	} else if !r.clock.untimed {
		clock = Clock{}
		r.replaceTimes(rows)
	}
	if err != nil {
		return nil, err
	}
	build := r.wide
	if r.long() {
		build = r.pivot
	}
	if table, err = build(rows); err != nil {
		return nil, err
	}
	table.Clock = clock
	table.Inputs, err = r.gatherInputs(rows)
	return table, err
}

// finishTimes completes the times of stamps, carries on a clock that wraps, and says what the times then count.
func (r *rowReader) finishTimes() (clock Clock, err error) {
	times := r.raw.Times
	if r.clock.untimed {
		return clock, nil
	}
	if r.dialect != nil {
		clock = r.dialect.clock
	}
	if r.clock.stamps != nil {
		if clock, err = r.clock.stamps.finish(r.names[r.time], times); err != nil {
			return clock, err
		}
	}
	if !r.meta.TrustTimes || clock.Kind == TimesOfDay {
		r.unwrap(clock)
	}
	if r.clock.stamps == nil {
		return clock, nil
	}
	earliest := slices.Min(times)
	for i := range times {
		times[i] -= earliest
	}
	if clock.Epoch = clock.Date(earliest); clock.Kind == TimesOfDay {
		clock = timeOfDay(clock.Epoch)
	}
	return clock, nil
}

func (r *rowReader) byTime(a, b int) int { return cmp.Compare(r.raw.Times[a], r.raw.Times[b]) }

func (r *rowReader) wide(rows []int) (*Table, error) {
	table := &Table{}
	// place holds each column's sensor, or -1 for a column of events.
	place := make([]int, len(r.sensors))
	var events []string
	for column, sensor := range r.sensors {
		if place[column] = len(table.Sensors); r.eventWords[column] == nil {
			table.Sensors = append(table.Sensors, sensor)
		} else {
			place[column], events = -1, append(events, sensor.Name)
		}
	}
	if events != nil {
		r.noteWorded(events)
	}
	if events == nil && r.inputs == nil && len(rows) == len(r.raw.Times) && slices.IsSorted(rows) {
		whole := r.raw
		whole.Sensors = table.Sensors
		return &whole, nil
	}
	table.reserve(len(rows), r.raw.Readings())
	for _, row := range rows {
		table.AddRow(r.raw.Times[row])
		for column, value := range r.raw.Row(row) {
			if column < len(place) && place[column] < 0 {
				return nil, r.eventWords[column] // it holds numbers too
			} else if column < len(place) {
				table.AddReading(place[column], value)
			}
		}
	}
	return table, nil
}

// replaceTimes spaces a wide table's rows, or a long table's distinct times, by dt.
func (r *rowReader) replaceTimes(rows []int) {
	times, tick, previous := r.raw.Times, -1, math.NaN()
	for _, row := range rows {
		if !r.long() || times[row] != previous {
			tick++
		}
		previous, times[row] = times[row], float64(tick)**r.meta.DT
	}
}
