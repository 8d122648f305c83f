// Package cmd is the fieldtwin command. A program in another module can
// register equations with pdes.Register and then call Main to serve them.
package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"

	"github.com/fieldtwin/fieldtwin/api"
	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs"
)

type commands struct {
	Demo     demoCommand     `cmd:"" help:"Film a travelling pulse, train on it, and forecast a clip that it has never seen."`
	Run      runCommand      `cmd:"" help:"Upload a file, fit it and forecast it, in one go."`
	Rerun    rerunCommand    `cmd:"" help:"Run a server's job again, with a change and no second upload."`
	Serve    serveCommand    `cmd:"" help:"Serve the web page and the API, and run jobs."`
	Worker   workerCommand   `cmd:"" help:"Run a server's jobs, on this machine or another."`
	List     listCommand     `cmd:"" help:"List a server's jobs, datasets, models or twins."`
	Follow   followCommand   `cmd:"" help:"Show a job's progress until it ends."`
	Cancel   cancelCommand   `cmd:"" help:"Cancel a job."`
	Download downloadCommand `cmd:"" help:"Save a job's artifacts."`
	Delete   deleteCommand   `cmd:"" help:"Delete a job, dataset, model or twin."`
	Version  versionCommand  `cmd:"" help:"Show the version, and the kernels that this processor gets."`
}

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitUnreachable = 4
	exitCanceled    = 5
	exitInterrupted = 130
)

const description = `Fit physics to a video or to sensors, then estimate and forecast the whole field.

Exit codes: 0 done, 1 failed, 2 bad command line, 3 input refused, 4 server unreachable, 5 job cancelled, 130 interrupted.`

// Main runs the command line and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	// Left alone, the collector lets the heap grow to twice what jobs were admitted for.
	_, _ = memlimit.Set(memlimit.WithProvider(availableMemory), memlimit.WithRatio(0.9))
	os.Exit(execute(ctx, os.Args[1:], console{os.Stdout, os.Stderr}))
}

// console is where a command writes: results to out, and progress, logs and errors to err.
type console struct{ out, err io.Writer }

func (c console) printJSON(value any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// execute runs a command line and returns its exit code. A command's Run
// method may ask for a context.Context and a console.
func execute(ctx context.Context, args []string, c console) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	helped := false
	parser := kong.Must(new(commands), kong.Name("fieldtwin"), kong.Description(description),
		kong.DefaultEnvars("FIELDTWIN"), kong.Writers(c.out, c.err), kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(c), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{
			"address": "127.0.0.1:8080", "lease": jobs.DefaultLease.String(),
			"queue": strconv.Itoa(jobs.DefaultMaxQueue), "upload": byteSize(api.DefaultMaxUpload).String(),
		})
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		fmt.Fprintf(c.err, "fieldtwin: %v (see --help)\n", err)
		return exitUsage
	}
	if err = command.Run(); err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(c.err, "fieldtwin: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(c.err, "fieldtwin:", printable(err.Error()))
	code := exitCode(err)
	if code == exitUnreachable {
		fmt.Fprintln(c.err, "Start one with `fieldtwin serve`, or name another with --server.")
	}
	return code
}

func exitCode(err error) int {
	problem, answered := errors.AsType[*api.Problem](err)
	_, refused := errors.AsType[*fault.Error](err)
	switch {
	case refused, answered && problem.Status < http.StatusInternalServerError:
		return exitRefused
	case errors.Is(err, client.ErrUnreachable):
		return exitUnreachable
	case errors.Is(err, errCanceled):
		return exitCanceled
	}
	return exitFailed
}
