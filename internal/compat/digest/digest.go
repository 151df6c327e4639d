// Package digest computes the hashes that Salt names md5, sha1, sha224, sha256, sha384 and sha512.
package digest

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"
)

var algorithms = [...]struct {
	name string
	size int
	make func() hash.Hash
}{
	{"md5", md5.Size, md5.New},
	{"sha1", sha1.Size, sha1.New},
	{"sha224", sha256.Size224, sha256.New224},
	{"sha256", sha256.Size, sha256.New},
	{"sha384", sha512.Size384, sha512.New384},
	{"sha512", sha512.Size, sha512.New},
}

// Algorithm returns what makes hashes of a type.
func Algorithm(hashType string) (func() hash.Hash, error) {
	for _, a := range algorithms {
		if a.name == hashType {
			return a.make, nil
		}
	}
	return nil, fmt.Errorf("there is no hash type %q", hashType)
}

// TypeOf names the type of a digest in hex, which its length tells.
func TypeOf(digits string) (string, bool) {
	raw, err := hex.DecodeString(digits)
	for _, a := range algorithms {
		if err == nil && a.size == len(raw) {
			return a.name, true
		}
	}
	return "", false
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Of returns the digest of a stream in hex.
func Of(hashType string, content io.Reader) (string, error) {
	newHash, err := Algorithm(hashType)
	if err != nil {
		return "", err
	}
	h, buffer := newHash(), buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	// Wrapped, or a file would copy itself through a buffer of its own.
	_, err = io.CopyBuffer(h, struct{ io.Reader }{content}, buffer[:])
	return hex.EncodeToString(h.Sum(nil)), err
}

// OfText returns the digest of a text in hex.
func OfText(hashType, text string) (string, error) { return Of(hashType, strings.NewReader(text)) }
