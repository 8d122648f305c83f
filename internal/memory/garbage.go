package memory

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// LimitGarbage has the collector keep the whole process within limit, unless GOMEMLIMIT asks for less.
// Unless GOGC is set, it also keeps garbage from doubling a large heap. It is for a program to call, not a library.
func LimitGarbage(limit int64) {
	if limit > 0 {
		// The runtime does not count the program's own code. Under the floor it would do nothing but collect.
		const floor = 48 << 20
		debug.SetMemoryLimit(min(max(limit-limit/16, floor), debug.SetMemoryLimit(-1)))
	}
	startPacing()
}

var startPacing = sync.OnceFunc(func() {
	if readMetric("/gc/gogc:percent") == usualPercent {
		pace(usualPercent)
	}
})

const usualPercent = 100

// garbagePercent is how far the heap may outgrow its live data: by as much again, as
// is usual, up to 64 MiB, and later by a tenth. Large heaps here are frames and
// matrices, which hold no pointers, so a collection costs no more for their size.
func garbagePercent(live uint64) int {
	return int(min(max(100*(64<<20)/max(live, 1), 10), usualPercent))
}

// pace sets the collector's percentage, now and after each collection.
func pace(before int) {
	percent := garbagePercent(readMetric("/gc/heap/live:bytes"))
	if percent != before {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// makeWay returns what earlier work left behind to the system, if a large grant would not fit on top of it.
// The runtime's own limit acts only after an allocation, which is too late for one of this size.
func (b *Budget) makeWay(growth int64) {
	if growth > b.small() && int64(readMetric("/memory/classes/total:bytes")-readMetric("/memory/classes/heap/released:bytes"))+growth > b.limit {
		debug.FreeOSMemory()
	}
}
