package swing

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
)

// judge says how well decoders draw the swinging thing, whatever else moves in the picture.
type judge struct {
	sample      still.Sample
	haunt, rest still.Image
	noise       float64
}

func newJudge(survey *still.Survey, haunt still.Image) judge {
	return judge{sample: survey.Sample.Few(32), haunt: haunt, rest: survey.Sample.Median(nil), noise: survey.Stage.Noise}
}

// leftOver is the share of the change within the haunt that a decoder's drawings miss, in the frames that it reads. It leaves
// out the worst fifth of those, which a hand may be in. The share that is read may be small, for the thing may leave the picture.
func (j judge) leftOver(d still.Decoder) (left, read float64) {
	type sums struct{ missed, change float64 }
	frames := make([]*sums, len(j.sample))
	cores.Do(len(frames), func(k int) {
		frame, values, pose := j.sample[k], []float64{math.NaN()}, []float64{0}
		if d.Read(frame, values, []float64{1}, pose); !math.IsNaN(values[0]) {
			drawn := still.NewImage(frame.Picture)
			d.Draw(drawn, values, pose)
			frames[k] = &sums{j.squares(frame, drawn), j.squares(frame, j.rest)}
		}
	})
	frames = slices.DeleteFunc(frames, func(s *sums) bool { return s == nil })
	slices.SortFunc(frames, func(a, b *sums) int { return cmp.Compare(a.missed, b.missed) })
	total := sums{j.noise * j.noise, j.noise * j.noise}
	for _, s := range frames[:len(frames)-len(frames)/5] {
		total = sums{total.missed + max(s.missed, 0), total.change + max(s.change, 0)}
	}
	return total.missed / total.change, float64(len(frames)) / float64(len(j.sample))
}

// squares sums the products of the differences in pixels side by side, in which noise and specks cancel.
func (j judge) squares(a, b still.Image) (sum float64) {
	for i, n := a.Channels, a.Channels; i < len(a.Pix); i++ {
		if product := (a.Pix[i] - b.Pix[i]) * (a.Pix[i-n] - b.Pix[i-n]); !still.Missing(product) {
			sum += float64(j.haunt.Pix[i/n] * product)
		}
	}
	return sum
}
