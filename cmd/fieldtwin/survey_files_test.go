//go:build linux

package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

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

// floatArray is a thermal camera's frames, in degrees.
func floatArray(b *testing.B, frames int) string {
	var degrees []float32
	for _, v := range noiseFrames(frames, 48) {
		degrees = append(degrees, 20+float32(v)/70)
	}
	return writeFile(b, "degrees.npy", func(w io.Writer) error { return npz.Save(w, degrees, frames, 48, 48) })
}

// matrixZip is the same as text, with a file for each frame.
func matrixZip(b *testing.B, frames int) string {
	const side = 120
	var text []byte
	for i, v := range noiseFrames(1, side) {
		if text = fmt.Appendf(text, "%.2f,", 20+float64(v)/70); i%side == side-1 {
			text[len(text)-1] = '\n'
		}
	}
	return writeFile(b, "matrices.zip", func(w io.Writer) error {
		archive := zip.NewWriter(w)
		for i := range frames {
			if _, err := testbed.Must(archive.Create(fmt.Sprintf("frame%d.csv", i)))(b).Write(text); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// imageJStack is a microscope's TIFF of 16-bit frames: one directory, and then all the pixels.
func imageJStack(b *testing.B, frames int) string {
	const side, ascii, long = 256, 2 << 16, 4 << 16
	about := fmt.Sprintf("%-64s", fmt.Sprintf("ImageJ=1.54\nimages=%d\nfinterval=1\n", frames))
	entries := []uint32{256 | long, 1, side, 257 | long, 1, side, 258 | long, 1, 16, 270 | ascii, 64, 8, 273 | long, 1, 72 + 2 + 5*12 + 4, 0}
	return writeFile(b, "stack.tif", func(w io.Writer) error {
		fmt.Fprint(w, "II*\x00\x48\x00\x00\x00"+about+"\x05\x00")
		err := binary.Write(w, binary.LittleEndian, entries)
		if err == nil {
			_, err = w.Write(noiseFrames(2*frames, side))
		}
		return err
	})
}

// imageFolder has a PNG for each of a grey film's frames.
func imageFolder(b *testing.B, film scene.Film) string {
	folder, size := b.TempDir(), film.FrameSize()
	for i := range film.Clips[0].Times {
		var file bytes.Buffer
		picture := &image.Gray{Pix: film.Clips[0].Pixels[i*size:], Stride: film.Width, Rect: image.Rect(0, 0, film.Width, film.Height)}
		testbed.NoError(b, png.Encode(&file, picture))
		testbed.NoError(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("frame%d.png", i)), file.Bytes(), 0o666))
	}
	return folder
}

// pluckedString is a bright line with held ends, in which waves travel at 1.9.
var pluckedString = scene.Scene{
	Length: 1, Dim: 1, Step: 0.02, Width: 96, Height: 48,
	Draw: func(*rand.Rand) scene.Field {
		return func(x, _, t float64) (height float64) {
			for k := 1.0; k <= 3; k++ {
				height += 0.5 / (k * k) * math.Sin(k*math.Pi*x) * math.Cos(1.9*k*math.Pi*t)
			}
			return height
		}
	},
	Camera: func(height, _, up float64, random *rand.Rand) float64 {
		away := (2*up - 1 - height) / 0.07
		return 0.25 + 0.6*math.Exp(-away*away) + 0.02*random.NormFloat64()
	},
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

// rodLog is noisy thermometers on a stirred rod, with the meta that places them.
func rodLog(b *testing.B, rows, sensors int) (path, meta string) {
	const modes, step, diffusivity = 6, 0.2, 0.04
	random, amplitudes := rand.New(rand.NewPCG(7, 7)), make([]float64, modes)
	var names, places []string
	for i := range sensors {
		names, places = append(names, fmt.Sprint("T", i)), append(places, fmt.Sprintf(`"T%d": %g`, i, (float64(i)+0.5)/float64(sensors)))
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
					reading += amplitude * math.Sin(math.Pi*float64(k+1)*(float64(i)+0.5)/float64(sensors))
				}
				fmt.Fprintf(w, ",%.4f", reading)
			}
			fmt.Fprintln(w)
		}
		return nil
	}), `{"sensors": {` + strings.Join(places, ", ") + "}}"
}

// asWorkbook saves a table of numbers as a spreadsheet does.
func asWorkbook(b *testing.B, path string) string {
	book := excelize.NewFile()
	defer book.Close()
	sheet := testbed.Must(book.NewStreamWriter("Sheet1"))(b)
	for row, line := range strings.Fields(string(testbed.Must(os.ReadFile(path))(b))) {
		var cells []any
		for cell := range strings.SplitSeq(line, ",") {
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				cells = append(cells, number)
			} else {
				cells = append(cells, cell)
			}
		}
		testbed.NoError(b, sheet.SetRow(fmt.Sprint("A", row+1), cells))
	}
	testbed.NoError(b, sheet.Flush())
	return writeFile(b, "rod.xlsx", func(w io.Writer) error { return book.Write(w) })
}

// stampedLongLog has a line for each reading, with its date.
func stampedLongLog(b *testing.B, readings int) string {
	const positions = 50
	return writeFile(b, "long.csv", func(w io.Writer) error {
		fmt.Fprintln(w, "Time,Position,Reading")
		for i := range readings {
			fmt.Fprintf(w, "%s,%d,%.3f\n", time.Unix(1.7e9+int64(i/positions), 0).UTC().Format(time.DateTime), i%positions, math.Sin(float64(i)))
		}
		return nil
	})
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
