// Package adapt hands uploaded datasets to the numerical packages, which know nothing of files.
package adapt

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Footage shares a video's pixels.
func Footage(video *dataset.Video) *camera.Footage {
	low, high := video.Limits()
	footage := &camera.Footage{
		Picture: camera.Picture{Width: video.Width, Height: video.Height, Channels: video.Channels},
		Frames:  frames{video}, Low: float64(low), High: float64(high), Binary: video.Binary, Dim: video.Dim,
	}
	for _, clip := range video.Clips {
		footage.Clips = append(footage.Clips, camera.Clip{Times: clip.Times, Initial: clip.Initial, InitialRate: clip.InitialRate})
	}
	for _, point := range video.X {
		footage.Points = append(footage.Points, point)
	}
	return footage
}

type frames struct{ video *dataset.Video }

func (f frames) Read(dst []float32, clip, frame int) { f.video.Read(clip, frame, dst) }
func (f frames) Bytes(clip, frame int) []uint8       { return f.video.Frame(clip, frame) }

func (f frames) Levels() (black, white float64) {
	offset, scale := f.video.Levels()
	return offset, offset + math.MaxUint8*scale
}
