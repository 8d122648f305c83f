package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	lvmSignature = "LabVIEW Measurement"
	lvmHeaderEnd = "***End_of_Header***"
	lvmTime      = "X_Value"
)

// lvm reads a LabVIEW measurement file: a header, and then segments that may each have a header of their own.
type lvm struct {
	separator separator
	// fields holds the latest value of each line of the headers, with a cell for each column.
	fields   map[string]row
	inHeader bool
	// channels are the columns of readings, and names their headings in the first segment.
	channels []int
	names    []string
	heading  line

	// index counts the segment's rows, and offset moves its times onto the first segment's clock.
	index        int
	offset, last float64
	epoch        time.Time
}

func (u *upload) labVIEW(s *lineSource) (*dialect, error) {
	if !strings.HasPrefix(s.sample[0].text, lvmSignature) {
		return nil, nil
	}
	start := func() *lvm {
		f := &lvm{separator: '\t', fields: map[string]row{}, inHeader: true, last: math.Inf(-1)}
		if slices.ContainsFunc(s.sample, func(l line) bool { return strings.HasPrefix(l.text, "Separator,") }) {
			f.separator = ','
		}
		return f
	}
	first := start()
	for _, l := range s.sample {
		if _, err := first.cells(l); err != nil {
			return nil, err
		}
		if first.index > 0 {
			break
		}
	}
	if first.index == 0 {
		return nil, noRows(len(s.sample))
	}
	d := &dialect{separator: first.separator, header: first.heading, names: []string{lvmTime}, units: []string{"s"}, timed: true, cells: start().cells, decimal: "point"}
	for i, column := range first.channels {
		d.names, d.units = append(d.names, row{cells: first.names}.cell(i)), append(d.units, first.fields["Y_Unit_Label"].cell(column))
	}
	if first.decimalComma() {
		d.decimal = "comma"
	}
	if !first.epoch.IsZero() {
		d.clock = Clock{Dates, first.epoch}
	}
	if first.field("X_Columns") == "No" {
		u.note("this LabVIEW file has no column of times, so they were counted from X0 in steps of Delta_X, %s s; LabVIEW rounds that, and dt can replace it", first.field("Delta_X"))
	}
	return d, nil
}

func (f *lvm) field(key string) string { return f.fields[key].cell(1) }

func (f *lvm) decimalComma() bool {
	return f.field("Decimal_Separator") == "," || strings.Contains(f.field("X0"), ",")
}

func (f *lvm) cells(l line) ([]string, error) {
	at := row{l, f.separator.split(nil, l.text)}
	switch key := at.cell(0); {
	case len(at.cells) == 0:
	case key == lvmHeaderEnd, key == "***End_Special***" && f.index > 0:
		f.inHeader = false
	case key == "Channels":
		f.fields[key], f.inHeader, f.index = at, true, 0
	case key == lvmSignature, key == "Notes", key == "***Start_Special***":
		f.inHeader = true
	case f.inHeader:
		if slices.Contains([]string{"X_Columns", "Decimal_Separator", "Date", "Time", "X0", "Delta_X", "Y_Unit_Label"}, key) {
			f.fields[key] = at
		}
	case key == lvmTime:
		return nil, f.readHeading(at)
	case key != "" && math.IsNaN(eitherMark(key)):
		return []string{key}, nil
	default:
		return f.row(at)
	}
	return nil, nil
}

func (f *lvm) readHeading(at row) error {
	var channels []int
	var names []string
	for column, name := range at.cells {
		if name != lvmTime && (name != "Comment" || column < len(at.cells)-1) {
			channels, names = append(channels, column), append(names, name)
		}
	}
	if f.names == nil {
		f.channels, f.names, f.heading = channels, names, at.line
	} else if !slices.Equal(names, f.names) {
		return refuse("line %d starts a segment with other channels, %s: split the file there", at.number, listed(names))
	}
	return nil
}

func (f *lvm) row(at row) ([]string, error) {
	timeEach := f.field("X_Columns") == "Multi"
	if f.channels == nil {
		count, _ := strconv.Atoi(f.field("Channels"))
		for i := range min(count, MaxColumns) {
			if timeEach {
				i *= 2
			}
			f.channels = append(f.channels, i+1)
		}
	}
	cells, x := make([]string, 1, 1+len(f.channels)), ""
	for _, column := range f.channels {
		own := at.cell(0)
		if timeEach {
			own = at.cell(column - 1)
		}
		if own == "" {
			own = f.fields["X0"].cell(column) + " " + f.fields["Delta_X"].cell(column)
		}
		if cells = append(cells, at.cell(column)); at.cell(column) == "" {
			continue
		}
		if x = cmp.Or(x, own); x != own {
			return nil, refuse("line %d: the channels were sampled at different times: save a file for each rate, and fit them together", at.number)
		}
	}
	seconds := eitherMark(cmp.Or(x, at.cell(0)))
	if start, step, counted := strings.Cut(cmp.Or(x, at.cell(0), f.field("X0")+" "+f.field("Delta_X")), " "); counted {
		seconds = eitherMark(start) + float64(f.index)*eitherMark(step)
	}
	if math.IsNaN(seconds) {
		return nil, refuse("line %d has no time, and the header has no X0 and Delta_X to count it from", at.number)
	}
	if f.index++; f.index == 1 {
		f.startSegment(seconds)
	}
	f.last = seconds + f.offset
	if cells[0] = formatTime(f.last); f.decimalComma() {
		cells[0] = swapMarks.Replace(cells[0])
	}
	return cells, nil
}

// startSegment dates the segment's first row. Where its times start again, that date tells how long has passed.
func (f *lvm) startSegment(seconds float64) {
	stamp, err := time.Parse("2006/1/2 15:04:05", f.field("Date")+" "+f.field("Time"))
	switch {
	case err != nil || math.Abs(seconds) > 1e9:
	case math.IsInf(f.last, -1):
		f.epoch = Clock{Dates, stamp}.Date(-seconds)
	case !f.epoch.IsZero() && (f.offset != 0 || seconds <= f.last):
		f.offset = secondsBetween(f.epoch, stamp) - seconds
	}
}
