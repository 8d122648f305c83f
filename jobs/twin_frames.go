package jobs

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/twin"
	"github.com/fieldtwin/fieldtwin/model/video"
)

// develop makes footage of the batch's frames, on the twin's clock, and sums each.
func (r *twinRows) develop(ctx context.Context, m *video.Model) (err error) {
	clips := []camera.Clip{{Times: make([]float64, len(r.rows))}}
	for i, row := range r.rows {
		clips[0].Times[i] = row.Time
	}
	if r.footage == nil {
		if r.footage, err = footageOf(ctx, r.pixels, m); err != nil {
			return err
		}
	}
	r.footage.Clips = clips
	frame := make([]float32, m.Picture.Size())
	for i := range r.rows {
		r.footage.Read(frame, 0, i)
		sum := crc32.NewIEEE()
		_ = binary.Write(sum, binary.LittleEndian, frame) // floats always encode
		r.checksums = append(r.checksums, float64(sum.Sum32()))
	}
	return nil
}

// footageOf decodes frames by their lengths. Bytes span the model's levels, and deeper values are in its footage's own units.
func footageOf(ctx context.Context, pixels [][]byte, m *video.Model) (*camera.Footage, error) {
	size := m.Picture.Size()
	all := func(depth int) bool {
		return !slices.ContainsFunc(pixels, func(frame []byte) bool { return len(frame) != depth*size })
	}
	if all(1) && m.Levels == (kvae.Levels{White: math.MaxUint8}) {
		return camera.FromBytes(m.Picture, nil, [][][]uint8{pixels}), nil
	}
	if _, err := memory.Reserve(ctx, "the frames", 5*float64(size*len(pixels))); err != nil {
		return nil, err
	}
	frames := make([][]float32, len(pixels))
	for i, raw := range pixels {
		frames[i] = make([]float32, size)
		for k := range size {
			var value float64
			switch len(raw) / size {
			case 1:
				value = m.Levels.Black + (m.Levels.White-m.Levels.Black)*float64(raw[k])/math.MaxUint8
			case 2:
				value = float64(binary.LittleEndian.Uint16(raw[2*k:]))
			default:
				value = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*k:])))
			}
			if frames[i][k] = float32(value); !(math.Abs(value) < sensor.Overload) {
				frames[i][k] = float32(math.NaN())
			}
		}
	}
	footage := camera.FromFloats(m.Picture, nil, [][][]float32{frames})
	if all(2) {
		footage.Low, footage.High = 0, math.MaxUint16
	}
	return footage, nil
}

// readFrames gives the batch's last rows what the camera reads of their frames, and notes in the entry what it did not believe.
func (r twinRows) readFrames(ctx context.Context, m *video.Model, rows []twin.Row, entry *twinEntry) error {
	if err := reserveReadings(ctx, r.field, len(rows)*len(m.Camera.Sites())); err != nil {
		return err
	}
	first := len(r.rows) - len(rows)
	reading, err := m.Read(ctx, r.footage.Cut(camera.Window{From: first, To: len(r.rows)}), 0)
	if err != nil {
		return err
	}
	for i := range rows {
		for _, read := range readingsAmong(reading.Values.Row(i)) {
			if read.Variance = reading.Variances.At(i, read.Sensor); !math.IsNaN(read.Variance - read.Variance) {
				rows[i].Readings = append(rows[i].Readings, read)
			}
		}
	}
	for _, frame := range reading.Events {
		rows[frame].Afresh = true
	}
	for _, aside := range reading.SetAside {
		entry.note("from time %v to %v, some or all of the picture was set aside because %s", rows[aside.From].Time, rows[aside.To-1].Time, aside.Reason)
	}
	entry.Frames = r.checksums[first:]
	return nil
}
