package video

import (
	"math"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// BenchmarkCoverage fits a new noisy video of a randomly heated rod in each iteration, from a guess four
// times off, and counts how often the 90% intervals and bands hold the truth. Run it with -benchtime 20x.
func BenchmarkCoverage(b *testing.B) {
	for _, study := range []struct {
		name          string
		clips, frames int
		measured      bool
	}{{"20 clips with first states", 20, 40, true}, {"one clip alone", 1, 300, false}} {
		b.Run(study.name, func(b *testing.B) {
			var runs, determined, held, width, bias, seen, ahead float64
			for b.Loop() {
				runs++
				truth := 0.05 * math.Pow(2, math.Mod(0.618*runs, 1))
				stirred, d := scene.StirredRod(truth), domainOf(b, rod(truth/4, "diffusivity"))
				film := stirred.Shoot(uint64(runs), study.clips, study.frames)
				if study.measured {
					film = film.Measured(65)
				}
				m, r := train(b, kvae.Spec{Network: nn.Aligned, Seed: uint64(runs)}, Data{Footage: adapt.Footage(film.Video), Domain: d})
				e := r.Parameters["diffusivity"]
				if e.Determined {
					determined++
				}
				if e.Lower < truth && truth < e.Upper {
					held++
				}
				width, bias = width+(e.Upper-e.Lower)/2/truth, bias+e.Estimate/truth-1
				if study.measured {
					unseen := stirred.Shoot(1000+uint64(runs), 8, 40)
					v := judge(forecast(b, m, Data{Footage: adapt.Footage(unseen.Video), Domain: d}, Query{Steps: 20}), d, unseen.Truth)
					seen, ahead = seen+v.coveredSeen, ahead+v.coveredAhead
				}
			}
			b.ReportMetric(determined, "determined")
			b.ReportMetric(held, "intervals-holding")
			b.ReportMetric(100*width/runs, "%half-width")
			b.ReportMetric(100*bias/runs, "%bias")
			if study.measured {
				b.ReportMetric(100*seen/runs, "%band-seen")
				b.ReportMetric(100*ahead/runs, "%band-ahead")
			}
		})
	}
}
