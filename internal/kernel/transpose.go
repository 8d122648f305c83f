package kernel

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// transposeSide bounds the pieces of a transpose, so that their cache lines are used whole.
const transposeSide = 32

// Transpose writes the transpose of the rows×cols matrix src into dst.
func Transpose[T Float](rows, cols int, src []T, lds int, dst []T, ldd int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	if lds|ldd < 0 {
		panic("kernel: negative stride")
	}
	_, _ = src[(rows-1)*lds+cols-1], dst[(cols-1)*ldd+rows-1]
	piece := func(i, j, rows, cols int) twin.Transpose[T] {
		return twin.Transpose[T]{Src: src[i*lds+j:], Dst: dst[j*ldd+i:], Rows: rows, Cols: cols, SrcRow: lds, DstRow: ldd}
	}
	side := twin.TransposeBlock / size[T]()
	height, width := rows-rows%side, cols-cols%side
	for i := 0; i < height; i += transposeSide {
		for j := 0; j < width; j += transposeSide {
			call := piece(i, j, min(transposeSide, height-i), min(transposeSide, width-j))
			runTranspose(&call)
		}
	}
	if width < cols {
		edge := piece(0, width, height, cols-width)
		edge.Run()
	}
	if height < rows {
		edge := piece(height, 0, rows-height, cols)
		edge.Run()
	}
}
