//go:build !linux

package undo

import (
	"errors"
	"os"
	"syscall"
)

// Times of birth, flags, extended attributes and special files are handled on Linux only.

const lockingFlags = 0

func birthOf(string) int64 { return 0 }

func flagsOf(string) uint32 { return 0 }

func setFlags(*os.File, uint32) error { return errors.ErrUnsupported }

func attributesOf(string) (map[string]text, error) { return nil, nil }

func setAttributes(_ *os.File, _, _ map[string]text) error { return errors.ErrUnsupported }

func makeNode(*os.File, string, *image) error { return errors.ErrUnsupported }

func syncData(file *os.File) error { return file.Sync() }

func syncFilesystem(string) error { return syscall.Sync() }
