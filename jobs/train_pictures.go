package jobs

import (
	"context"
	"io"

	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
)

// drawTraining writes loss.png and reconstruction.png.
func drawTraining(ctx context.Context, a *attempt, picture camera.Picture, report *kvae.Report) error {
	train, withheld := render.Series{Label: "training"}, render.Series{Label: "withheld"}
	for _, p := range report.Curve {
		train.X, train.Y, withheld.Y = append(train.X, float64(p.Step)), append(train.Y, p.Train), append(withheld.Y, p.Withheld)
	}
	withheld.X = train.X
	chart := render.Chart{Title: "Loss", XLabel: "step", YLabel: "negative ELBO, nats a frame", LogY: true, Series: []render.Series{train}}
	if report.Withheld != nil {
		chart.Series = append(chart.Series, withheld)
	}
	if err := a.artifact(ctx, "loss.png", func(w io.Writer) error { return render.Charts(w, chart) }); err != nil {
		return err
	}
	e := report.Example
	rows := []render.Frames{framesPanel("filmed", picture, e.Filmed), framesPanel("smoothed", picture, e.Decoded[:e.Observed])}
	if e.Observed < len(e.Times) {
		rows = append(rows, framesPanel("forecast", picture, append(make([][]uint8, e.Observed), e.Decoded[e.Observed:]...)))
	}
	return a.artifact(ctx, "reconstruction.png", func(w io.Writer) error { return render.Strip(w, e.Times, rows...) })
}

// framesPanel shows a frame for each row. Rows past the end have none.
func framesPanel(title string, picture camera.Picture, frames [][]uint8) render.Frames {
	return render.Frames{Title: title, Width: picture.Width, Height: picture.Height, Channels: picture.Channels, At: func(row int) []uint8 {
		if row >= len(frames) {
			return nil
		}
		return frames[row]
	}}
}
