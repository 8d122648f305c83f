package cmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// node is a service and, unless listener is nil, its HTTP side.
type node struct {
	service  *jobs.Service
	listener net.Listener
	http     api.Options
}

func openNode(ctx context.Context, address string, work jobs.Options, http api.Options) (n node, err error) {
	n.http, n.http.Log = http, work.Log
	memory.LimitGarbage(work.MaxMemory)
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
