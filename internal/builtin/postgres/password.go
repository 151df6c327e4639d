package postgres

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
)

// hashing is the argument "encrypted". The zero value follows the server: see [Client.hashingFor].
type hashing string

const (
	hashMD5   hashing = "md5"
	hashSCRAM hashing = "scram-sha-256"
	hashNone  hashing = "none"

	scramPrefix = "SCRAM-SHA-256$"
)

// Decode implements [arg.Decoder].
func (h *hashing) Decode(v data.Value) error {
	switch v {
	case nil:
	case true, string(hashMD5):
		*h = hashMD5
	case string(hashSCRAM):
		*h = hashSCRAM
	case false:
		*h = hashNone
	default:
		return errors.New("must be md5 or scram-sha-256")
	}
	return nil
}

// hashingFor returns how to hash a password. Unless told, it follows the server's password_encryption, since a server
// that asks for SCRAM lets nobody in by an md5 hash. One that asks for md5 takes both, so for it the zero value stays.
func (c Client) hashingFor(ctx context.Context, given hashing, password string) (hashing, error) {
	if given != "" || password == "" || isHash(password) {
		return given, nil
	}
	setting, err := c.run(ctx, "SHOW password_encryption;")
	if hashing(strings.TrimSpace(setting)) == hashSCRAM {
		return hashSCRAM, err
	}
	return given, err
}

// Check refuses a password that cannot be stored in this way.
func (h hashing) Check(password string) error {
	switch {
	case password == "" || isHash(password):
	case h == hashNone:
		return errors.New(`PostgreSQL stores no plain passwords: set "encrypted" to scram-sha-256 or md5`)
	case h == hashSCRAM && strings.ContainsFunc(password, func(r rune) bool { return !unicode.Is(alreadyNormal, r) }):
		return errors.New("the password has a character that SCRAM may normalize: give its SCRAM-SHA-256$ hash instead")
	}
	return nil
}

// alreadyNormal is common characters that SASLprep leaves alone. Its full tables would swell the runner.
var alreadyNormal = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x01, Hi: 0x7f, Stride: 1}, {Lo: 0xa1, Hi: 0xa7, Stride: 1}, {Lo: 0xb0, Hi: 0xb1, Stride: 1},
	{Lo: 0xbf, Hi: 0x131, Stride: 1}, {Lo: 0x134, Hi: 0x13e, Stride: 1}, {Lo: 0x141, Hi: 0x148, Stride: 1}, {Lo: 0x14a, Hi: 0x17e, Stride: 1},
	{Lo: 0x388, Hi: 0x3ce, Stride: 1}, {Lo: 0x400, Hi: 0x45f, Stride: 1}, {Lo: 0x20ac, Hi: 0x20ac, Stride: 1},
	{Lo: 0x3041, Hi: 0x3096, Stride: 1}, {Lo: 0x30a1, Hi: 0x30fa, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
}}

func isHash(password string) bool {
	digits, isMD5 := strings.CutPrefix(password, "md5")
	return isMD5 && len(digits) == 32 && strings.Trim(digits, "0123456789abcdef") == "" || strings.HasPrefix(password, scramPrefix)
}

// hash returns what the server is to store, so that it never sees the password itself.
func (h hashing) hash(role, password string) (string, error) {
	switch {
	case password == "" || isHash(password):
		return password, nil
	case h == hashSCRAM:
		return scram(password, []byte(rand.Text()[:16]), 4096)
	}
	return md5Hash(role, password), nil
}

// Matches reports whether a stored hash is of this password, and of this kind.
func (h hashing) Matches(role, password, stored string) bool {
	parameters, isSCRAM := strings.CutPrefix(stored, scramPrefix)
	switch {
	case password == "" || isHash(password):
		return stored == password
	case !isSCRAM:
		return h != hashSCRAM && stored == md5Hash(role, password)
	}
	parameters, _, _ = strings.Cut(parameters, "$")
	count, encodedSalt, _ := strings.Cut(parameters, ":")
	rounds, badCount := strconv.Atoi(count)
	salt, badSalt := base64.StdEncoding.DecodeString(encodedSalt)
	// A role may store its own hash, with a count that would take hours.
	if h == hashMD5 || badCount != nil || badSalt != nil || rounds > 10_000_000 {
		return false
	}
	again, err := scram(password, salt, rounds)
	return err == nil && again == stored
}

func md5Hash(role, password string) string {
	return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role)))
}

// scram returns the verifier of RFC 5803.
func scram(password string, salt []byte, rounds int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size)
	key := func(purpose string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(purpose))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, rounds, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}
