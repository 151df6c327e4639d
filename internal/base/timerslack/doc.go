// Package timerslack lets the kernel serve the runner's timers together with others.
// Go's monitor thread sleeps for 20 microseconds at a time, and on a virtual machine
// setting a timer for each of those sleeps is about a tenth of the runner's work.
package timerslack
