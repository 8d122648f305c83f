package cmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// serviceFlags are what serve and worker share.
type serviceFlags struct {
	Data      string        `default:"fieldtwin-data" help:"Folder, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME, that holds everything."`
	Workers   int           `default:"1" help:"Jobs of each length (short, medium, long) to run at once. 0 leaves the work to others."`
	Token     string        `help:"Secret that clients must send. Needed on any address but loopback."`
	MaxMemory byteSize      `placeholder:"SIZE" help:"Memory for jobs, such as 16GiB. Default: 80% of the machine's or container's."`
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
		MaxMemory: cmp.Or(int64(f.MaxMemory), machineMemory()),
	}
}

// availableMemory is the container's limit, or else the machine's memory.
var availableMemory = memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)

// machineMemory is the share of memory that jobs may have, or 0 if it is unknown.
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

// node is a service and, unless listener is nil, its HTTP side.
type node struct {
	service  *jobs.Service
	listener net.Listener
	http     api.Options
}

func openNode(ctx context.Context, address string, work jobs.Options, http api.Options) (n node, err error) {
	n.http, n.http.Log = http, work.Log
	// The address comes first, so that a server that refuses to start has made nothing.
	if address != "" || !http.Monitoring {
		if n.listener, err = api.Listen(address, http.Token); err != nil {
			return n, err
		}
	}
	if n.service, err = jobs.Open(ctx, work); err != nil && n.listener != nil {
		n.listener.Close()
	}
	return n, err
}

// run serves and works until ctx ends, then hands its jobs back and closes.
func (n node) run(ctx context.Context) error {
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return n.service.Run(ctx) })
	if n.listener == nil {
		n.http.Log.Info("working", "kernels", kernel.Path(), "cores", cores.Count())
	} else {
		n.http.Log.Info("serving", "url", "http://"+n.listener.Addr().String(), "kernels", kernel.Path(), "cores", cores.Count())
		parts.Go(func() error { return api.Serve(ctx, n.listener, n.service, n.http) })
	}
	return errors.Join(parts.Wait(), n.service.Close())
}

// startEmbedded runs a private server in this process, on data or, if that is
// empty, on a temporary folder. It outlives ctx, so that an interrupted
// command can still cancel its job; stop ends it.
func startEmbedded(ctx context.Context, c console, data string) (server *client.Client, stop func(), err error) {
	var temporary string
	if data == "" {
		if temporary, err = os.MkdirTemp("", "fieldtwin-"); err != nil {
			return nil, nil, err
		}
	}
	token := rand.Text()
	flags := serviceFlags{Data: cmp.Or(data, temporary), Workers: 1, LogLevel: slog.LevelError}
	n, err := openNode(ctx, "127.0.0.1:0", flags.options("", c.err), api.Options{Token: token})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(temporary))
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error)
	go func() { done <- n.run(ctx) }()
	server = client.New(n.listener.Addr().String(), token)
	return server, func() {
		server.HTTP.CloseIdleConnections()
		cancel()
		if err := errors.Join(<-done, os.RemoveAll(temporary)); err != nil {
			fmt.Fprintln(c.err, "fieldtwin:", err)
		}
	}, nil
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
