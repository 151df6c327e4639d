package runnerbuild

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"runtime"
)

// Fingerprint names the runners of a source: it is a hash of their inputs and of Go's version.
func Fingerprint(source fs.FS) (string, error) {
	hash, buffer := sha256.New(), make([]byte, 32<<10)
	fmt.Fprintln(hash, runtime.Version())
	err := eachInput(source, func(name string) error {
		file, err := source.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.CopyBuffer(hash, file, buffer)
		fmt.Fprintf(hash, "\x00%s\x00%d\n", name, size)
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}
