package jinja

import (
	"context"
	"runtime/metrics"
)

// The limits, which docs/reference/templates.md states.
const (
	maxSteps       = 20_000_000
	maxCallDepth   = 400
	maxSyntaxDepth = 1000
	maxValueDepth  = 500
	maxText        = 64 << 20
	maxItems       = 2_000_000
	maxRange       = 100_000 // as in Jinja's sandbox
	maxIntegerBits = 1 << 14
	maxHeapGrowth  = 512 << 20
)

// Work is counted in ticks. A step, such as one pass of a loop, takes roughly
// as long as looking at eight items or copying a kilobyte.
const (
	itemCost      = 1
	stepCost      = 8
	callCost      = 4 * stepCost
	bytesPerTick  = 128
	bytesPerItem  = 16
	ticksPerCheck = 1 << 14
	bytesPerCheck = 64 << 20
)

// budget is what a render has used.
type budget struct {
	ticks, nextCheck int64
	allocated        int64 // since the heap was last looked at
	firstHeap        uint64
}

func (r *run) spend(ticks int) {
	if r.ticks += int64(ticks); r.ticks >= r.nextCheck {
		r.checkIn()
	}
}

func (r *run) checkIn() {
	r.nextCheck = r.ticks + ticksPerCheck
	if r.ctx.Err() != nil {
		failf("%w", context.Cause(r.ctx))
	}
	if r.ticks > maxSteps*stepCost {
		failf("the template took more than %d steps: does it loop without end?", maxSteps)
	}
}

// makeText accounts for a text that is about to be made.
func (r *run) makeText(size int) {
	checkTextSize(size)
	r.allocate(size)
}

func checkTextSize(size int) {
	if size > maxText {
		failf("a text would be longer than the limit of %d MiB", maxText>>20)
	}
}

// makeItems accounts for a list that is about to be made.
func (r *run) makeItems(count int) {
	checkItemCount(count)
	r.spend(count * itemCost)
	r.allocate(count * bytesPerItem)
}

func checkItemCount(count int) {
	if count > maxItems {
		failf("a list or map would have more than the limit of %d items", maxItems)
	}
}

// allocate notes memory taken. Most of it is soon garbage, so only a template
// that takes very much is asked whether it keeps it.
func (r *run) allocate(size int) {
	r.spend(size / bytesPerTick)
	if r.allocated += int64(size); r.allocated < bytesPerCheck {
		return
	}
	r.allocated = 0
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := sample[0].Value.Uint64()
	if r.firstHeap == 0 {
		r.firstHeap = live
	}
	if live > r.firstHeap+maxHeapGrowth {
		failf("the template holds more than the limit of %d MiB of memory", maxHeapGrowth>>20)
	}
}

// product multiplies two sizes, stopping short of overflow.
func product(a, b int) int {
	const beyondAllLimits = 1 << 29
	if a > 0 && b > beyondAllLimits/a {
		return beyondAllLimits
	}
	return a * max(b, 0)
}

func (r *run) descend(depth int) {
	if depth > maxValueDepth {
		failf("a value nests more than %d deep, or contains itself", maxValueDepth)
	}
	r.spend(itemCost)
}
