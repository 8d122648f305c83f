// Package kernel holds the arithmetic under the networks and the filter.
//
// Every kernel exists for AVX-512, AVX2 and NEON, all generated from one
// description by ./gen, and in plain Go in ./twin. The fastest that the
// processor can run is chosen at start. FIELDTWIN_KERNELS forces another:
// avx512, avx2, neon or portable.
//
// Kernels run on the calling goroutine and do not allocate. Like an index out
// of range, a shape that does not fit its slices is a panic.
package kernel

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

//go:generate go run ./gen

// Float is a number type that the kernels work in.
type Float = twin.Float

func size[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// path is one implementation of all the kernels.
type path uint8

const (
	portable path = iota
	neon
	avx2
	avx512
)

func (p path) String() string { return [...]string{"portable", "neon", "avx2", "avx512"}[p] }

var chosen = choose(os.Getenv("FIELDTWIN_KERNELS"))

// Path names the kernels in use. Results differ between paths in their last bits.
func Path() string { return chosen.String() }

// supported lists the paths that this processor can run, fastest first.
func supported() (paths []path) {
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F {
			paths = append(paths, avx512)
		}
		paths = append(paths, avx2)
	}
	if runtime.GOARCH == "arm64" {
		paths = append(paths, neon)
	}
	return append(paths, portable)
}

func choose(name string) path {
	paths := supported()
	for _, p := range paths {
		if name == "" || name == p.String() {
			return p
		}
	}
	panic(fmt.Sprintf("FIELDTWIN_KERNELS is %q, but this processor runs only %v", name, paths))
}
