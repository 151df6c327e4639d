// Package grains is the grains states and functions, which read a host's facts and keep its grains file.
package grains
