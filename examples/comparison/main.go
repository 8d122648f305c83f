// Comparison holds the physics against learned dynamics, the original Kalman
// VAE, on 1, 20 and 200 clips of a travelling pulse. Both get the same network,
// footage, first states and number of steps. It prints a table and draws a picture for each size.
//
//	go run ./examples/comparison --out comparison
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/fieldtwin/fieldtwin/internal/render"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

func main() {
	out := flag.String("out", "comparison", "folder for the pictures")
	network := flag.String("network", string(nn.CNN), "cnn, mlp or aligned")
	steps := flag.Int("steps", 400, "training steps for every model")
	flag.Parse()
	if err := run(context.Background(), nn.Architecture(*network), *steps, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, network nn.Architecture, steps int, out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	fmt.Println("| clips | dynamics | field error | forecast error | wrong pixels |")
	fmt.Println("| ---: | --- | ---: | ---: | ---: |")
	for _, clips := range []int{1, 20, 200} {
		c, err := compare(ctx, network, clips, steps)
		if err != nil {
			return err
		}
		for _, e := range []entry{c.physics, c.learned} {
			fmt.Printf("| %d | %s | %.1f%% | %.1f%% | %.2f%% |\n", clips, e.name, 100*e.seen, 100*e.ahead, 100*e.wrongPixels)
		}
		if err := c.draw(filepath.Join(out, fmt.Sprintf("%s-%d.png", network, clips))); err != nil {
			return err
		}
	}
	return nil
}

// draw shows the forecast frames of the first test clip.
func (c comparison) draw(path string) error {
	row := func(title string, at func(row int) []uint8) render.Frames {
		return render.Frames{Title: title, Width: c.test.Width, Height: c.test.Height, Channels: 1, At: at}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = render.Strip(file, c.test.Clips[0].Times[seenFrames:],
		row("truth", func(i int) []uint8 { return c.test.Frame(0, seenFrames+i) }),
		row(c.physics.name, func(i int) []uint8 { return c.physics.frames[i] }),
		row(c.learned.name, func(i int) []uint8 { return c.learned.frames[i] }))
	if err != nil {
		return err
	}
	return file.Close()
}
