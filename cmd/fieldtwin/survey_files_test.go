//go:build linux

package main

import (
	"archive/zip"
	"bufio"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func writeFile(b *testing.B, name string, write func(io.Writer) error) string {
	path := filepath.Join(b.TempDir(), name)
	file := testbed.Must(os.Create(path))(b)
	buffered := bufio.NewWriter(file)
	if err := cmp.Or(write(buffered), buffered.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return path
}

// pulseClips are 50 frames each, with their first states.
func pulseClips(b *testing.B, clips int) string {
	return writeFile(b, "clips.npz", scene.Pulse(3, 3).Shoot(7, clips, 50).Measured(97).WriteNPZ)
}

func noiseFrames(frames, side int) []uint8 {
	pixels := make([]uint8, frames*side*side)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	return pixels
}

func frameArray(b *testing.B, frames int) string {
	return writeFile(b, "frames.npy", func(w io.Writer) error { return npz.Save(w, noiseFrames(frames, 48), frames, 48, 48) })
}

func imageZip(b *testing.B, frames int) string {
	const side = 160
	return writeFile(b, "frames.zip", func(w io.Writer) error {
		archive, picture := zip.NewWriter(w), &image.Gray{Pix: noiseFrames(1, side), Stride: side, Rect: image.Rect(0, 0, side, side)}
		for i := range frames {
			if err := png.Encode(testbed.Must(archive.Create(fmt.Sprintf("frame%d.png", i)))(b), picture); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// footage is ffmpeg's moving test card, in the format that the name's extension asks for.
func footage(b *testing.B, name, size string, frames int) string {
	need.Program(b, "ffmpeg")
	path := filepath.Join(b.TempDir(), name)
	command := testbed.Command("ffmpeg", "-f", "lavfi", "-i", "testsrc2=rate=25:size="+size, "-frames:v", fmt.Sprint(frames), "-preset", "ultrafast", path)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return path
}

// rodLog is five noisy thermometers on a stirred rod, with the meta that places them.
func rodLog(b *testing.B, rows int) (path, meta string) {
	const sensors, modes, step, diffusivity = 5, 6, 0.2, 0.04
	random, amplitudes := rand.New(rand.NewPCG(7, 7)), make([]float64, modes)
	var names, places []string
	for i := range sensors {
		names, places = append(names, fmt.Sprint("T", i)), append(places, fmt.Sprintf(`"T%d": %g`, i, (float64(i)+0.5)/sensors))
	}
	return writeFile(b, "rod.csv", func(w io.Writer) error {
		fmt.Fprintln(w, "time,"+strings.Join(names, ","))
		for row := range rows {
			for k := range amplitudes {
				kept := math.Exp(-diffusivity * step * math.Pow(math.Pi*float64(k+1), 2))
				amplitudes[k] = kept*amplitudes[k] + math.Sqrt(1-kept*kept)*math.Exp(-float64(k*k)/15)/float64(k+1)*random.NormFloat64()
			}
			fmt.Fprintf(w, "%.1f", float64(row)*step)
			for i := range sensors {
				reading := 0.05 * random.NormFloat64()
				for k, amplitude := range amplitudes {
					reading += amplitude * math.Sin(math.Pi*float64(k+1)*(float64(i)+0.5)/sensors)
				}
				fmt.Fprintf(w, ",%.4f", reading)
			}
			fmt.Fprintln(w)
		}
		return nil
	}), `{"sensors": {` + strings.Join(places, ", ") + "}}"
}

func gmshSquare(b *testing.B, nodes int) string {
	side := int(math.Sqrt(float64(nodes)))
	mesh := testbed.Must(fem.Rectangle(0, 0, 1, 1, side, side))(b)
	return writeFile(b, "square.msh", func(w io.Writer) error {
		fmt.Fprintf(w, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%d\n", len(mesh.Vertices))
		for i, p := range mesh.Vertices {
			fmt.Fprintln(w, i+1, p[0], p[1], 0)
		}
		fmt.Fprintf(w, "$EndNodes\n$Elements\n%d\n", len(mesh.Triangles))
		for i, corners := range mesh.Triangles {
			fmt.Fprintln(w, i+1, "2 2 1 1", corners[0]+1, corners[1]+1, corners[2]+1)
		}
		_, err := fmt.Fprintln(w, "$EndElements")
		return err
	})
}
