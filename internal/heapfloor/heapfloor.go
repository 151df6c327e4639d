// Package heapfloor keeps the garbage collector idle while the heap is small.
// Go starts collecting at 4 MiB, which a short run passes many times over.
package heapfloor

// ballast is never touched, so it counts as live heap but takes no memory.
var ballast []byte

// Raise lets that many more MiB of garbage gather between collections.
func Raise(mebibytes int) {
	if ballast == nil {
		ballast = make([]byte, mebibytes<<20)
	}
}
