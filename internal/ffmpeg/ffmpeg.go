// Package ffmpeg decodes and encodes video through an ffmpeg subprocess, which
// is given one file with a fixed demuxer, no other protocol and a time limit.
package ffmpeg

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// Install tells a user how to get ffmpeg.
const Install = "install ffmpeg (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg) where fieldtwin runs"

// Available reports whether ffmpeg is on the PATH.
func Available() bool {
	_, err := exec.LookPath("ffmpeg")
	return err == nil
}

// Failure is ffmpeg's own report of what went wrong.
type Failure struct{ Message string }

func (f *Failure) Error() string { return "ffmpeg: " + f.Message }

// process is one run of ffmpeg. As an io.Writer it takes the log.
type process struct {
	*exec.Cmd
	ctx context.Context
	// path is left out of messages, which users see.
	path string
	// info, if set, is given each line of the log that is not an error.
	info func(line string)
	// firstError is the first error in the log, and cut the first that says the input ended early.
	firstError, cut string
	partial         []byte
}

func newProcess(ctx context.Context, path string, args ...string) *process {
	args = append([]string{"-hide_banner", "-nostats", "-nostdin", "-loglevel", "repeat+level+info"}, args...)
	p := &process{Cmd: exec.CommandContext(ctx, "ffmpeg", args...), ctx: ctx, path: path}
	p.Stderr, p.WaitDelay = p, time.Second
	return p
}

var (
	errorLine = regexp.MustCompile(`^(?:\[[^\]]*\] )*\[(?:error|fatal|panic)\] (.*)`)
	endsEarly = regexp.MustCompile(`partial file|ended prematurely`)
)

func (p *process) Write(log []byte) (int, error) {
	const longestLine = 1024
	for piece := range bytes.Lines(log) {
		p.partial = append(p.partial, piece[:min(len(piece), longestLine-len(p.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			p.take(strings.TrimSpace(string(p.partial)))
			p.partial = p.partial[:0]
		}
	}
	return len(log), nil
}

func (p *process) take(line string) {
	match := errorLine.FindStringSubmatch(line)
	if match == nil {
		if p.info != nil {
			p.info(line)
		}
		return
	}
	message := strings.ReplaceAll(match[1], p.path, "video")
	if strings.Contains(message, "monotonically increasing dts") { // of the output, whose times are not used
		return
	}
	if p.firstError == "" {
		p.firstError = message
	}
	if p.cut == "" && endsEarly.MatchString(message) {
		p.cut = message
	}
}

// outcome explains the error that waiting for the process returned.
func (p *process) outcome(err error) error {
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	case p.cut != "":
		return &Failure{p.cut}
	case exited && p.firstError != "":
		return &Failure{p.firstError}
	case exited:
		return &Failure{err.Error()}
	}
	return err
}

// stream runs the process while consume reads its output.
func (p *process) stream(consume func(io.Reader) error) error {
	out, err := p.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.Start(); err != nil {
		return p.outcome(err)
	}
	if err := consume(out); err != nil {
		_ = p.Process.Kill() // it may have ended already
		_ = p.Wait()
		return err
	}
	return p.outcome(p.Wait())
}
