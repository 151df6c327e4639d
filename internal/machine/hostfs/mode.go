package hostfs

import (
	"io/fs"

	"github.com/xssh/xssh/internal/base/arg"
)

// FileMode converts a mode to Go's form.
func FileMode(mode arg.Mode) fs.FileMode {
	converted := fs.FileMode(mode.Bits) & fs.ModePerm
	for i, flag := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode.Bits&(0o1000<<i) != 0 {
			converted |= flag
		}
	}
	return converted
}

// ModeOf is the reverse of [FileMode].
func ModeOf(mode fs.FileMode) arg.Mode {
	bits := uint32(mode.Perm())
	for i, flag := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&flag != 0 {
			bits |= 0o1000 << i
		}
	}
	return arg.Mode{Bits: bits, Set: true}
}

// Searchable returns the mode for the folders above a file: whoever may use the file may enter them.
func Searchable(file arg.Mode) arg.Mode {
	file.Bits &= 0o777
	for _, class := range []uint32{0o700, 0o070, 0o007} {
		if file.Bits&class != 0 {
			file.Bits |= class & 0o111
		}
	}
	return file
}
