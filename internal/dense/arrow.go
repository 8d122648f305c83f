package dense

// arrow is a diagonal matrix plus a few full columns.
type arrow struct {
	diagonal []float64
	columns  []int
	spokes   Matrix // a row for each of the columns, without its diagonal entry
	shaft    int
}

// WithShaft returns b, with the promise that its columns from shaft on hold only rounding off the diagonal.
// Sandwich then costs the square of the side, and not the cube. b's Data must not change afterwards.
func (b Blocks) WithShaft(shaft int) Blocks {
	a, spokes := &arrow{diagonal: make([]float64, b.side), shaft: shaft}, []float64{}
	for first, block := range b.All {
		for j := range block.Rows {
			if a.diagonal[first+j] = block.At(j, j); block.Rows == 1 || first+j >= shaft {
				continue
			}
			spoke := make([]float64, b.side)
			for i := range block.Rows {
				spoke[first+i] = block.At(i, j)
			}
			spoke[first+j] = 0
			a.columns, spokes = append(a.columns, first+j), append(spokes, spoke...)
		}
	}
	if count := len(a.columns); count > 0 && 4*count <= b.side { // past that there is no gain, and no room in the scratch
		a.spokes, b.arrow = From(count, b.side, spokes), a
	}
	return b
}

// Shaft is what WithShaft was told, or zero where that is of no use.
func (b Blocks) Shaft() int {
	if b.arrow == nil {
		return 0
	}
	return b.arrow.shaft
}

// sandwich uses (D + UE) P (D + UE)ᵀ = D P D + U W + WᵀUᵀ, where E picks the columns and W = E P D + ½ E P Eᵀ Uᵀ.
func (a *arrow) sandwich(dst, p Matrix, scratch []float64) {
	count, side := len(a.columns), len(a.diagonal)
	// With W between two copies of Uᵀ, both terms are one product.
	stack, corner := From(3*count, side, scratch), From(count, count, scratch[3*count*side:])
	w := stack.Slice(count, 2*count, 0, side)
	copy(scratch, a.spokes.Data)
	copy(scratch[2*count*side:], a.spokes.Data)
	for i, column := range a.columns {
		from, to := p.Row(column)[:side], w.Row(i)[:side]
		for j, d := range a.diagonal {
			to[j] = d * from[j]
		}
		for j, other := range a.columns {
			corner.Set(i, j, from[other]/2)
		}
	}
	Mul(Add, w, corner, a.spokes)
	scaleBothSides(dst, p, a.diagonal)
	MulT(Add, dst, stack.Slice(0, 2*count, 0, side), stack.Slice(count, 3*count, 0, side))
}

// scaleBothSides overwrites dst with D p D, from the lower half of p. Rounding leaves a skew part, which unstable dynamics would amplify.
func scaleBothSides(dst, p Matrix, diagonal []float64) {
	for i, left := range diagonal {
		from, to := p.Row(i)[:i+1], dst.Row(i)[:i+1]
		for j, right := range diagonal[:i+1] {
			v := left * right * from[j]
			to[j], dst.Data[j*dst.Stride+i] = v, v
		}
	}
}
