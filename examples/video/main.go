// Video writes pendulum.gif, the manual's first video: a bob that swings at 0.7 Hz, with a damping of 0.15 a second.
package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"log"
	"os"

	"github.com/fieldtwin/fieldtwin/internal/scene"
)

//go:generate go run .

func main() {
	const frames, hundredths = 200, 4
	pendulum := scene.Pendulum(0.7, 0.15)
	pendulum.Step = hundredths / 100.0
	film := pendulum.Shoot(1, 1, frames)

	// Few greys keep the file small.
	const greys = 32
	var palette color.Palette
	for i := range greys {
		palette = append(palette, color.Gray{Y: uint8(i * 255 / (greys - 1))})
	}
	var video gif.GIF
	for i := range frames {
		frame := image.NewPaletted(image.Rect(0, 0, film.Width, film.Height), palette)
		for k, pixel := range film.Frame(0, i) {
			frame.Pix[k] = pixel / (256 / greys)
		}
		video.Image, video.Delay = append(video.Image, frame), append(video.Delay, hundredths)
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &video); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("pendulum.gif", file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}
