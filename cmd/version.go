package cmd

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/fieldtwin/fieldtwin/internal/kernel"
)

type versionCommand struct{}

func (versionCommand) Run(c console) error {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("this program was built without its version")
	}
	_, err := fmt.Fprintf(c.out, "%s %s, built with %s, on %s kernels\n", build.Main.Path, build.Main.Version, build.GoVersion, kernel.Path())
	return err
}
