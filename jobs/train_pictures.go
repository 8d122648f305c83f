package jobs

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// drawLoss writes loss.png, if a network was trained.
func drawLoss(ctx context.Context, a *attempt, curve []kvae.LossPoint) error {
	if len(curve) == 0 {
		return nil
	}
	train, withheld := render.Series{Label: "training"}, render.Series{Label: "withheld"}
	for _, p := range curve {
		train.X, train.Y, withheld.Y = append(train.X, float64(p.Step)), append(train.Y, p.Train), append(withheld.Y, p.Withheld)
	}
	withheld.X = train.X
	chart := render.Chart{Title: "Loss", XLabel: "step", YLabel: "negative ELBO, nats a frame", LogY: true, Series: []render.Series{train}}
	if !math.IsNaN(curve[0].Withheld) {
		chart.Series = append(chart.Series, withheld)
	}
	return a.artifact(ctx, "loss.png", func(w io.Writer) error { return render.Charts(w, chart) })
}

// drawReconstruction writes reconstruction.png: filmed frames, the model's, and what is left of the first once the second are taken away.
func drawReconstruction(ctx context.Context, a *attempt, picture camera.Picture, e video.Example) error {
	residuals := make([][]float32, len(e.Filmed))
	for i, filmed := range e.Filmed {
		residuals[i] = slices.Clone(filmed)
		for k, v := range e.Rendered[i] {
			residuals[i][k] -= v
		}
	}
	black, white := contrast(e.Filmed)
	low, high := contrast(residuals)
	reach := max(-low, high)
	rows := []render.Frames{
		framesPanel(fmt.Sprintf("filmed, from %.4g (black) to %.4g (white)", black, white), picture, e.Filmed, black, white),
		framesPanel("smoothed", picture, e.Rendered[:e.Observed], black, white),
	}
	if e.Observed < len(e.Times) {
		rows = append(rows, framesPanel("forecast", picture, append(make([][]float32, e.Observed), e.Rendered[e.Observed:]...), black, white))
	}
	rows = append(rows, framesPanel(fmt.Sprintf("residual, within ±%.2g: only noise if the model is right", reach), picture, residuals, -reach, reach))
	return a.artifact(ctx, "reconstruction.png", func(w io.Writer) error { return render.Strip(w, e.Times, rows...) })
}

// contrast returns the levels to show as black and white: those that hold all of some frames but their most extreme thousandth. They always differ.
func contrast(frames [][]float32) (black, white float64) {
	const sampled = 1 << 16
	var values []float64
	for _, frame := range frames {
		for _, i := range camera.Spread(len(frame), sampled/len(frames)+1) {
			if v := float64(frame[i]); !math.IsNaN(v) {
				values = append(values, v)
			}
		}
	}
	slices.Sort(values)
	for _, tail := range []int{len(values) / 2000, 0} {
		if len(values) > 0 && values[tail] < values[len(values)-1-tail] {
			return values[tail], values[len(values)-1-tail]
		}
	}
	return 0, math.MaxUint8
}

// framesPanel shows a frame for each row. Rows past the end, and nil frames, have none.
func framesPanel(title string, picture camera.Picture, frames [][]float32, black, white float64) render.Frames {
	return render.Frames{Title: title, Width: picture.Width, Height: picture.Height, Channels: picture.Channels, At: func(row int) []uint8 {
		if row >= len(frames) || frames[row] == nil {
			return nil
		}
		pixels := make([]uint8, picture.Size())
		camera.Quantise(pixels, frames[row], black, white)
		return pixels
	}}
}
