package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var bracketed = regexp.MustCompile(`^[(\[].*[)\]]$`)

// findHeader picks the line above the data with the most names that it
// recognises, or else the nearest that is wide enough, and returns its index or -1.
func (l *layout) findHeader(above []row, first row) int {
	at, best, width := -1, -1, l.usual
	for i, tried := len(above)-1, 0; i >= 0 && tried < 20; i-- {
		names := l.headerCells(above[i].text, first, width)
		if len(names) == 0 || l.isData(above[i]) || isRule(above[i].text) {
			continue
		}
		tried++
		if l.separator == ' ' && len(names) != len(l.worded) && len(names) != width && tried > 1 {
			continue
		}
		score := 4 * l.given.recognised(names)
		if len(names) < width && (score == 0 || len(names) == 1) {
			continue
		}
		if len(names) >= width && !slices.ContainsFunc(names, bracketed.MatchString) {
			score += 2
		}
		if !slices.Contains(names, "") && len(slices.Compact(slices.Clone(names))) == len(names) {
			score++
		}
		if score > best {
			at, best, l.header, l.names = i, score, above[i], names
		}
	}
	return at
}

var wideGap = regexp.MustCompile(`\s*\t\s*|\s{2,}`)

// headerCells splits a line as a header. Between spaces, one name may be several words.
func (l *layout) headerCells(text string, first row, width int) []string {
	if isComment(text) && !strings.HasPrefix(text, "#"+string(l.separator)) || l.separator == ' ' {
		text = strings.TrimLeft(text, "#%/ ")
	}
	names := l.separator.split(nil, text)
	if l.separator != ' ' || len(names) == width {
		return names
	}
	if spaced := wideGap.Split(strings.TrimSpace(text), -1); len(spaced) == width {
		return spaced
	}
	for i := len(names) - 1; i > 0; i-- {
		if bracketed.MatchString(names[i]) {
			names = slices.Replace(names, i-1, i+1, names[i-1]+" "+names[i])
		}
	}
	if date := slices.IndexFunc(first.cells, dateOnly.MatchString); len(names) == width-1 && date >= 0 && date < len(names) && clockOnly.MatchString(first.cell(date+1)) {
		names = slices.Insert(names, date, "date")
	}
	return names
}

// nameColumns numbers the columns that have no name, or share one.
func (l *layout) nameColumns() {
	uses := map[string]int{}
	for _, name := range l.names {
		uses[name]++
	}
	l.names = slices.Clone(l.names)
	for i, name := range l.names {
		switch {
		case name == "":
			l.names[i] = strconv.Itoa(i + 1)
		case uses[name] > 1:
			l.names[i] = fmt.Sprintf("%s #%d", name, i+1)
		}
	}
}
