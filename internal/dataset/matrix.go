package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// matrixPage is a frame that was saved as text.
type matrixPage struct {
	pictureFile
	upload *upload
}

// matrixBytes is the most memory that a byte of text takes: itself, and half a cell as a float64 and a float32.
const matrixBytes = 7

func (f matrixPage) page(_ int, use func(page) error) error {
	text := &upload{ctx: f.upload.ctx, content: f, length: f.Size(), meta: f.upload.meta}
	held := matrixBytes * float64(f.Size())
	release, err := text.reserve("a frame in text", held)
	if err != nil {
		return err
	}
	defer release()
	m, err := text.readMatrix()
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		refusal.Reason = fmt.Sprintf("%.100q: %s", f.name, refusal.Reason)
	}
	if err != nil {
		return err
	}
	s := source{size: image.Pt(len(m.rows[0]), len(m.rows)), channels: 1, depth: measures, modest: modestFootage, text: true}
	return use(page{name: fmt.Sprintf("%.100q", f.name), source: s, held: held, note: strings.Join(text.notes, "; "), decode: func() (picture, error) {
		samples := make([]float32, 0, s.size.X*s.size.Y)
		for _, row := range m.rows {
			for _, v := range row {
				samples = append(samples, float32(v))
			}
		}
		return raster[float32]{samples, 1, 1}, nil
	}})
}

// matrix is rows of equal length, with NaN for a missing cell, and the numbers that head its columns and rows, if any do.
type matrix struct {
	rows         [][]float64
	across, down []float64
}

// matrixLine is a line of a matrix, or of the text around it. Cells that are not numbers are NaN.
type matrixLine struct {
	number int
	values []float64
	// filled counts the cells that are not empty, and words those that are neither numbers nor missing.
	filled, words int
	// labelled is set if the first cell is a word, blank if it is empty, and open if the line ends with a separator.
	labelled, blank, open bool
	// problem is about the first word after the first cell.
	problem error
}

func (u *upload) readMatrix() (matrix, error) {
	var all []line
	in := u.lines()
	for next, ok := in.next(); ok; next, ok = in.next() {
		if strings.TrimSpace(next.text) != "" && !isComment(next.text) {
			all = append(all, next)
		}
		if next.number > MaxMatrixRows {
			return matrix{}, tooLarge("a matrix may have at most %d lines", MaxMatrixRows)
		}
	}
	if err := in.err(); err != nil {
		return matrix{}, err
	}
	s := u.meta.findSeparator(all)
	n, err := u.matrixNotation(s, all)
	if err != nil {
		return matrix{}, err
	}
	parsed := make([]matrixLine, len(all))
	var cells []string
	for i, l := range all {
		cells = cells[:0]
		for cell, rest := "", strings.TrimRight(l.text, " "); rest != ""; cells = append(cells, cell) {
			cell, rest = s.cut(rest)
		}
		parsed[i] = parseMatrixLine(l, cells, &n)
		parsed[i].open = s != ' ' && strings.HasSuffix(strings.TrimRight(l.text, " "), string(s))
	}
	body, err := matrixBody(parsed)
	if err != nil {
		return matrix{}, err
	}
	return u.withoutHeadings(body)
}

// matrixNotation finds the decimal mark from lines spread over the file. Cameras write no thousands
// marks, so 21,534 has a decimal comma, unless whole numbers stand beside it and no cell settles that.
func (u *upload) matrixNotation(s separator, all []line) (notation, error) {
	n, err := u.meta.findNotation(&layout{}, nil) // what meta alone says
	if err != nil || u.meta.Decimal != "" {
		return n, err
	}
	const mostLines, mostCells = 8, 32
	var points, commas, doubtful, whole int
	for i := len(all) - 1; i >= 0; i -= 1 + len(all)/mostLines {
		cells := s.split(nil, all[i].text)
		for j := len(cells) - 1; j >= 0; j -= 1 + len(cells)/mostCells {
			switch point, comma := readings(cells[j]); {
			case point && comma && strings.Contains(cells[j], ","):
				doubtful++
			case point && strings.Contains(cells[j], "."):
				points++
			case comma && !point:
				commas++
			case point && len(cells[j]) > 1:
				whole++
			}
		}
	}
	if points+commas == 0 && doubtful > 0 && whole > doubtful/10 {
		return n, fault.Invalid("meta.decimal", `numbers such as 1,234 could have a decimal comma or a thousands comma: give "comma" or "point"`)
	}
	n.comma = commas+doubtful > points
	return n, nil
}

