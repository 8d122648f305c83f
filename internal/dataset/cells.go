package dataset

import (
	"regexp"
	"strings"
)

// separator divides a line into cells. A space stands for any run of spaces and tabs.
// encoding/csv has no such separator, and refuses the stray quotes in loggers' titles.
type separator byte

// separators is in order of preference, where two fit a file equally well.
var separators = []separator{'\t', ';', ',', '|', ' '}

func (s separator) String() string {
	return map[separator]string{'\t': "tab", ';': "semicolon", ',': "comma", '|': "bar", ' ': "space"}[s]
}

// split appends a line's cells, unquoted and trimmed, without the empty ones at its end.
func (s separator) split(cells []string, text string) []string {
	filled := len(cells)
	for text != "" {
		var cell string
		cell, text = s.cut(text)
		if cells = append(cells, cell); cell != "" {
			filled = len(cells)
		}
	}
	return cells[:filled]
}

func (s separator) cut(text string) (cell, rest string) {
	for text != "" && (text[0] == ' ' || text[0] == '\t' && s != '\t') {
		text = text[1:]
	}
	quoted := ""
	if strings.HasPrefix(text, `"`) {
		quoted, text = cutQuoted(text)
	}
	end := 0
	for end < len(text) && text[end] != byte(s) && (s != ' ' || text[end] != '\t') {
		end++
	}
	cell = text[:end]
	if quoted != "" {
		cell = quoted + cell
	}
	return strings.TrimSpace(cell), text[min(end+1, len(text)):]
}

// cutQuoted reads up to the closing quote; a doubled quote stands for itself.
func cutQuoted(text string) (inside, rest string) {
	for i := 1; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `""`):
			i++
		case text[i] == '"':
			return strings.ReplaceAll(text[1:i], `""`, `"`), text[i+1:]
		}
	}
	return text[1:], ""
}

var openQuote = regexp.MustCompile(`(^|[,;\t])"([^"]|"")*$`)

// record returns the next line, joined with those that follow while a quoted cell is open.
func (l *lines) record() (line, bool) {
	const mostLines = 100
	record, ok := l.next()
	for ok && strings.Count(record.text, `"`)%2 == 1 && openQuote.MatchString(record.text) {
		more, found := l.next()
		if !found || more.number-record.number > mostLines || len(record.text) > MaxLine {
			l.failure = refuse("line %d opens a quote that is not closed", record.number)
			return line{}, false
		}
		record.text += " " + more.text
	}
	return record, ok
}

var word = regexp.MustCompile(`[^ \t]+`)

// placeGaps finds which cells a space-separated row lacks: from its doubled
// spaces, or from how it lines up under a full row. It returns nil if neither tells.
func placeGaps(text, fullRow string, width int) []string {
	if cells := strings.Split(text, " "); len(cells) == width && len(strings.Split(fullRow, " ")) <= width {
		return cells
	}
	columns := word.FindAllStringIndex(fullRow, -1)
	if len(columns) != width || !strings.Contains(fullRow, "  ") || strings.Contains(text, "\t") {
		return nil
	}
	cells, next := make([]string, width), 0
	for _, span := range word.FindAllStringIndex(text, -1) {
		for next < width && columns[next][1] <= span[0] {
			next++
		}
		if next == width || columns[next][0] >= span[1] || next+1 < width && columns[next+1][0] < span[1] {
			return nil
		}
		cells[next] = text[span[0]:span[1]]
		next++
	}
	return cells
}
