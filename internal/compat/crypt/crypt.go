// Package crypt makes the SHA-256 and SHA-512 password hashes of crypt(3),
// which neither the standard library nor x/crypto has.
package crypt

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"fmt"
	"hash"
	"strconv"
	"strings"
)

const (
	alphabet      = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	longestSalt   = 16
	defaultRounds = 5000
)

// Hash hashes a password with "sha256" or "sha512". The salt may begin with
// "rounds=N$"; an empty one is replaced by a random one.
func Hash(password, salt, algorithm string) (string, error) {
	if salt == "" {
		salt = rand.Text()
	}
	rounds, setting := defaultRounds, ""
	if rest, ok := strings.CutPrefix(salt, "rounds="); ok {
		digits, after, _ := strings.Cut(rest, "$")
		n, err := strconv.Atoi(digits)
		if err != nil || n < 1000 || n > 999_999_999 {
			return "", fmt.Errorf("%q is not a number of rounds from 1000 to 999999999", digits)
		}
		rounds, setting, salt = n, "rounds="+digits+"$", after
	}
	salt, _, _ = strings.Cut(salt, "$")
	salt = salt[:min(len(salt), longestSalt)]
	setting += salt + "$"
	switch algorithm {
	case "sha256":
		return "$5$" + setting + SHA256Digest(password, salt, rounds), nil
	case "sha512":
		return "$6$" + setting + encode(stretch(sha512.New(), []byte(password), []byte(salt), rounds), 1), nil
	}
	return "", fmt.Errorf("xssh hashes passwords with sha256 or sha512, not %q", algorithm)
}

// Matches reports whether stored is a hash of the password. It is false for other kinds of hash.
func Matches(password, stored string) bool {
	id, salt, _ := strings.Cut(strings.TrimPrefix(stored, "$"), "$")
	again, err := Hash(password, salt, map[string]string{"5": "sha256", "6": "sha512"}[id])
	return err == nil && subtle.ConstantTimeCompare([]byte(again), []byte(stored)) == 1
}

// SHA256Digest returns the last part of a SHA-256 hash, for a salt of any length and content, as MySQL's are.
func SHA256Digest(password, salt string, rounds int) string {
	return encode(stretch(sha256.New(), []byte(password), []byte(salt), rounds), 2)
}

// stretch is the key derivation of Drepper's "Unix crypt using SHA-256 and SHA-512".
func stretch(h hash.Hash, password, salt []byte, rounds int) []byte {
	sum := func(parts ...[]byte) []byte {
		h.Reset()
		for _, part := range parts {
			h.Write(part)
		}
		return h.Sum(nil)
	}
	fill := func(digest []byte, length int) []byte { return bytes.Repeat(digest, length/len(digest)+1)[:length] }

	alternate := sum(password, salt, password)
	parts := [][]byte{password, salt, fill(alternate, len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		parts = append(parts, [][]byte{password, alternate}[bits&1])
	}
	digest := sum(parts...)
	password = fill(sum(bytes.Repeat(password, len(password))), len(password))
	salt = fill(sum(bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	for round := range rounds {
		first, last := digest, password
		if round%2 == 1 {
			first, last = password, digest
		}
		var second, third []byte
		if round%3 != 0 {
			second = salt
		}
		if round%7 != 0 {
			third = password
		}
		digest = sum(first, second, third, last)
	}
	return digest
}

// encode writes a digest in crypt's base 64. Each group takes a byte from each
// third of the digest, in an order that turns by so many places from group to group.
func encode(digest []byte, turn int) string {
	var text []byte
	emit := func(bits, digits int) {
		for range digits {
			text = append(text, alphabet[bits&63])
			bits >>= 6
		}
	}
	third := len(digest) / 3
	for group := range third {
		bits := 0
		for place := range 3 {
			bits = bits<<8 | int(digest[group+third*((place+group*turn)%3)])
		}
		emit(bits, 4)
	}
	rest, bits := digest[3*third:], 0
	for i, b := range rest {
		bits |= int(b) << (8 * i)
	}
	emit(bits, len(rest)+1)
	return string(text)
}
