package dense

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func random(seed uint64, rows, cols int) Matrix {
	source, m := rand.New(rand.NewPCG(seed, 0)), New(rows, cols)
	for i := range m.Data {
		m.Data[i] = source.NormFloat64()
	}
	return m
}

func asGonum(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Clone().Data) }

func expect(t *testing.T, what string, got Matrix, factors ...mat.Matrix) {
	t.Helper()
	var want mat.Dense
	want.Product(factors...)
	if !mat.EqualApprox(asGonum(got), &want, 1e-9) {
		t.Errorf("%s differs from gonum's", what)
	}
}

func TestProductsOfViewsEqualGonum(t *testing.T) {
	for _, side := range []int{3, 190} { // the larger is split between cores
		a, b := random(1, side+2, side+5).Slice(1, side+1, 2, side+2), random(2, side, side+1)
		expect(t, "a·b", Product(a, b), asGonum(a), asGonum(b))
		c := New(side, side+1)
		MulT(Set, c, a, b)
		expect(t, "aᵀ·b", c, asGonum(a).T(), asGonum(b))
	}
}

func TestCutBlocksSandwichAsTheirFullMatrix(t *testing.T) {
	whole := NewBlocks([]int{1, 2, 30, 60})
	copy(whole.Data, random(3, 1, len(whole.Data)).Data)
	for _, side := range []int{5, 90} { // the larger is worked out by its lower half
		root := random(4, side, side)
		p, full, got := Product(root, root.Transposed()), asGonum(whole.Full().Slice(0, side, 0, side)), New(side, side)
		whole.Leading(side).Sandwich(got, p, New(side, side), false)
		expect(t, "b·p·bᵀ", got, full, asGonum(p), full.T())
		whole.Leading(side).Sandwich(got, p, New(side, side), true)
		expect(t, "bᵀ·p·b", got, full.T(), asGonum(p), full)
	}
}

func TestSandwichWithAShaftEqualsTheFullProduct(t *testing.T) {
	const side, shaft = 17, 5
	b := NewBlocks([]int{1, 2, side - 3})
	copy(b.Data, random(5, 1, len(b.Data)).Data)
	for first, block := range b.All {
		for j := shaft - first; j < block.Rows; j++ {
			own := block.At(j, j)
			block.Slice(0, block.Rows, j, j+1).Fill(0)
			block.Set(j, j, own)
		}
	}
	root := random(6, side, side)
	p, full := Product(root, root.Transposed()), asGonum(b.Full())
	got := p.Clone()
	if b = b.WithShaft(shaft); b.Shaft() != shaft {
		t.Fatal("the shaft is not used")
	}
	b.Sandwich(got, got, New(side, side), false)
	expect(t, "b·p·bᵀ", got, full, asGonum(p), full.T())
}

func TestFactorsOfASingularMatrix(t *testing.T) {
	thin := random(5, 7, 3)
	p := Product(thin, thin.Transposed())
	root := Root(p)
	if root.Rows != 3 {
		t.Errorf("the root has %d rows, want 3", root.Rows)
	}
	expect(t, "rᵀ·r", p, asGonum(root).T(), asGonum(root))

	noise, whitener := []float64{1, 2, 3, 0.1, 0.2, 0.3, 4}, New(7, 7)
	Whitener(whitener, p.Clone(), noise)
	p.AddScaled(1, Diagonal(noise))
	expect(t, "the whitened matrix", Identity(7), asGonum(whitener), asGonum(p), asGonum(whitener).T())
}
