package dataset

import (
	"regexp"
	"slices"
	"strings"
)

// stampColumn heads the stamps that a serial monitor puts before each line.
const stampColumn = "received"

var (
	leadingStamp = regexp.MustCompile(`^["\[]?((?:` + datePattern + `[T ])?` + clockPattern + `)`)
	// stampEnd is what the common terminals put between their stamp and the line.
	stampEnd = regexp.MustCompile(`^(\] ?| -+> ?| > ?|: | - | +)`)
)

// cutStamp splits a line after its leading stamp. The mark between them is empty if there is none.
func cutStamp(text string) (stamp, mark, rest string) {
	found := leadingStamp.FindStringSubmatch(text)
	if found == nil {
		return "", "", text
	}
	rest = text[len(found[0]):]
	mark = stampEnd.FindString(rest)
	if rest = rest[len(mark):]; text[0] == '"' { // a spreadsheet has quoted the stamp with the first value
		rest = `"` + rest
	}
	return found[1], mark, rest
}

// separateStamps makes a first column of the stamps that a serial monitor puts before each line.
func (u *upload) separateStamps(s *lineSource) {
	var rests []line
	tail, mark := s.tail(), ""
	for _, l := range tail {
		if _, found, rest := cutStamp(l.text); found != "" {
			rests, mark = append(rests, line{text: rest}), found
		}
	}
	if 2*len(rests) <= len(tail) || s.separator != 0 {
		return
	}
	between := u.meta.findSeparator(rests)
	if last := rests[len(rests)/2].text; strings.Trim(mark, " -") == "" {
		// Spaces alone, or with a minus sign, are a mark only before a row that has another separator.
		isTable := between == ' ' || !strings.Contains(last, string(between)) || between == ',' && !strings.Contains(last, ".")
		if labelledValue.MatchString(last) {
			isTable = false
		}
		if isTable || strings.IndexAny(last, ",;|\t") == 0 {
			return
		}
	}
	s.separator, s.monitored = between, true
	s.rewrite(func(text string) string {
		stamp, mark, rest := cutStamp(text)
		if mark == "" {
			return text
		}
		if strings.TrimSpace(rest) == "" {
			return ""
		}
		if first, _ := between.cut(rest); u.meta.contentOf(first) == prose && !labelledValue.MatchString(rest) {
			stamp = stampColumn // a header, or a status line
		}
		return `"` + stamp + `"` + string(between) + rest
	})
	u.note("the stamp before each line was read as the first column")
}

// labelledValue matches "T1:20.5" or "Humidity = 40 %".
var labelledValue = regexp.MustCompile(`([\pL_][^:=,;|\t"]{0,60}?) *[:=][ \t]*((?:` + datePattern + `[T ])?` + clockPattern + `|[-+]? ?\d+(?:[.]\d+)?(?:[eE][-+]?\d+)?|(?i:nan|inf))(?: ?(?:` + unitPattern + `))?(?:[\s,;|]+|$)`)

// labelledValues returns a line's stamp and its labels and values, or no labels if it holds any other number.
func labelledValues(text string) (stamp string, labels, values []string) {
	if strings.HasPrefix(text, `"`) {
		stamp, text = cutQuoted(text)
	}
	end := 0
	for _, at := range labelledValue.FindAllStringSubmatchIndex(text, -1) {
		if strings.ContainsAny(text[end:at[0]], numerals) {
			return stamp, nil, nil
		}
		labels, values, end = append(labels, text[at[2]:at[3]]), append(values, text[at[4]:at[5]]), at[1]
	}
	if strings.ContainsAny(text[end:], numerals) || len(labels) > MaxColumns {
		return stamp, nil, nil
	}
	return stamp, labels, values
}

// labelled recognises lines that name each value, as a sketch prints them for the serial plotter.
func (u *upload) labelled(s *lineSource) (*dialect, error) {
	d := &dialect{separator: s.separator}
	tail, uses, found, stamped := s.tail(), map[string]int{}, 0, false
	for _, l := range tail {
		if u.meta.fit(s.separator, l.text) >= 1 {
			return nil, nil // a plain row, perhaps below settings that have labels
		}
		stamp, labels, _ := labelledValues(l.text)
		for _, label := range labels {
			if uses[label]++; uses[label] == 2 {
				d.names = append(d.names, label)
			}
		}
		if labels != nil {
			found, stamped = found+1, stamp != ""
		}
	}
	if 2*found <= len(tail) || d.names == nil {
		return nil, nil
	}
	if !stamped && 3*uses[d.names[0]] < 2*found {
		return nil, refuse("the values of one moment are spread over several lines with no stamps: print them on one line, or turn on the monitor's stamps")
	}
	if stamped {
		d.names = slices.Insert(d.names, 0, stampColumn)
	}
	columns := map[string]int{}
	for column, name := range d.names {
		columns[name] = column
	}
	d.cells = func(l line) ([]string, error) {
		stamp, labels, values := labelledValues(l.text)
		cells, known := make([]string, len(d.names)), false
		cells[0] = stamp
		for i, label := range labels {
			column, ok := columns[label]
			if ok && cells[column] != "" {
				return nil, refuse("line %d has two values with the label %.60q", l.number, label)
			} else if ok {
				cells[column], known = values[i], true
			}
		}
		switch {
		case known:
			return cells, nil
		case strings.TrimSpace(l.text) == "":
			return nil, nil
		}
		return []string{l.text}, nil
	}
	u.note("the columns were named by the labels before the values")
	return d, nil
}

var looseSign = regexp.MustCompile(`(^|[ \t])([-+]) +(\.?\d)`)

// joinSigns puts signs back on their digits in a space-separated table, where a lone "-" may also be
// a missing reading. It is a sign if that leaves more lines of one width, or if "+" stands apart too.
func (u *upload) joinSigns(s *lineSource) {
	join := func(text string) string { return looseSign.ReplaceAllString(text, "$1$2$3") }
	if !slices.ContainsFunc(s.tail(), func(l line) bool { return looseSign.MatchString(l.text) && u.meta.fit(' ', join(l.text)) >= 1 }) {
		return
	}
	alike := func(change func(string) string) (most int) {
		widths := map[int]int{}
		for _, l := range s.sample {
			width := len(strings.Fields(change(strings.TrimLeft(l.text, "#%/"))))
			widths[width]++
			most = max(most, widths[width])
		}
		return most
	}
	if alike(join) > alike(strings.TrimSpace) || slices.ContainsFunc(s.tail(), func(l line) bool { return strings.Contains(l.text, " + ") }) {
		s.rewrite(join)
		u.note("a sign that stands apart from its digits was read as part of the number")
	}
}
