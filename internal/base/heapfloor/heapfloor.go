// Package heapfloor keeps the garbage collector idle while the heap is small.
// Go starts collecting at 4 MiB, which a short run passes many times over.
package heapfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The floors, in MiB. Both ends must stay under 100 MiB while a large file is sent.
const Controller, Runner = 20, 16

// Raise lets the heap grow to that many MiB before a collection. A larger heap is collected as usual.
func Raise(mebibytes uint64) {
	if os.Getenv("GOGC") == "" {
		pace(mebibytes<<20, 0)
	}
}

// pace sets the collector's percentage for a live heap, and again after the next collection.
func pace(floor, live uint64) {
	const goFloor = 4 << 20 // Go scales this by the percentage too
	debug.SetGCPercent(int(max(100, 100*floor/(live+goFloor))))
	runtime.AddCleanup(new([64]byte), func(floor uint64) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(floor, sample[0].Value.Uint64())
	}, floor)
}
