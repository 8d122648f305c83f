package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// serviceFlags are what serve and worker share.
type serviceFlags struct {
	Data      string        `default:"fieldtwin-data" help:"Folder, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME, that holds everything."`
	Workers   int           `default:"1" help:"Jobs of each length (short, medium, long) to run at once. 0 leaves the work to others."`
	Token     string        `help:"Secret that clients must send. Needed on any address but loopback."`
	MaxMemory byteSize      `placeholder:"SIZE" help:"Memory for the whole process, such as 16GiB. Default: 80% of the machine's or container's."`
	Lease     time.Duration `default:"${lease}" help:"How long a worker may be silent before its job goes to another. Give every process the same."`
	LogLevel  slog.Level    `default:"info" help:"debug, info, warn or error."`
	LogFormat string        `default:"text" enum:"text,json" help:"text or json."`
}

// Validate is called by kong.
func (f serviceFlags) Validate() error {
	switch {
	case f.Workers < 0 || f.Workers > 1024:
		return errors.New("--workers must be from 0 to 1024")
	case f.Lease < 100*time.Millisecond:
		return errors.New("--lease must be at least 100ms")
	}
	return nil
}

func (f serviceFlags) options(redis string, logs io.Writer) jobs.Options {
	level := &slog.HandlerOptions{Level: f.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(logs, level)
	if f.LogFormat == "json" {
		handler = slog.NewJSONHandler(logs, level)
	}
	return jobs.Options{
		Data: f.Data, Redis: redis, Workers: f.Workers, Lease: f.Lease, Log: slog.New(handler),
		MaxMemory: forWork(cmp.Or(int64(f.MaxMemory), machineMemory())),
	}
}

// forWork leaves room in a small limit for the program itself, which is about this large when idle.
// A sixteenth of any limit is left to it anyway.
func forWork(limit int64) int64 {
	const program = 56 << 20
	return max(min(limit, limit+limit/16-program), limit/2)
}

// availableMemory is the container's limit, or else the machine's memory.
var availableMemory = memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)

// machineMemory is the share of memory that the process may have, or 0 if it is unknown.
func machineMemory() int64 {
	bytes, _ := memlimit.ApplyRatio(availableMemory, 0.8)()
	return int64(bytes)
}

type serveCommand struct {
	Addr  string `default:"${address}" help:"HOST:PORT to listen on."`
	Redis string `placeholder:"URL" help:"Redis to share with workers, such as redis://localhost:6379. Default: one inside this process."`
	serviceFlags
	MaxUpload byteSize `default:"${upload}" help:"Largest file that may be uploaded."`
	MaxQueue  int      `default:"${queue}" help:"Most jobs that may be unfinished."`
}

// Validate is called by kong.
func (s serveCommand) Validate() error {
	switch {
	case s.Workers == 0 && s.Redis == "":
		return errors.New("--workers 0 needs --redis, through which other workers get the jobs")
	case s.MaxQueue < 1:
		return errors.New("--max-queue must be at least 1")
	}
	return s.serviceFlags.Validate()
}

func (s serveCommand) Run(ctx context.Context, c console) error {
	options := s.options(s.Redis, c.err)
	options.MaxQueue = s.MaxQueue
	if s.Token != "" && len(s.Token) < 16 {
		options.Log.Warn("the token is short enough to guess; `openssl rand -hex 24` makes a good one")
	}
	node, err := openNode(ctx, s.Addr, options, api.Options{Token: s.Token, MaxUpload: int64(s.MaxUpload)})
	if err != nil {
		return err
	}
	return node.run(ctx)
}

type workerCommand struct {
	Redis string `required:"" placeholder:"URL" help:"The server's Redis."`
	serviceFlags
	MetricsAddr string `placeholder:"HOST:PORT" help:"Where to serve /healthz, /readyz and /metrics. Default: nowhere."`
}

// Validate is called by kong.
func (w workerCommand) Validate() error {
	if w.Workers == 0 || w.Redis == "" {
		return errors.New("a worker needs --redis, and --workers of at least 1")
	}
	return w.serviceFlags.Validate()
}

func (w workerCommand) Run(ctx context.Context, c console) error {
	node, err := openNode(ctx, w.MetricsAddr, w.options(w.Redis, c.err), api.Options{Token: w.Token, Monitoring: true})
	if err != nil {
		return err
	}
	return node.run(ctx)
}

// byteSize is a flag such as 512MB or 8GiB.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 || size > 1<<60 {
		return fmt.Errorf("%q is not a size such as 512MB or 8GiB", text)
	}
	*b = byteSize(size)
	return nil
}

func (b byteSize) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(b)), " ", "") }
