package dataset

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
)

// checkReader asks that any file is either refused or gives a sound dataset.
func checkReader(t *testing.T, content []byte, metaText string) {
	meta, err := parseMeta(metaText)
	if err != nil || len(meta.Size) > 0 && slices.Max(meta.Size) > 64 || ffmpeg.Container(content) != "" {
		return
	}
	d, err := readBytes(content, metaText)
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return
	}
	if err != nil {
		t.Fatalf("not a refusal: %v", err)
	}
	sound := true
	switch d = roundTrip(t, d); {
	case d.Video != nil:
		for _, clip := range d.Video.Clips {
			sound = sound && len(clip.Times) > 0 && firstNotIncreasing(clip.Times) < 0 && len(clip.Pixels) == len(clip.Times)*d.Video.FrameSize()
		}
	case d.Table != nil:
		sound = len(d.Table.Dense()) == len(d.Table.Times)*len(d.Table.Sensors) && slices.IsSorted(d.Table.Times) && !math.IsNaN(d.Table.Times[0]) &&
			!slices.ContainsFunc(d.Table.Dense(), func(v float64) bool { return math.IsInf(v, 0) })
	default:
		sound = !slices.ContainsFunc(d.Mesh.Triangles, func(t [3]int) bool { return slices.Max(t[:]) >= len(d.Mesh.Points) })
	}
	if !sound {
		t.Fatalf("unsound: %+v", d.Summary)
	}
}

func FuzzTable(f *testing.F) {
	f.Add([]byte(cleanTable), `{"sensors": {"T1": {"position": [0, 1], "quantity": "rate"}}, "window": [0, 1]}`)
	f.Add([]byte("Run\n\nDate;Time;a\n;;V\n31/01/24;23:59:59;1,5\n1/2/24;0:00:01;\"NA\"\nTotal;;3\n"), `{"dates": "day-first"}`)
	f.Add([]byte("id x  v  t\na  1  2  0\nb  2     0\n"), `{"columns": {"x": "x", "sensor": "id", "value": "v"}, "dt": 1}`)
	f.Add([]byte(lvmFile("No", ".", lvmSegment("09:00:00", "X_Value\ta\tb\n\t1\t2\n"))), `{"inputs": {"p": "b"}}`)
	f.Add([]byte("X,CH1,Start,Increment\nSequence,Volt,0,1\n0,1\n1,2\n"), "")
	f.Add([]byte("Record Length,2,,0,1\nSource,CH1,,1,2\n"), "")
	f.Add([]byte("23:59:59 -> a:1 b:2\n23:59:59 -> Ready\n00:00:00 -> a:3 b:4\n"), `{"trust_times": true}`)
	f.Add([]byte("# a\tb\n1\t\n\t\n00:01.5\t2"), `{"dt": 1, "missing": ["2"]}`)
	f.Fuzz(checkReader)
}

func FuzzNPY(f *testing.F) {
	f.Add(npy("|u1", "2, 2, 2, 3", counting(24)), `{"dt": 1, "crop": [0, 0, 1, 2], "size": 3}`)
	f.Add(npy(">f4F", "1, 2, 1, 1", []float32{0, 1}), `{"dt": 1, "window": [1, 1]}`)
	f.Fuzz(checkReader)
}

// FuzzNPZ changes the arrays inside a sound archive, as its checksums would stop most changes to the whole.
func FuzzNPZ(f *testing.F) {
	m := twoClips()
	f.Add(m["frames.npy"], m["t.npy"], m["x.npy"], m["initial.npy"], floats("2,", 3, 2), `{"dt": 1}`)
	f.Fuzz(func(t *testing.T, frames, times, x, initial, lengths []byte, meta string) {
		arrays := members{"frames.npy": frames}
		for name, content := range (members{"t.npy": times, "x.npy": x, "initial.npy": initial, "lengths.npy": lengths}) {
			if len(content) > 10 {
				arrays[name] = content
			}
		}
		checkReader(t, arrays.zipped(), meta)
	})
}

func FuzzZip(f *testing.F) {
	f.Add(imageFolders().zipped(), `{"dt": 1}`)
	f.Add(twoClips().zipped(), "")
	f.Fuzz(checkReader)
}

func FuzzImage(f *testing.F) {
	f.Add(imageFolders()["run9/f8.png"])
	f.Add(animation(1, 1, 1, 1))
	f.Fuzz(func(t *testing.T, content []byte) { checkReader(t, members{"1.png": content}.zipped(), `{"dt": 1}`) })
}

func FuzzTIFF(f *testing.F) {
	f.Add(tiffFixture(f, "imagej-channels"), `{"channel": 1, "corners": [[1, 2], [9, 0], [30, 9], [0, 8]], "mask": [[[0, 0], [5, 5], [0, 5]]]}`)
	f.Add(tiffFixture(f, "float-predicted"), `{"dt": 1}`)
	f.Fuzz(checkReader)
}

func FuzzMatrix(f *testing.F) {
	f.Add([]byte("Title\n;0;1\n0;1,5;2\n1;;3\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		checkReader(t, members{"1.csv": content, "2.csv": content}.zipped(), `{"dt": 1}`)
		checkReader(t, content, `{"frames": "columns", "dt": 1}`)
	})
}

func FuzzGIF(f *testing.F) {
	f.Add(animation(1, 2, 3, 4), `{"window": [0.01, 1]}`)
	f.Fuzz(checkReader)
}

func FuzzGmsh(f *testing.F) {
	f.Add([]byte(mesh22), "")
	f.Add([]byte(mesh41), "")
	f.Fuzz(checkReader)
}
