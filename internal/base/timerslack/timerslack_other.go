//go:build !linux

package timerslack

// Loosen does nothing, as only Linux has such a setting.
func Loosen() {}

// Start starts a program.
func Start(program interface{ Start() error }) error { return program.Start() }
