// Package heapfloor keeps the garbage collector idle while the heap is small.
// Go starts collecting at 4 MiB, which a short run passes many times over.
package heapfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// The floors, in MiB. Both ends must stay under 100 MiB while a large file is sent.
const Controller, Runner = 20, 16

// Offline is the floor of a run without hosts, which sends no file and spends its time making short-lived values.
// A higher one takes a check of 10,000 hosts past 256 MiB.
const Offline = 96

var floor atomic.Uint64 // in bytes

// Raise lets the heap grow to that many MiB before a collection. A larger heap is collected as usual.
func Raise(mebibytes uint64) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		floor.Store(mebibytes << 20)
		pace(0, 0)
	}
}

// Move changes the floor from the next collection on, in a program that has called [Raise].
func Move(mebibytes uint64) { floor.Store(mebibytes << 20) }

// pace sets the collector's percentage for a live heap, and again after the next collection.
func pace(live, stacks uint64) {
	const goFloor = 4 << 20 // Go scales this by the percentage too
	debug.SetGCPercent(int(max(100, 100*floor.Load()/(live+goFloor))))
	// The next call comes some time after a collection. Until then, this percentage of a live heap that has grown would be far too much.
	const slack = 48 << 20
	debug.SetMemoryLimit(int64(floor.Load() + 2*(live+stacks) + slack))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64(), sample[1].Value.Uint64())
	}, struct{}{})
}
