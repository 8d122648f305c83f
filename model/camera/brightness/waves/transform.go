package waves

import (
	"math"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
)

// transform goes between pixels and waves, one axis at a time. Row 2j of each
// table is the cosine with j periods in the box at each pixel, and row 2j+1 its sine.
type transform struct{ across, acrossT, down dense.Matrix }

func (b *Box) newTransform(m, n int) transform {
	table := func(periods, pixels int, angle func(pixel int) float64) dense.Matrix {
		t := dense.New(2*(periods+1), pixels)
		for j := range periods + 1 {
			for i := range pixels {
				sine, cosine := math.Sincos(float64(j) * angle(i))
				t.Set(2*j, i, cosine)
				t.Set(2*j+1, i, sine)
			}
		}
		return t
	}
	across := table(m, b.Width, func(column int) float64 { return b.step(0) * b.Seen(column).X })
	return transform{across, across.Transposed(), table(n, b.Height, func(row int) float64 { return b.step(1) * b.Place(row*b.Width).Y })}
}

// Sums holds, for some images z and each wave, the sum of z·exp(i K·x) over the pixels. It is reused from call to call.
type Sums struct {
	half, table dense.Matrix
	images      int
}

// Analyse takes the sums of images that are the columns of a packed matrix, with a row for each pixel.
func (b *Box) Analyse(dst *Sums, images dense.Matrix) { b.near.analyse(dst, images) }

func (t transform) analyse(dst *Sums, images dense.Matrix) {
	width, count := t.across.Cols, images.Cols
	dst.images = count
	dst.half.Resize(t.down.Rows, width*count)
	dst.table.Resize(t.down.Rows, t.across.Rows*count)
	dense.Mul(dense.Set, dst.half, t.down, dense.From(t.down.Cols, width*count, images.Data))
	if count == 1 {
		dense.Mul(dense.Set, dst.table, dst.half, t.acrossT)
		return
	}
	for row := range t.down.Rows {
		dense.Mul(dense.Set, dense.From(t.across.Rows, count, dst.table.Row(row)), t.across, dense.From(width, count, dst.half.Row(row)))
	}
}

// At is one image's sum for one wave.
func (s *Sums) At(w Wave, image int) complex128 {
	n, sign := w.N, 1.0
	if n < 0 {
		n, sign = -n, -1
	}
	even := 2*n*s.table.Stride + 2*w.M*s.images + image
	odd, v := even+s.table.Stride, s.table.Data
	return complex(v[even]-sign*v[odd+s.images], v[even+s.images]+sign*v[odd])
}

// Canvas is the scratch space of Draw.
type Canvas struct{ table, half dense.Matrix }

// Draw overwrites an image with the real part of the sum of amplitude·exp(i K·x), given one amplitude for each wave.
func (b *Box) Draw(image []float64, amplitudes []complex128, c *Canvas) {
	t := b.near
	c.table.Resize(t.down.Rows, t.across.Rows)
	c.half.Resize(t.down.Rows, b.Width)
	c.table.Fill(0)
	for i, w := range b.Waves {
		n, sign := w.N, 1.0
		if n < 0 {
			n, sign = -n, -1
		}
		even, odd, a := c.table.Row(2 * n)[2*w.M:], c.table.Row(2*n + 1)[2*w.M:], amplitudes[i]
		even[0], even[1] = even[0]+real(a), even[1]-imag(a)
		odd[0], odd[1] = odd[0]-sign*imag(a), odd[1]-sign*real(a)
	}
	dense.Mul(dense.Set, c.half, c.table, t.across)
	dense.MulT(dense.Set, dense.From(b.Height, b.Width, image), t.down, c.half)
}

// Phases overwrites dst with exp(i K·x) for each wave, at a place measured from the picture's centre.
func (b *Box) Phases(dst []complex128, at fem.Vector) {
	powers := func(count int, turn float64) []complex128 {
		list := make([]complex128, count)
		sine, cosine := math.Sincos(turn)
		list[0] = 1
		for j := 1; j < count; j++ {
			list[j] = list[j-1] * complex(cosine, sine)
		}
		return list
	}
	across, up := powers(b.near.across.Rows/2, at.X*b.step(0)), powers(b.near.down.Rows/2, at.Y*b.step(1))
	for i, w := range b.Waves {
		if w.N < 0 {
			dst[i] = across[w.M] * complex(real(up[-w.N]), -imag(up[-w.N]))
		} else {
			dst[i] = across[w.M] * up[w.N]
		}
	}
}

// Place is where a pixel lies, measured from the picture's centre.
func (g Grid) Place(pixel int) fem.Vector {
	return fem.Vector{
		X: (float64(pixel%g.Width) + 0.5 - float64(g.Width)/2) * g.Pitch(0),
		Y: (float64(g.Height)/2 - float64(pixel/g.Width) - 0.5) * g.Pitch(1),
	}
}
