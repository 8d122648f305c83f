package cmd

import (
	"fmt"
	"strings"

	"github.com/fieldtwin/fieldtwin/jobs"
	"github.com/fieldtwin/fieldtwin/jobs/report"
)

// printResult shows a job's verdict. The rest of its result is in its JSON.
func printResult(c console, job jobs.Job) error {
	verdict, err := report.Read(job.Result, job.Spec)
	for _, line := range verdict.Lines() {
		fmt.Fprintln(c.out, oneLine(line))
	}
	return err
}

// oneLine keeps other people's text from passing for a line of ours.
func oneLine(text string) string { return printable(strings.ReplaceAll(text, "\n", " ")) }
