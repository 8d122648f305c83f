package kvae

import (
	"math/rand/v2"

	"github.com/fieldtwin/fieldtwin/model/camera"
)

// split says which frames the networks learn from, and deals them out in windows.
type split struct {
	// learned and withheld are whole clips or, where no clip can be spared, the head and the tail of each.
	learned, withheld []camera.Window
	byClip            bool
	length            int
	seed              uint64

	// pieces cuts the learned frames into lengths, and order is their shuffle in one epoch.
	pieces []camera.Window
	order  []int
	epoch  int
}

// The independent streams of random numbers. Each is seeded afresh by its step, so a checkpoint needs no random state.
const (
	streamEpoch = iota + 1
	streamWindow
	streamStep
	streamWithheld
)

func randomFor(seed uint64, stream, index int) *rand.Rand {
	// PCG's first outputs are alike for nearby seeds, so they are scattered first.
	mixer := rand.NewPCG(seed, uint64(stream)<<56|uint64(index))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func newSplit(video *camera.Footage, length int, seed uint64) *split {
	const mostWithheld, shortest, longestTail = 16, 10, 256
	// A tenth of the clips is withheld, but never the first, to which any sensors' readings belong.
	clips := len(video.Clips)
	withheld, frames, withheldFrames := map[int]bool{}, 0, 0
	for _, i := range camera.Spread(clips, min(max(clips/10, 1), mostWithheld)) {
		withheld[clips-1-i] = true
		withheldFrames += len(video.Clips[clips-1-i].Times)
	}
	for _, clip := range video.Clips {
		frames += len(clip.Times)
	}
	s := &split{byClip: clips >= 3 && 5*withheldFrames <= 2*frames, length: length, seed: seed, epoch: -1}
	for i, clip := range video.Clips {
		whole := camera.Window{Clip: i, To: len(clip.Times)}
		switch {
		case s.byClip && withheld[i]:
			s.withheld = append(s.withheld, whole)
			continue
		case !s.byClip && whole.To >= shortest:
			whole.To -= min(whole.To/5, longestTail)
			s.withheld = append(s.withheld, camera.Window{Clip: i, From: whole.To, To: len(clip.Times)})
		}
		s.learned = append(s.learned, whole)
		for from := 0; from < whole.To; from += length {
			s.pieces = append(s.pieces, camera.Window{Clip: i, From: from, To: whole.To})
		}
	}
	return s
}

// deal returns the window for a slot. The slots run through every piece in each epoch.
func (s *split) deal(slot int) camera.Window {
	if epoch := slot / len(s.pieces); epoch != s.epoch {
		s.epoch, s.order = epoch, randomFor(s.seed, streamEpoch, epoch).Perm(len(s.pieces))
	}
	w := s.pieces[s.order[slot%len(s.pieces)]]
	if w.To > s.length {
		w.From = min(max(w.From+randomFor(s.seed, streamWindow, slot).IntN(s.length)-s.length/2, 0), w.To-s.length)
		w.To = w.From + s.length
	}
	return w
}

// Withhold returns the frames that a network never learns from: whole clips or, where none can be spared, the tail of each.
func Withhold(video *camera.Footage) []camera.Window { return newSplit(video, MaxWindow, 0).withheld }
