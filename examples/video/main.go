// Video writes the manual's two videos, which are simulated.
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"log"
	"os"

	"github.com/fieldtwin/fieldtwin/internal/scene"
)

//go:generate go run .

// hundredths of a second pass between frames.
const hundredths = 4

func main() {
	// The bob swings at 0.7 Hz, with a damping of 0.15 a second. Few greys keep its file small.
	pendulum := scene.Pendulum(0.7, 0.15)
	pendulum.Step = hundredths / 100.0
	write("pendulum.gif", pendulum.Shoot(1, 1, 200), 32)

	dye, diffusivity := scene.Dye{Side: 48, Frames: 100 / hundredths, Faults: scene.Gamma | scene.Flicker | scene.Hand}.Shoot(1)
	write("dye.gif", dye, 256)
	fmt.Printf("the dye's diffusivity is %.4g\n", diffusivity)
}

func write(name string, film scene.Film, greys int) {
	var palette color.Palette
	for i := range greys {
		palette = append(palette, color.Gray{Y: uint8(i * 255 / (greys - 1))})
	}
	var video gif.GIF
	for i := range film.Clips[0].Times {
		frame := image.NewPaletted(image.Rect(0, 0, film.Width, film.Height), palette)
		for k, pixel := range film.Frame(0, i) {
			frame.Pix[k] = pixel / uint8(256/greys)
		}
		video.Image, video.Delay = append(video.Image, frame), append(video.Delay, hundredths)
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &video); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(name, file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}
