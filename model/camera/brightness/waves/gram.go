package waves

import (
	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// Weights holds each frame's pixel weights as sums over waves. The product of two waves is
// a wave, so these give the weighted product of any two terms without another look at the pixels.
type Weights struct {
	box    *Box
	frames int
	sums   []complex128 // [M][N][frame]
}

// NewWeights has room for so many frames.
func (b *Box) NewWeights(frames int) *Weights {
	return &Weights{b, frames, make([]complex128, b.far.across.Rows/2*(b.far.down.Rows-1)*frames)}
}

func (w *Weights) of(m, n int) []complex128 {
	rows := w.box.far.down.Rows - 1
	return w.sums[(m*rows+n+rows/2)*w.frames:][:w.frames]
}

// Set takes one frame's weights. Goroutines may set different frames at once.
func (w *Weights) Set(frame int, weights []float64, scratch *Sums) {
	far := w.box.far
	far.analyse(scratch, dense.From(len(weights), 1, weights))
	for m := range far.across.Rows / 2 {
		for n := 1 - far.down.Rows/2; n < far.down.Rows/2; n++ {
			w.of(m, n)[frame] = scratch.At(Wave{M: m, N: n}, 0)
		}
	}
}

// Gram overwrites the lower half of dst with the weighted products of the terms' images, summed over the frames.
// Each term has two rows, for the real and the imaginary part of its amplitude.
func (w *Weights) Gram(dst dense.Matrix, motion Motion) {
	terms, waves := motion.Terms(), w.box.Waves
	lives := make([]int, terms)
	for term := range lives {
		lives[term] = life(motion.Of(term))
	}
	const tasks = 8
	cores.Do(tasks, func(task int) {
		for i := task; i < terms; i += tasks {
			own, top, bottom := waves[i/motion.Order], dst.Row(2*i), dst.Row(2*i+1)
			for j := range i + 1 {
				other := waves[j/motion.Order]
				sum, difference := products(motion.Of(i)[:min(lives[i], lives[j])], motion.Of(j),
					w.of(own.M+other.M, own.N+other.N), w.of(own.M-other.M, own.N-other.N))
				top[2*j], top[2*j+1] = real(sum+difference)/2, imag(difference-sum)/2
				bottom[2*j], bottom[2*j+1] = -imag(sum+difference)/2, real(difference-sum)/2
			}
		}
	})
}

// life is the number of frames up to the last in which a term shows.
func life(factors []complex128) int {
	end := len(factors)
	for end > 0 && factors[end-1] == 0 {
		end--
	}
	return end
}

// products returns the sums of a·b·plus and of a·conj(b)·minus.
func products(a, b, plus, minus []complex128) (sum, difference complex128) {
	b, plus, minus = b[:len(a)], plus[:len(a)], minus[:len(a)]
	for t, x := range a {
		rr, ii, ri, ir := real(x)*real(b[t]), imag(x)*imag(b[t]), real(x)*imag(b[t]), imag(x)*real(b[t])
		sum += complex(rr-ii, ir+ri) * plus[t]
		difference += complex(rr+ii, ir-ri) * minus[t]
	}
	return sum, difference
}
