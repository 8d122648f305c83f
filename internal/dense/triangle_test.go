package dense

import (
	"fmt"
	"math"
	"testing"
)

func TestHalfProductsOfEveryShapeEqualGonum(t *testing.T) {
	shaped := func(seed uint64, side int, shape Shape) Matrix {
		m := random(seed, side, side)
		for i := range side {
			clear([...][]float64{Lower: m.Row(i)[i+1:], Upper: m.Row(i)[:i]}[shape])
		}
		return m
	}
	for _, side := range []int{5, 170} { // the larger has several bands, and is split between cores
		for both := range Shape(9) {
			a, b, got := shaped(1, side, both/3), shaped(2, side, both%3), New(side, side)
			MulHalf(Set, got, a, both/3, b, both%3)
			whole := Product(a, b)
			for i := range side {
				copy(got.Row(i)[i+1:], whole.Row(i)[i+1:])
			}
			expect(t, fmt.Sprint("a·b of shapes ", both/3, both%3), got, asGonum(a), asGonum(b))
		}
	}
}

func TestLowerRootOfASingularMatrixInMixedUnits(t *testing.T) {
	const side = 70
	for _, rank := range []int{side + 5, 20} {
		thin := random(7, side, rank)
		for i := range side {
			thin.Slice(i, i+1, 0, rank).Scale(math.Pow(10, float64(i%9*3-12)))
		}
		clear(thin.Row(30))
		p := Product(thin, thin.Transposed())
		root := p.Clone()
		LowerRoot(root)
		again := New(side, side)
		MulHalf(Set, again, root.Transposed(), Upper, root, Lower)
		again.Mirror()
		for k, want := range p.Data {
			if i, j := k/side, k%side; !(math.Abs(again.Data[k]-want) <= 1e-12*math.Sqrt(p.At(i, i)*p.At(j, j))) || j > i && root.Data[k] != 0 {
				t.Fatalf("at rank %d, entry %d, %d comes back as %g, not %g", rank, i, j, again.Data[k], want)
			}
		}
	}
}