func parseMatrixLine(l line, cells []string, n *notation) matrixLine {
	parsed := matrixLine{number: l.number, blank: len(cells) > 0 && cells[0] == "", values: make([]float64, len(cells), len(cells)+1)}
	for i, cell := range cells {
		if cell != "" {
			parsed.filled++
		}
		var err error
		if parsed.values[i], err = n.parse(cell); err == nil {
			continue
		}
		parsed.values[i] = math.NaN()
		if parsed.words++; i == 0 {
			parsed.labelled = true
		} else if parsed.problem == nil {
			parsed.problem = refuse("line %d, column %d: %.40q %v", l.number, i+1, cell, err)
		}
	}
	return parsed
}

// matrixBody returns the lines from the first row of the matrix to the last, all of one length.
func matrixBody(lines []matrixLine) ([]matrixLine, error) {
	// The width is that of the line which holds the median number, so that many short titles do not outvote a few rows.
	byWidth := slices.DeleteFunc(slices.Clone(lines), func(l matrixLine) bool { return 2*l.words >= l.filled })
	if len(byWidth) == 0 {
		return nil, refuse("it has no rows of numbers")
	}
	slices.SortFunc(byWidth, func(a, b matrixLine) int { return cmp.Compare(len(a.values), len(b.values)) })
	numbers := 0
	for _, l := range byWidth {
		numbers += l.filled
	}
	median := slices.IndexFunc(byWidth, func(l matrixLine) bool { numbers -= 2 * l.filled; return numbers < 0 })
	width := len(byWidth[median].values)
	// Where the last pixel of most rows is missing, the rows that have it are one longer.
	if byWidth[median].open && len(byWidth[len(byWidth)-1].values) == width+1 {
		width++
	}
	isText := func(l matrixLine) bool { return 2*l.words >= l.filled || l.words > 0 && 2*l.filled <= width }
	for len(lines) > 0 && (isText(lines[0]) || 2*len(lines[0].values) <= width) {
		lines = lines[1:]
	}
	for len(lines) > 0 && isText(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	for i := range lines {
		l := &lines[i]
		if l.open && len(l.values) == width-1 {
			l.values = append(l.values, math.NaN())
		}
		if len(l.values) != width {
			return nil, refuse("line %d has %d cells, but the other rows have %d; a file holds one matrix", l.number, len(l.values), width)
		}
		if l.problem != nil {
			return nil, l.problem
		}
	}
	if len(lines) == 0 {
		return nil, refuse("it has no rows of numbers")
	}
	return lines, nil
}

// withoutHeadings takes off a first row and column that number, name or place the others.
func (u *upload) withoutHeadings(body []matrixLine) (m matrix, err error) {
	var side []float64
	for _, l := range body {
		m.rows, side = append(m.rows, l.values), append(side, l.values[0])
	}
	top := m.rows[0]
	if len(m.rows) < 2 || len(top) < 2 {
		return m, nil
	}
	labelled := slices.IndexFunc(body, func(l matrixLine) bool { return l.labelled })
	switch corner := body[0].blank || body[0].labelled || math.IsNaN(top[0]) && u.meta.Frames == framesAreColumns; {
	case corner && isAxis(top[1:]) && isAxis(side[1:]):
		m.across, m.down = top[1:], side[1:]
	case labelled >= 0 && countPresent(side) > 0:
		return m, refuse("line %d, column 1 %v", body[labelled].number, errNotNumber)
	case labelled >= 0:
		m.down = side
	case countsUp(top) && !countsUp(m.rows[1]) && m.rows[1][1]-m.rows[1][0] != 1:
		m.across = top
	case countsUp(side) && m.rows[1][1]-top[1] != 1:
		m.down = side
	}
	if m.across != nil {
		m.rows = m.rows[1:]
		u.note("the first row of numbers heads the columns, and was left out")
	}
	if m.down != nil {
		for i, row := range m.rows {
			m.rows[i] = row[1:]
		}
		u.note("the first column heads the rows, and was left out")
	}
	return m, nil
}

// isAxis reports whether numbers rise or fall throughout.
func isAxis(values []float64) bool {
	reversed := slices.Clone(values)
	slices.Reverse(reversed)
	return firstNotIncreasing(values) < 0 || firstNotIncreasing(reversed) < 0
}

// countsUp reports whether three or more numbers count in ones from 0 or 1.
func countsUp(values []float64) bool {
	for i, v := range values {
		if v != values[0]+float64(i) {
			return false
		}
	}
	return len(values) > 2 && (values[0] == 0 || values[0] == 1)
}
