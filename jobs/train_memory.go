package jobs

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"
)

// limitGarbage collects whenever a fixed amount of garbage has built up, until ctx ends. Left alone, the collector
// waits until there is as much garbage as live data, which would double the memory of a training on a large video.
// Frames hold no pointers, so a collection does not read them.
func limitGarbage(ctx context.Context) {
	const allowed = 48 << 20
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(25 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if metrics.Read(heap); heap[0].Value.Uint64() > heap[1].Value.Uint64()+allowed {
				runtime.GC()
			}
		}
	}
}
