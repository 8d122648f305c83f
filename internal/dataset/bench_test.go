package dataset

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func benchmarkRead(b *testing.B, file []byte, meta string) {
	b.ReportAllocs()
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := readBytes(file, meta); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	for name, clock := range map[string]func(row int) string{
		"numbers": func(row int) string { return fmt.Sprintf("%.1f", float64(row)/10) },
		"stamps":  func(row int) string { return time.Unix(int64(row), 0).UTC().Format(time.DateTime) },
	} {
		b.Run(name, func(b *testing.B) {
			file := []byte("time,a,b,c,d,e,f,g,h")
			for row := range 1_000_000 {
				file = append(append(file, '\n'), clock(row)...)
				for range 8 {
					file = fmt.Appendf(file, ",%d.%06d", rand.IntN(100), rand.IntN(1e6))
				}
			}
			benchmarkRead(b, file, "")
		})
	}
}

func BenchmarkThousandClips(b *testing.B) {
	benchmarkRead(b, members{"frames.npy": npy("|u1", "1000, 40, 32, 32", counting(1000*40*32*32))}.zipped(), `{"dt": 1}`)
}

func BenchmarkMeshOf100000Nodes(b *testing.B) {
	const side = 316
	file := fmt.Appendf(nil, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%d\n", side*side)
	for i := range side * side {
		file = fmt.Appendf(file, "%d %v %v 0\n", i, float64(i%side)/side, float64(i/side)/side)
	}
	file = fmt.Appendf(file, "$EndNodes\n$Elements\n%d\n", (side-1)*(side-1))
	for i := range (side - 1) * (side - 1) {
		corner := i + i/(side-1)
		file = fmt.Appendf(file, "%d 3 0 %d %d %d %d\n", i, corner, corner+1, corner+side+1, corner+side)
	}
	benchmarkRead(b, append(file, "$EndElements\n"...), "")
}
