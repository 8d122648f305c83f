package dataset

import (
	"math"
	"slices"
	"strings"
	"time"
)

// maxFooter bounds the lines of text that may follow the data.
const maxFooter = 30

// rowReader reads the body of a table into a time and some numbers for each row.
type rowReader struct {
	*upload
	*layout
	*roles
	notation notation
	// columns are those whose numbers go into values, row by row.
	columns []int
	values  []float64
	times   []float64
	// At most one of stamps and elapsed is set. With neither, the times are numbers, or untimed ignores them.
	stamps           *stamps
	elapsed, untimed bool
	// labels holds each row's value in labelIndex, in a long table with a column of names.
	labels     []int
	labelIndex map[string]int

	rows, blanks, timeless int
	// footer is the error that the text after the last row becomes if more data follows.
	footer                  error
	footerLine, footerLines int
	// fullRow is the last line that had every cell.
	fullRow string
}

func (r *rowReader) cellError(at row, column int, err error) error {
	return refuse("line %d, column %q: %.60q %v", at.number, r.names[column], at.cell(column), err)
}

// chooseClock looks at the time column's sampled cells to see how it is written.
func (r *rowReader) chooseClock() {
	example := r.example(r.time)
	switch {
	case r.time < 0 || r.meta.DT != nil && r.meta.Window == nil && !r.long():
		r.untimed = true
	case !anyStamp.MatchString(example) || plain.MatchString(example):
	case r.date >= 0:
		r.stamps = newStamps(r.example(r.date), r.meta.Dates, time.UTC)
	case clockOnly.MatchString(example) && r.isStopwatch(example):
		r.elapsed = true
	default:
		r.stamps = newStamps(example, r.meta.Dates, time.UTC)
		if clockOnly.MatchString(example) && strings.Count(example, ":") == 1 {
			r.note("times such as %q were read as hours and minutes", example)
		}
	}
}

// isStopwatch tells elapsed times from the time of day.
func (r *rowReader) isStopwatch(example string) bool {
	if strings.Count(example, ":") == 1 {
		return strings.ContainsAny(example, ".,")
	}
	seconds, ok := stopwatch(example)
	return ok && (seconds == 0 || seconds >= 86400)
}

func (r *rowReader) read(at row) error {
	switch {
	case len(at.cells) == 0:
		// With no times, a row's place is its time, so a row of empty cells counts.
		if len(r.names) == 1 || strings.TrimSpace(at.text) != "" || r.separator == '\t' && strings.Contains(at.text, "\t") {
			r.blanks++
		}
		return nil
	case isComment(at.text), at.text == r.header.text:
		return nil
	}
	if err := r.checkKey(at); err != nil {
		if r.footer == nil {
			r.footer, r.footerLine = err, at.number
		}
		if r.footerLines++; r.footerLines > maxFooter || r.rows == 0 {
			return r.footer
		}
		return nil
	}
	if r.footer != nil {
		return r.footer
	}
	at, err := r.fitWidth(at)
	if err != nil {
		return err
	}
	if !r.untimed && r.meta.isMissingTime(at.cell(r.time)) {
		r.timeless++
		return nil
	}
	for ; r.untimed && r.blanks > 0; r.blanks-- {
		if err := r.store(row{}); err != nil {
			return err
		}
	}
	return r.store(at)
}

func (m Meta) isMissingTime(cell string) bool { return !startsWithDigit(cell) && m.isMissing(cell) }

func startsWithDigit(cell string) bool { return cell != "" && cell[0] >= '0' && cell[0] <= '9' }

// checkKey refuses a row that has a word for its time, or with no time column for its first number: "Total", say.
func (r *rowReader) checkKey(at row) error {
	key := r.time
	if key < 0 || key >= len(at.cells) || key < len(r.worded) && r.worded[key] && r.untimed {
		key = min(max(0, slices.Index(r.worded, false)), len(r.names)-1)
	}
	if cell := at.cell(key); startsWithDigit(cell) || r.meta.contentOf(cell) != text {
		return nil
	}
	if key == r.time {
		return r.cellError(at, key, errNotTime)
	}
	return r.cellError(at, key, errNotNumber)
}

// fitWidth refuses a row whose cells cannot be matched with the columns.
func (r *rowReader) fitWidth(at row) (row, error) {
	width := len(r.names)
	switch {
	case len(at.cells) > width:
		return at, refuse("line %d has %d cells separated by %ss, but there are %d columns: %s", at.number, len(at.cells), r.separator, width, listed(r.names))
	case len(at.cells) == width:
		r.fullRow = at.text
	case r.separator == ' ':
		cells := placeGaps(at.text, r.fullRow, width)
		if cells == nil {
			return at, refuse("line %d has %d cells separated by spaces, but there are %d columns: write NaN for a missing reading", at.number, len(at.cells), width)
		}
		at.cells = cells
	}
	return at, nil
}

func (r *rowReader) store(at row) error {
	if r.rows++; r.rows*len(r.columns) > MaxCells {
		return tooManyCells()
	}
	if err := r.storeTime(at); err != nil {
		return r.cellError(at, r.time, err)
	}
	if r.stamps != nil && r.stamps.calendars[0].setBack && !r.long() && r.rows > 2 && r.meta.DT == nil {
		if seconds := r.stamps.calendars[0].seconds; slices.IsSorted(seconds[max(0, r.rows-100) : r.rows-1]) {
			return refuse("line %d, column %q: the clock goes back to %q, as when daylight saving ends: write the stamps with their offset from UTC, or give dt", at.number, r.names[r.time], at.cell(r.time))
		}
	}
	for _, column := range r.columns {
		v, err := r.notation.parse(at.cell(column))
		if err != nil {
			return r.cellError(at, column, err)
		}
		r.values = append(r.values, v)
	}
	if r.roles.name >= 0 {
		label, known := r.labelIndex[at.cell(r.roles.name)]
		if !known {
			label = len(r.labelIndex)
			r.labelIndex[strings.Clone(at.cell(r.roles.name))] = label
		}
		r.labels = append(r.labels, label)
	}
	return nil
}

func tooManyCells() error {
	return tooLarge("a table may have at most %d cells, counting times by sensors: place fewer sensors or split the file", MaxCells)
}

func (r *rowReader) storeTime(at row) (err error) {
	var time float64
	switch cell := at.cell(r.time); {
	case r.untimed:
		time = float64(r.rows-1) * *r.meta.DT
	case r.stamps != nil && r.date >= 0:
		return r.stamps.add(at.cell(r.date) + " " + cell)
	case r.stamps != nil:
		return r.stamps.add(cell)
	case r.elapsed:
		var ok bool
		if time, ok = stopwatch(cell); !ok {
			return errNotStamp
		}
		for len(r.times) > 0 && time < r.times[len(r.times)-1]-43200 {
			time += 86400 // a clock that started at midnight, after all
		}
	default:
		clock := r.notation
		clock.sentinels = nil
		if time, err = clock.parse(cell); err != nil || math.IsNaN(time) {
			return errNotTime
		}
	}
	r.times = append(r.times, time)
	return nil
}
