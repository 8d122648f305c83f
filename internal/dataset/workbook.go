package dataset

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

func isWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return file.Name == "xl/workbook.xml" })
}

// readWorkbook reads the sheet that meta names, or else the first visible one that holds such a table as meta describes.
func (u *upload) readWorkbook(archive *zip.Reader) (d *Dataset, err error) {
	defer func() {
		// The library indexes by numbers that the file gives.
		if cause := recover(); cause != nil {
			d, err = nil, u.damagedWorkbook(cause)
		}
	}()
	book, err := u.openWorkbook(archive)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	all := book.GetSheetList()
	sheets := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		visible, _ := book.GetSheetVisible(name) // it fails only for a name that is not listed
		return u.meta.Sheet == "" && !visible || u.meta.Sheet != "" && !strings.EqualFold(name, u.meta.Sheet)
	})
	if len(sheets) == 0 {
		return nil, fault.Invalid("meta.sheet", "must be one of %s", listed(all))
	}
	var refusal error
	longest := -1
	for _, name := range sheets {
		u.notes = nil
		s, err := book.source(name)
		if err != nil {
			return nil, err
		}
		r, err := u.newRowReader(s)
		if err == nil {
			if len(sheets) > 1 {
				u.note("of the sheets %s, %q was read: meta.sheet chooses another", listed(sheets), name)
			}
			return r.dataset()
		}
		if len(s.sample) > longest {
			refusal, longest = err, len(s.sample)
		}
	}
	return nil, refusal
}

func (u *upload) damagedWorkbook(cause any) error {
	return refuse("%.100q is a damaged workbook (%.200v): save it again, or save the sheet as CSV", u.name, cause)
}

// Spreadsheets count days from one of two dates.
var dayZero1900, dayZero1904 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)

type workbook struct {
	*excelize.File
	upload *upload
	// dayZero is the date that the number 0 stands for.
	dayZero time.Time
	// written counts the text that the cells have come to, as one shared string can fill any number of them.
	written int
}

func (u *upload) openWorkbook(archive *zip.Reader) (*workbook, error) {
	// Sheets are held as text and streamed. The other parts become trees of structs, in which an
	// element of 5 bytes can take 100.
	const treeGrowth = 20
	var unpacked, needed float64
	for _, file := range archive.File {
		size := float64(file.UncompressedSize64)
		if unpacked += size; strings.HasPrefix(file.Name, "xl/worksheets/") || strings.HasPrefix(file.Name, "xl/media/") {
			needed += 2 * size
		} else {
			needed += treeGrowth * size
		}
	}
	if unpacked > MaxWorkbook {
		return nil, tooLarge("this workbook unpacks to %s, and the limit is %s: save the sheet as CSV", fault.Bytes(unpacked), fault.Bytes(MaxWorkbook))
	}
	if err := u.reserveTable(needed + 2*float64(u.length)); err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(u.stream(), excelize.Options{UnzipSizeLimit: MaxWorkbook, UnzipXMLSizeLimit: MaxWorkbook})
	if err != nil {
		return nil, u.damagedWorkbook(err)
	}
	book := &workbook{File: file, upload: u, dayZero: dayZero1900}
	if properties, _ := file.GetWorkbookProps(); properties.Date1904 != nil && *properties.Date1904 { // opening has read them
		book.dayZero = dayZero1904
	}
	if err := book.markDates(); err != nil {
		return nil, u.damagedWorkbook(err)
	}
	return book, nil
}

// dateMark starts the text of a cell that holds a date or a time. It is a private-use character.
const dateMark = "\ue000"

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]`)
	// dateFormats are the ranges of the built-in formats of dates and times (ECMA-376, 18.8.30).
	dateFormats = [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}}
)

// markDates replaces the cells' formats, which round numbers and hide seconds, with two: a number as it is,
// and a number of days after dateMark. Rows that are streamed tell nothing else of their styles.
func (b *workbook) markDates() error {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return nil
	}
	code := `"` + dateMark + `"0.000000000000`
	marked, err := b.NewStyle(&excelize.Style{CustomNumFmt: &code})
	if err != nil {
		return err
	}
	styles, isDate := b.Styles.CellXfs.Xf, map[int]bool{}
	for _, ids := range dateFormats {
		for id := ids[0]; id <= ids[1]; id++ {
			isDate[id] = true
		}
	}
	for _, format := range b.Styles.NumFmts.NumFmt {
		isDate[format.NumFmtID] = strings.ContainsAny(formatLiterals.ReplaceAllString(strings.ToLower(format.FormatCode), ""), "ymdhs")
	}
	dates, none := *styles[marked].NumFmtID, -1
	for i, style := range styles {
		if styles[i].NumFmtID = &none; style.NumFmtID != nil && isDate[*style.NumFmtID] {
			styles[i].NumFmtID = &dates
		}
	}
	return nil
}

// source gives a sheet's rows as lines of tab-separated text.
func (b *workbook) source(sheet string) (*lineSource, error) {
	rows, err := b.Rows(sheet)
	if err != nil {
		return nil, b.upload.damagedWorkbook(err)
	}
	var failure error
	number := 0
	s := &lineSource{separator: '\t', err: func() error { return cmp.Or(b.upload.ctx.Err(), failure) }}
	s.next = func() (line, bool) {
		if s.err() != nil {
			return line{}, false
		}
		more := rows.Next()
		cells, err := rows.Columns()
		if err = errors.Join(err, rows.Error()); err != nil {
			failure = b.upload.damagedWorkbook(err)
		}
		var text strings.Builder
		for i, cell := range cells {
			if i > 0 {
				text.WriteByte('\t')
			}
			if text.WriteString(b.cellText(cell)); text.Len() > MaxLine {
				break
			}
		}
		number++
		if b.written += text.Len() + 1; b.written > MaxWorkbook || text.Len() > MaxLine {
			failure = tooLarge("row %d: a workbook's cells may come to %s of text, and a row's to %s", number, fault.Bytes(MaxWorkbook), fault.Bytes(MaxLine))
		}
		return line{text.String(), number}, more && failure == nil
	}
	return s, s.takeSample()
}

func (b *workbook) cellText(cell string) string {
	serial, marked := strings.CutPrefix(cell, dateMark)
	if days, err := strconv.ParseFloat(serial, 64); marked && err == nil && days < 3e6 {
		return spreadsheetStamp(b.dayZero, days)
	}
	if strings.ContainsAny(serial, "\t\r\n\"") {
		return `"` + strings.ReplaceAll(strings.Join(strings.Fields(serial), " "), `"`, `""`) + `"`
	}
	return serial
}

// spreadsheetStamp writes a number of days to the millisecond, which is as fine as a spreadsheet keeps it.
func spreadsheetStamp(dayZero time.Time, days float64) string {
	const perDay = 1000 * secondsPerDay
	ms := int64(math.Round(days * perDay))
	if days < 366 { // no one logged in the first year of the calendar, so this is a duration or a time of day
		return fmt.Sprintf("%02d:%02d:%02d.%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000)
	}
	at := time.UnixMilli(dayZero.UnixMilli() + ms).UTC()
	if ms%perDay == 0 {
		return at.Format(time.DateOnly)
	}
	return at.Format(time.DateOnly + " " + timeOfDayLayout)
}
