package dense

import "github.com/fieldtwin/fieldtwin/internal/kernel"

// Blocks is a square block-diagonal matrix. A full matrix is one block, and a
// diagonal one has blocks of size one.
type Blocks struct {
	sizes []int
	side  int
	// Data holds the blocks one after another, each row-major.
	Data []float64
	// arrow, if not nil, is the same matrix in a form that makes Sandwich cheaper.
	arrow *arrow
}

// NewBlocks returns zero blocks of these sizes.
func NewBlocks(sizes []int) Blocks {
	side, entries := measure(sizes)
	return Blocks{sizes: sizes, side: side, Data: make([]float64, entries)}
}

// BlocksFrom views the first values of data as blocks of these sizes.
func BlocksFrom(sizes []int, data []float64) Blocks {
	side, entries := measure(sizes)
	return Blocks{sizes: sizes, side: side, Data: data[:entries:entries]}
}

func measure(sizes []int) (side, entries int) {
	for _, size := range sizes {
		side += size
		entries += size * size
	}
	return side, entries
}

// OneBlock views a square matrix that is not itself a slice of a wider one as Blocks.
func OneBlock(m Matrix) Blocks { return Blocks{sizes: []int{m.Rows}, side: m.Rows, Data: m.Data} }

// Side is the number of rows.
func (b Blocks) Side() int { return b.side }

// IsDiagonal reports whether every block has size one, so that Data is the diagonal.
func (b Blocks) IsDiagonal() bool { return len(b.sizes) == b.side }

// All yields each block with the index of its first row.
func (b Blocks) All(yield func(first int, block Matrix) bool) {
	first, data := 0, b.Data
	for _, size := range b.sizes {
		if !yield(first, From(size, size, data)) {
			return
		}
		first, data = first+size, data[size*size:]
	}
}

// Leading returns the first side rows and columns, sharing storage unless a block is cut.
func (b Blocks) Leading(side int) Blocks {
	whole, first, entries := 0, 0, 0
	for whole < len(b.sizes) && first+b.sizes[whole] <= side {
		first += b.sizes[whole]
		entries += b.sizes[whole] * b.sizes[whole]
		whole++
	}
	leading := Blocks{sizes: b.sizes[:whole:whole], side: side, Data: b.Data[:entries:entries]}
	if rest := side - first; rest > 0 {
		cut := From(b.sizes[whole], b.sizes[whole], b.Data[entries:]).Slice(0, rest, 0, rest)
		leading.sizes = append(leading.sizes, rest)
		leading.Data = append(leading.Data, cut.Clone().Data...)
	}
	return leading
}

// Full returns b as an ordinary matrix.
func (b Blocks) Full() Matrix {
	full := New(b.side, b.side)
	b.AddTo(full)
	return full
}

// AddTo adds b to m.
func (b Blocks) AddTo(m Matrix) {
	if b.IsDiagonal() {
		for i, v := range b.Data {
			m.Data[i*m.Stride+i] += v
		}
		return
	}
	for first, block := range b.All {
		if block.Rows > 2 {
			m.Slice(first, first+block.Rows, first, first+block.Rows).AddScaled(1, block)
			continue
		}
		for k, v := range block.Data[:block.Rows*block.Rows] {
			m.Data[(first+k>>1)*m.Stride+first+k&1] += v
		}
	}
}

// MulVec overwrites dst with b·x, or with bᵀ·x.
func (b Blocks) MulVec(dst, x []float64, transposed bool) {
	if b.IsDiagonal() {
		for i, v := range b.Data {
			dst[i] = v * x[i]
		}
		return
	}
	for first, block := range b.All {
		if transposed {
			MulVecT(Set, dst[first:], block, x[first:])
		} else {
			MulVec(dst[first:], block, x[first:])
		}
	}
}

// Sandwich overwrites dst with b·p·bᵀ, or with bᵀ·p·b, for a symmetric p.
// dst may be p; scratch has their shape, and is not a slice of a wider matrix.
func (b Blocks) Sandwich(dst, p, scratch Matrix, transposed bool) {
	if b.IsDiagonal() {
		for i, left := range b.Data {
			from, to := p.Row(i)[:len(b.Data)], dst.Row(i)[:len(b.Data)]
			for j, right := range b.Data {
				to[j] = left * right * from[j]
			}
		}
		return
	}
	if b.arrow != nil && !transposed {
		b.arrow.sandwich(dst, p, scratch.Data)
		return
	}
	b.mul(scratch, p, transposed, false)
	dst.TransposeFrom(scratch)
	half := b.side > bandRows
	if b.mul(scratch, dst, transposed, half); half {
		dst.CopyFrom(scratch)
		dst.Mirror()
		return
	}
	// Rounding leaves a skew part, which unstable dynamics would amplify.
	dst.TransposeFrom(scratch)
	dst.AddScaled(1, scratch)
	dst.Scale(0.5)
}

// mul overwrites dst with b·src or bᵀ·src, or at least with the lower half of that.
func (b Blocks) mul(dst, src Matrix, transposed, half bool) {
	for first, block := range b.All {
		if block.Rows == 1 { // a product of matrices would cost more than the row
			if to := dst.Row(first); block.Data[0] == 1 {
				copy(to, src.Row(first))
			} else {
				clear(to)
				kernel.Axpy(block.Data[0], src.Row(first), to)
			}
			continue
		}
		to, from := dst.Slice(first, first+block.Rows, 0, dst.Cols), src.Slice(first, first+block.Rows, 0, src.Cols)
		down, across := block.Stride, 1
		if transposed {
			down, across = across, down
		}
		if !half || block.Rows <= narrowBand {
			gemm(Set, to, block.Data, down, across, from)
			continue
		}
		inBands(block.Rows, block.Rows*dst.Cols, func(top, bottom int) {
			kernel.Gemm(Set, bottom-top, first+bottom, block.Rows, block.Data[top*down:], down, across, from.Data, from.Stride, to.Data[top*to.Stride:], to.Stride)
		})
	}
}
