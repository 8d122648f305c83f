package cmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/fieldtwin/fieldtwin/jobs"
)

// printResult shows what a person wants first from a result. The rest is in its JSON.
func printResult(c console, job jobs.Job) error {
	var result struct {
		Model      string
		Notes      []string
		Parameters map[string]struct {
			Estimate, Lower, Upper float64
			Note                   string
		}
	}
	if err := json.Unmarshal(job.Result, &result); err != nil {
		return err
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(result.Parameters)) {
		p := result.Parameters[name]
		line := fmt.Sprintf("%s = %.5g (90%% interval %.5g to %.5g)", name, p.Estimate, p.Lower, p.Upper)
		if p.Note != "" {
			line += ": " + p.Note
		}
		lines = append(lines, line)
	}
	for _, line := range append(lines, result.Notes...) {
		fmt.Fprintln(c.out, printable(line))
	}
	return nil
}
