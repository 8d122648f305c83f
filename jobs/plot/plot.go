// Package plot lets a program in another module draw a result as the jobs do.
package plot

import (
	"io"

	"github.com/fieldtwin/fieldtwin/internal/render"
)

type (
	// Chart is one pair of axes, with its series.
	Chart = render.Chart
	// Series is a line or some points, with a 90% band if it has standard deviations.
	Series = render.Series
)

// Charts writes a PNG of the charts.
func Charts(out io.Writer, charts ...Chart) error { return render.Charts(out, charts...) }
