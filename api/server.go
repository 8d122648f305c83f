package api

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/fieldtwin/fieldtwin/jobs"
)

// Listen opens a TCP address. It refuses any but loopback unless there is a token.
func Listen(address, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("other machines could reach %s, so a token is needed: set FIELDTWIN_TOKEN or --token to a long random secret", address)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers on a listener from Listen until ctx ends.
func Serve(ctx context.Context, listener net.Listener, service *jobs.Service, options Options) error {
	options = options.withDefaults()
	server := &http.Server{
		Handler:           Handler(service, options),
		ReadHeaderTimeout: options.Patience / 2,
		IdleTimeout:       3 * options.Patience,
		// The query of a twin's state may list 10,000 points, each with two numbers of 25 characters.
		MaxHeaderBytes: 1 << 20,
		// Event streams would otherwise hold up a shutdown.
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
