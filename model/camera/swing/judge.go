package swing

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/camera/still"
	"gonum.org/v1/gonum/floats"
)

// judge says how well decoders draw the swinging thing, whatever else moves in the picture.
type judge struct {
	sample      still.Sample
	haunt, rest still.Image
	noise       float64
	// change is what the rest picture leaves over.
	change float64
}

func newJudge(survey *still.Survey, haunt still.Image) judge {
	j := judge{sample: survey.Sample.Few(32), haunt: haunt, rest: survey.Sample.Median(nil), noise: survey.Stage.Noise}
	j.change = j.squares(func(dst, _ still.Image) { copy(dst.Pix, j.rest.Pix) })
	return j
}

// leftOver is the share of the change within the haunt that a decoder's drawings of its own readings miss.
func (j judge) leftOver(d still.Decoder) float64 {
	return j.squares(func(dst, frame still.Image) {
		values, pose := []float64{math.NaN()}, []float64{0}
		d.Read(frame, values, []float64{1}, pose)
		d.Draw(dst, values, pose)
	}) / j.change
}

// squares sums the products of the residuals in pixels side by side, in which noise and specks cancel.
// It leaves out the worst fifth of the frames, which a hand may be in.
func (j judge) squares(draw func(dst, frame still.Image)) float64 {
	sums := make([]float64, len(j.sample))
	cores.Do(len(sums), func(k int) {
		frame, drawn := j.sample[k], still.NewImage(j.rest.Picture)
		draw(drawn, frame)
		for i, n := frame.Channels, frame.Channels; i < len(frame.Pix); i++ {
			if product := (frame.Pix[i] - drawn.Pix[i]) * (frame.Pix[i-n] - drawn.Pix[i-n]); !still.Missing(product) {
				sums[k] += float64(j.haunt.Pix[i/n] * product)
			}
		}
	})
	slices.Sort(sums)
	return max(floats.Sum(sums[:len(sums)-len(sums)/5]), j.noise*j.noise)
}
