package infer_test

import (
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

func TestANumberThatIsOnlySmallAgainstItsGuessSaysSo(t *testing.T) {
	for value, small := range map[float64]bool{2: true, 2.6: true, 12: false} {
		damping := []infer.Parameter{{Name: "damping", Start: 10, Max: 100}}
		e := testbed.Must(infer.NewPosterior(damping, []float64{value}, [][]float64{{2.25}}, 0, 1000))(t).Estimate("damping")
		if !e.Determined || strings.Contains(e.Note, "small") != small {
			t.Errorf("%g ± 1.5 is %+v", value, e)
		}
	}
}
