package dataset

import (
	"slices"
	"strconv"
	"strings"
)

// The layout is found from this many lines, or bytes, at the start of the file.
const sampleLines, sampleBytes = 1000, 1 << 20

// lineSource is where a table's lines come from: a text file, or a workbook's sheet.
type lineSource struct {
	// next returns false at the end, and on an error, which err then reports.
	next func() (line, bool)
	err  func() error
	// separator is 0 until it is known.
	separator separator
	// sample holds the first lines, which next has passed.
	sample []line
	// lines is about how many there are, or 0 if that is not known.
	lines int
	// monitored is set for a serial monitor's log, which may begin in the middle of a line.
	monitored bool
	// unfinished is set when the last line has no end, as when a logger was still writing it.
	unfinished bool
}

func (u *upload) textSource() (*lineSource, error) {
	count, err := u.countLines(MaxRows)
	if err != nil {
		return nil, err
	}
	if count > MaxRows {
		return nil, tooLarge("a table may have at most %d lines", MaxRows)
	}
	var end [2]byte
	_, _ = u.content.ReadAt(end[:], max(0, u.length-2)) // counting the lines would have met a failure
	ended := end[1] == '\n' || end[1] == '\r' || end[1] == 0 && (end[0] == '\n' || end[0] == '\r')
	in := u.lines()
	s := &lineSource{next: in.record, err: in.err, lines: count, unfinished: !ended}
	// A memory card that loses power pads its file with zeros, and DOS ends one with ^Z.
	s.rewrite(func(text string) string { return strings.Trim(text, "\x00\x1a") })
	return s, s.takeSample()
}

func (s *lineSource) takeSample() error {
	for size := 0; len(s.sample) < sampleLines && size < sampleBytes; {
		next, ok := s.next()
		if !ok {
			break
		}
		s.sample, size = append(s.sample, next), size+len(next.text)
	}
	return s.err()
}

// rewrite changes the text of every line, those of the sample too.
func (s *lineSource) rewrite(change func(string) string) {
	for i := range s.sample {
		s.sample[i].text = change(s.sample[i].text)
	}
	next := s.next
	s.next = func() (line, bool) {
		l, ok := next()
		l.text = change(l.text)
		return l, ok
	}
}

// tail returns the last sampled lines that are not blank, which lie below any title.
func (s *lineSource) tail() []line {
	const most = 50
	lines := slices.DeleteFunc(slices.Clone(s.sample), func(l line) bool { return strings.TrimSpace(l.text) == "" || isComment(l.text) })
	return lines[max(0, len(lines)-most):]
}

// dialect is an instrument's own layout, whose names and times are not simply a header and a column.
type dialect struct {
	separator    separator
	header       line
	names, units []string
	// numbers is as in layout.
	numbers []string
	// timed is set when the first cell is the time.
	timed bool
	// decimal is the mark that the file declares, as Meta.Decimal spells it.
	decimal string
	clock   Clock
	// cells is called once for each line, in order, and returns nil for a line that is no row.
	cells func(line) ([]string, error)
}

// findLayout recognises an instrument's file, or else finds the header and rows of a plain table.
func (u *upload) findLayout(s *lineSource) (*layout, error) {
	if len(s.sample) == 0 {
		return nil, noRows(0)
	}
	u.separateStamps(s)
	if s.separator == 0 {
		s.separator = u.meta.findSeparator(s.sample)
	}
	for _, recognise := range []func(*lineSource) (*dialect, error){u.labVIEW, u.rigol, u.tektronix, u.labelled} {
		d, err := recognise(s)
		if err != nil {
			return nil, err
		}
		if d != nil {
			return u.meta.layoutOf(d, s.sample)
		}
	}
	if s.separator == ' ' {
		u.joinSigns(s)
	}
	l, err := u.meta.plainLayout(s.separator, s.sample)
	if err == nil && s.monitored { // what looks like a header may be a greeting
		for column := range l.names {
			l.numbers = append(l.numbers, strconv.Itoa(column+1))
		}
	}
	return l, err
}

func (m Meta) layoutOf(d *dialect, sample []line) (*layout, error) {
	l := &layout{given: m, dialect: d, separator: d.separator, header: row{line: d.header}, names: d.names, units: d.units, numbers: d.numbers}
	for _, line := range sample {
		cells, err := d.cells(line)
		if err != nil {
			return nil, err
		}
		if cells != nil {
			l.body = append(l.body, row{line, cells})
		}
	}
	if l.usual, l.worded = m.bodyShape(l.body); l.usual == 0 {
		return nil, noRows(len(sample))
	}
	return l, l.nameColumns()
}
