// Package grains collects facts about this machine.
package grains

import "github.com/xssh/xssh/data"

// Collect returns the core grains under those of the grains file. It starts no process for the common ones;
// costly ones are lazy (data.Map.SetLazy).
func Collect(grainsFile string) (*data.Map, error) { panic("unwritten") }
