package ffmpeg

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/image/bmp"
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

// decoder starts the arguments of a run that passes the window's frames through filters to its output.
func (s Source) decoder(ctx context.Context, filters string, output ...string) *process {
	args := []string{"-protocol_whitelist", "file", "-f", demuxers[s.Container], "-max_pixels", strconv.Itoa(s.MaxPixels), "-copyts", "-start_at_zero"}
	if s.Window != nil {
		const rounding, longest = 2e-6, 1e9 // ffmpeg counts in microseconds
		from, to := min(max(0, s.Window[0]-rounding), longest), min(max(0, s.Window[1]), longest)+rounding
		if from > 2 {
			args = append(args, "-ss", fmt.Sprintf("%f", from-1))
		}
		filters = fmt.Sprintf("settb=1/1000000000,trim=start=%f:end=%f,%s", from, to, filters)
	}
	// Numbering the frames at the output's own rate stops ffmpeg from dropping or repeating any.
	args = append(args, "-i", "file:"+s.Path, "-map", "0:V:0", "-vf", filters+",settb=1/25,setpts=N", "-r", "25")
	return newProcess(ctx, s.Path, append(append(args, output...), "pipe:1")...)
}

// Probe is what the start of a video shows.
type Probe struct {
	// First is the window's first frame.
	First image.Image
	// Frames estimates the window's frames from the header, and is 0 if that does not say.
	Frames int
}

var (
	durationLine = regexp.MustCompile(`^\[info\] +Duration: (\d+):(\d+):([\d.]+)`)
	rateLine     = regexp.MustCompile(`^\[info\] +Stream #0.*: Video: .* ([\d.]+) fps`)
	frameLine    = regexp.MustCompile(`^\[Parsed_showinfo[^\]]*\] \[info\] n: *\d+ pts: *(\S+)`)
)

// Probe decodes one frame.
func (s Source) Probe(ctx context.Context) (Probe, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, ErrTimeLimit)
	defer cancel()
	p := s.decoder(ctx, "format=bgr24", "-frames:v", "1", "-c:v", "bmp", "-f", "image2pipe")
	var length time.Duration
	var rate float64
	p.info = func(line string) {
		if match := durationLine.FindStringSubmatch(line); match != nil {
			length, _ = time.ParseDuration(match[1] + "h" + match[2] + "m" + match[3] + "s")
		}
		if match := rateLine.FindStringSubmatch(line); match != nil && rate == 0 {
			rate, _ = strconv.ParseFloat(match[1], 64)
		}
	}
	var picture bytes.Buffer
	p.Stdout = &picture
	if err := p.outcome(p.Run()); err != nil {
		return Probe{}, err
	}
	if picture.Len() == 0 {
		return Probe{}, p.noFrames()
	}
	seconds := length.Seconds()
	if s.Window != nil {
		seconds = max(0, min(seconds, s.Window[1])-max(0, s.Window[0]))
	}
	first, err := bmp.Decode(&picture)
	return Probe{First: first, Frames: int(min(seconds*rate, 1e9))}, err
}

func (p *process) noFrames() error {
	if p.firstError != "" {
		return &Failure{p.firstError}
	}
	return ErrNoFrames
}

// Decoded reports on the frames that Decode gave.
type Decoded struct {
	// Times holds each frame's timestamp, in seconds from the start of the file.
	Times []float64
	// Warning is the first error that ffmpeg recovered from.
	Warning string
}

// Decode crops each frame, area-averages it to size, and gives its RGB bytes to visit, which must not keep them.
func (s Source) Decode(ctx context.Context, crop image.Rectangle, size image.Point, visit func(frame []uint8) error) (Decoded, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, ErrTimeLimit)
	defer cancel()
	p := s.decoder(ctx, fmt.Sprintf(
		"crop=%d:%d:%d:%d:exact=1,scale=%d:%d:flags=area+accurate_rnd+full_chroma_int,format=rgb24,settb=1/1000000000,showinfo",
		crop.Dx(), crop.Dy(), crop.Min.X, crop.Min.Y, size.X, size.Y), "-f", "rawvideo")
	var times []float64
	p.info = func(line string) {
		if match := frameLine.FindStringSubmatch(line); match != nil {
			if nanoseconds, err := strconv.ParseInt(match[1], 10, 64); err == nil {
				times = append(times, float64(nanoseconds)/1e9)
			}
		}
	}
	frames, frame := 0, make([]uint8, 3*size.X*size.Y)
	err := p.stream(func(out io.Reader) error {
		for buffered := bufio.NewReaderSize(out, 1<<16); ; frames++ {
			if _, err := io.ReadFull(buffered, frame); err != nil {
				return nil // how the process ended tells why
			}
			if err := visit(frame); err != nil {
				return err
			}
		}
	})
	switch {
	case err != nil:
		return Decoded{}, err
	case frames == 0:
		return Decoded{}, p.noFrames()
	case frames != len(times):
		return Decoded{}, &Failure{fmt.Sprintf("it gave %d frames and %d timestamps", frames, len(times))}
	}
	return Decoded{times, p.firstError}, nil
}
