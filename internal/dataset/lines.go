package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText reads UTF-8, or the Unicode form that a byte-order mark declares.
func decodeText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// decoder reads UTF-8, UTF-16 with a byte-order mark, or Windows-1252. The library judges by 1,024 bytes,
// so it is shown those from the first that is not ASCII.
func (u *upload) decoder() transform.Transformer {
	in := bufio.NewReaderSize(u.stream(), 1<<16)
	for {
		text, _ := in.Peek(in.Size()) // reading the lines meets a failure again
		if ascii := slices.IndexFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }); ascii >= 0 || len(text) == 0 {
			_, _ = in.Discard(max(0, ascii))
			text, _ = in.Peek(1024)
			encoding, _, _ := charset.DetermineEncoding(text, "")
			return unicode.BOMOverride(encoding.NewDecoder())
		}
		_, _ = in.Discard(len(text))
	}
}

// line is a line of text and its number, from 1.
type line struct {
	text   string
	number int
}

// lines reads an upload's text, whichever line ends it has.
type lines struct {
	upload  *upload
	scanner *bufio.Scanner
	number  int
	failure error
}

func (u *upload) lines() *lines {
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(u.stream(), 1<<16), u.decoder()))
	scanner.Buffer(make([]byte, 1<<16), MaxLine)
	scanner.Split(scanLine)
	return &lines{upload: u, scanner: scanner}
}

func scanLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	for i, b := range data {
		if b > '\r' || b != '\r' && b != '\n' {
			continue
		}
		if b == '\r' && i+1 == len(data) && !atEOF {
			break // a line feed may follow
		}
		if bytes.HasPrefix(data[i:], []byte("\r\n")) {
			return i + 2, data[:i], nil
		}
		return i + 1, data[:i], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next returns false at the end of the text, and on an error, which err then reports.
func (l *lines) next() (line, bool) {
	if l.failure != nil || l.number%1024 == 0 && l.upload.ctx.Err() != nil || !l.scanner.Scan() {
		return line{}, false
	}
	l.number++
	return line{l.scanner.Text(), l.number}, true
}

func (l *lines) err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return tooLarge("line %d is longer than %d bytes", l.number+1, MaxLine)
	}
	return cmp.Or(l.scanner.Err(), l.upload.ctx.Err(), l.failure)
}

// countLines counts line ends at the speed of memory, and gives up once they pass limit.
func (u *upload) countLines(limit int) (int, error) {
	in, buffer := u.stream(), make([]byte, 1<<16)
	feeds, returns := 0, 0
	for max(feeds, returns) <= limit {
		n, err := in.Read(buffer)
		feeds += bytes.Count(buffer[:n], []byte{'\n'})
		returns += bytes.Count(buffer[:n], []byte{'\r'})
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
	}
	return max(feeds, returns), nil
}
