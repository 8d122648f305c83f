package kvae

import (
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// sampleFrames picks frames evenly from all the clips.
func sampleFrames(video *camera.Footage, count int) (frames [][]uint8) {
	clips := camera.Spread(len(video.Clips), count)
	for i, clip := range clips {
		length := len(video.Clips[clip].Times)
		picks := camera.Spread(length, ceilDiv(count, len(clips)))
		for _, frame := range picks {
			frames = append(frames, video.Bytes(clip, frame+i%max(length/len(picks), 1)))
		}
	}
	return frames
}

// measurePicture sets the background that the network takes from every frame, and the gain that brings
// the rest to about unit size, so that a still scene cannot drown a small moving object. It returns the rest's variance.
func measurePicture(network *nn.Spec, video *camera.Footage) (variance float64) {
	frames := sampleFrames(video, min(255, max(15, 4<<20/video.Size())))
	network.Background = make([]float32, video.Size())
	for pixel := range network.Background {
		var counts [256]uint16
		for _, frame := range frames {
			counts[frame[pixel]]++
		}
		level := 0
		for below := int(counts[0]); 2*below < len(frames); below += int(counts[level]) {
			level++
		}
		network.Background[pixel] = float32(level) / 255
	}
	if network.Network == nn.Aligned || network.Likelihood == nn.Bernoulli {
		// Every patch must be treated alike, and a black-and-white picture has no scenery.
		levelOut(network.Background, video.Channels)
	}
	peaks := make([]float64, len(frames))
	for i, frame := range frames {
		for pixel, v := range frame {
			change := float64(v)/255 - float64(network.Background[pixel])
			variance += change * change / float64(len(frames)*len(frame))
			peaks[i] = max(peaks[i], math.Abs(change))
		}
	}
	slices.Sort(peaks)
	network.Gain = 1 / max(2*math.Sqrt(variance), peaks[len(peaks)*9/10]/4, 1.0/255)
	return variance
}

// levelOut replaces each channel by its mean.
func levelOut(picture []float32, channels int) {
	for channel := range channels {
		var sum float64
		for i := channel; i < len(picture); i += channels {
			sum += float64(picture[i])
		}
		for i := channel; i < len(picture); i += channels {
			picture[i] = float32(sum * float64(channels) / float64(len(picture)))
		}
	}
}
