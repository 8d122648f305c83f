package ffmpeg

import (
	"context"
	"errors"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// TimeLimit bounds each run of the decoder.
const TimeLimit = 10 * time.Minute

// Errors of decoding, beside Failure.
var (
	ErrTimeLimit = errors.New("ffmpeg: the time limit was reached")
	ErrNoFrames  = errors.New("ffmpeg: there are no frames")
)

var demuxers = map[string]string{"mp4": "mov", "mov": "mov", "webm": "matroska", "avi": "avi"}

// Container names the format of a file from its first bytes: mp4, mov, webm (or
// any Matroska), avi, or nothing. None of these can refer ffmpeg to another file.
func Container(head []byte) string {
	if len(head) < 12 {
		return ""
	}
	switch atom := string(head[4:8]); {
	case string(head[:4]) == "\x1a\x45\xdf\xa3":
		return "webm"
	case string(head[:4]) == "RIFF" && string(head[8:12]) == "AVI ":
		return "avi"
	case head[0] >= '\t' && head[0] < 0x7f && atom != "mdat": // text, as only the atom of data is this long
		return ""
	case atom == "ftyp" && string(head[8:10]) != "qt":
		return "mp4"
	case slices.Contains([]string{"ftyp", "moov", "mdat", "wide", "free", "skip"}, atom):
		return "mov"
	}
	return ""
}

// Source is the first video stream of a file, turned upright.
type Source struct {
	Path, Container string
	// MaxPixels bounds a frame.
	MaxPixels int
	// Window, if given, is the span [from, to] to decode, in seconds.
	Window []float64
}

// Movie is a source, with what its start shows.
type Movie struct {
	Source
	// Size is that of the window's first frame, and Aspect a pixel's width over its height, or 0.
	Size   image.Point
	Aspect float64
	// Bits is the depth of a sample: 8, 9, 10, 12, 14 or 16.
	Bits int
	Grey bool
	// Frames estimates the window's frames from the header, and is 0 if that does not say.
	Frames int
	// timing is the option that says whether frames may be dropped or repeated.
	timing string
}

// decoder starts a run that logs each of the window's frames, and passes it through filters to its output.
func (m Movie) decoder(ctx context.Context, filters string, output ...string) *process {
	args := []string{"-protocol_whitelist", "file", "-f", demuxers[m.Container], "-max_pixels", strconv.Itoa(m.MaxPixels), "-copyts", "-start_at_zero"}
	trim := ""
	if m.Window != nil {
		const rounding, longest = 2e-6, 1e9 // ffmpeg counts in microseconds
		from, to := min(max(0, m.Window[0]-rounding), longest), min(max(0, m.Window[1]), longest)+rounding
		if from > 2 {
			args = append(args, "-ss", fmt.Sprintf("%f", from-1))
		}
		trim = fmt.Sprintf("trim=start=%f:end=%f,", from, to)
	}
	args = append(args, "-i", "file:"+m.Path, "-map", "0:V:0", "-vf", "settb=1/1000000000,"+trim+"showinfo=checksum=0,"+filters, m.timing, "passthrough")
	return newProcess(ctx, m.Path, append(append(args, output...), "pipe:1")...)
}

var (
	durationLine = regexp.MustCompile(`^\[info\] +Duration: (\d+):(\d+):([\d.]+)`)
	rateLine     = regexp.MustCompile(`^\[info\] +Stream #0.*: Video: .* ([\d.]+) fps`)
	frameLine    = regexp.MustCompile(`^\[Parsed_showinfo[^\]]*\] \[info\] n: *\d+ pts: *(-?\d+) .* fmt:(\S+) .*sar:(\d+)/(\d+) s:(\d+)x(\d+)`)
	// wideFormat matches the end of the name of a pixel format with more than a byte to a sample.
	wideFormat = regexp.MustCompile(`(9|10|12|14|16|32|48|64)(?:msb)?[lb]e$`)
)

// frameInfo is what the log says of a frame, before any filter has changed it.
type frameInfo struct {
	time, aspect float64
	format       string
	size         image.Point
}

func parseFrame(line string) (info frameInfo, ok bool) {
	match := frameLine.FindStringSubmatch(line)
	if match == nil {
		return info, false
	}
	number := func(i int) float64 {
		v, _ := strconv.ParseFloat(match[i], 64) // it is all digits
		return v
	}
	return frameInfo{number(1) / 1e9, number(3) / max(1, number(4)), match[2], image.Pt(int(number(5)), int(number(6)))}, true
}

// Open decodes one frame.
func (s Source) Open(ctx context.Context) (Movie, error) {
	m := Movie{Source: s, timing: "-fps_mode"}
	err := m.probe(ctx)
	if failure, failed := errors.AsType[*Failure](err); failed && strings.Contains(failure.Message, "fps_mode") {
		m.timing = "-vsync" // its name before ffmpeg 5.1
		err = m.probe(ctx)
	}
	return m, err
}

func (m *Movie) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, ErrTimeLimit)
	defer cancel()
	p := m.decoder(ctx, "null", "-frames:v", "1", "-f", "null")
	var length time.Duration
	var rate float64
	var first frameInfo
	p.info = func(line string) {
		if match := durationLine.FindStringSubmatch(line); match != nil {
			length, _ = time.ParseDuration(match[1] + "h" + match[2] + "m" + match[3] + "s")
		}
		if match := rateLine.FindStringSubmatch(line); match != nil && rate == 0 {
			rate, _ = strconv.ParseFloat(match[1], 64)
		}
		if first.format == "" {
			first, _ = parseFrame(line)
		}
	}
	if err := p.outcome(p.Run()); err != nil {
		return err
	}
	if first.format == "" {
		return p.noFrames()
	}
	seconds := length.Seconds()
	if m.Window != nil {
		seconds = max(0, min(seconds, m.Window[1])-max(0, m.Window[0]))
	}
	m.Size, m.Aspect, m.Frames, m.Bits, m.Grey = first.size, first.aspect, int(min(seconds*rate, 1e9)), 8, strings.HasPrefix(first.format, "gray")
	if match := wideFormat.FindStringSubmatch(first.format); match != nil {
		bits, _ := strconv.Atoi(match[1])
		m.Bits = min(bits, 16)
	}
	return nil
}

func (p *process) noFrames() error {
	if p.firstError != "" {
		return &Failure{p.firstError}
	}
	return ErrNoFrames
}
