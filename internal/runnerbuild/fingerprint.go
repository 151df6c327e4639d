package runnerbuild

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"reflect"
	"runtime"
	"strings"
)

type fileSum struct {
	name string
	sum  []byte
}

// Fingerprint names the runners of a source: it is a hash of their inputs and of Go's version.
func Fingerprint(source fs.FS) (string, error) {
	sums := compilerSums(source)
	if sums == nil {
		err := eachInput(source, func(name string) error {
			content, err := fs.ReadFile(source, name)
			sum := sha256.Sum256(content)
			sums = append(sums, fileSum{name, sum[:]})
			return err
		})
		if err != nil {
			return "", err
		}
	}
	all := []byte(runtime.Version())
	for _, file := range sums {
		all = append(append(all, file.name...), file.sum...)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:16]), nil
}

// compilerSums returns the hashes that the compiler stores beside embedded files,
// which spares every run the reading of megabytes. They are not part of package
// embed's API, so it returns nil at the least surprise.
func compilerSums(source fs.FS) (sums []fileSum) {
	defer func() {
		if recover() != nil {
			sums = nil
		}
	}()
	for _, file := range reflect.ValueOf(source).FieldByName("files").Elem().Seq2() {
		name, hash := file.FieldByName("name").String(), file.FieldByName("hash")
		if strings.HasSuffix(name, "/") || !isInput(name) {
			continue
		}
		if hash.IsZero() {
			return nil
		}
		sums = append(sums, fileSum{name, hash.Bytes()})
	}
	return sums
}
