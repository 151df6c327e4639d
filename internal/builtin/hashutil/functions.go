// Package hashutil is the hashutil.* functions: digests, signatures and base64.
package hashutil

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/digest"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render/filters"
)

func init() {
	module.Register("hashutil.digest", module.Pure, DigestArgs{Type: "md5"}, Digest)
	module.Register("hashutil.digest_file", module.ReadsHost, DigestFileArgs{Type: "md5"}, DigestFile)
	module.Register("hashutil.md5_digest", module.Pure, TextArgs{}, MD5)
	module.Register("hashutil.sha256_digest", module.Pure, TextArgs{}, SHA256)
	module.Register("hashutil.sha512_digest", module.Pure, TextArgs{}, SHA512)
	module.Register("hashutil.base64_b64encode", module.Pure, TextArgs{}, Encode)
	module.Register("hashutil.base64_b64decode", module.Pure, TextArgs{}, Decode)
	module.Register("hashutil.base64_encodestring", module.Pure, TextArgs{}, EncodeLines)
	module.Register("hashutil.base64_decodestring", module.Pure, TextArgs{}, Decode)
	module.Register("hashutil.base64_encodefile", module.ReadsHost, FileArgs{}, EncodeFile)
	module.Register("hashutil.base64_decodefile", module.ChangesHost, DecodeFileArgs{}, DecodeFile)
	module.Register("hashutil.hmac_compute", module.Pure, SignArgs{}, Sign)
	module.Register("hashutil.hmac_signature", module.Pure, VerifyArgs{}, Verify)
	module.Register("hashutil.github_signature", module.Pure, VerifyArgs{}, VerifyGitHub)
	filters.Register("base64_encode", Encode)
	filters.Register("base64_decode", Decode)
	filters.Register("hmac", Verify)
	filters.Register("hmac_compute", Sign)
}

// TextArgs are the arguments of the functions that take one text.
type TextArgs struct {
	Text string `arg:"instr,required"` // The text.
}

// DigestArgs are the arguments of hashutil.digest.
type DigestArgs struct {
	TextArgs
	Type string `arg:"checksum"` // The hash, such as md5, sha256 or sha512.
}

// Digest returns the digest of a text in hex.
func Digest(_ context.Context, _ *module.Env, a DigestArgs) (string, error) {
	return digest.OfText(a.Type, a.Text)
}

// MD5 returns the MD5 digest of a text in hex.
func MD5(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("md5", a.Text)
}

// SHA256 returns the SHA-256 digest of a text in hex.
func SHA256(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("sha256", a.Text)
}

// SHA512 returns the SHA-512 digest of a text in hex.
func SHA512(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("sha512", a.Text)
}

// DigestFileArgs are the arguments of hashutil.digest_file.
type DigestFileArgs struct {
	Path string `arg:"infile,required"` // The file on the host.
	Type string `arg:"checksum"`        // The hash, such as md5, sha256 or sha512.
}

// DigestFile returns the digest of a file in hex.
func DigestFile(_ context.Context, _ *module.Env, a DigestFileArgs) (string, error) {
	file, err := os.Open(a.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digest.Of(a.Type, file)
}

// Encode returns a text in base64, on one line.
func Encode(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
}

// EncodeLines returns a text in base64, in lines of 76 characters.
func EncodeLines(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	var b strings.Builder
	for line := range slices.Chunk([]byte(a.Text), 57) {
		b.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return b.String(), nil
}

// FileArgs are the arguments of hashutil.base64_encodefile.
type FileArgs struct {
	Path string `arg:"fname,required"` // The file on the host.
}

// EncodeFile returns a file in base64, in lines of 76 characters.
func EncodeFile(ctx context.Context, env *module.Env, a FileArgs) (string, error) {
	content, err := os.ReadFile(a.Path)
	if err != nil {
		return "", err
	}
	return EncodeLines(ctx, env, TextArgs{string(content)})
}

// Decode returns what base64 stands for: text, or binary data if it is not UTF-8.
func Decode(_ context.Context, _ *module.Env, a TextArgs) (data.Value, error) {
	// Python skips what is not in the alphabet, and takes too much padding.
	kept := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '/' && r <= '9' || r == '+' || r == '=' {
			return r
		}
		return -1
	}, a.Text)
	digits := strings.TrimRight(kept, "=")
	decoded, err := base64.RawStdEncoding.DecodeString(digits)
	switch {
	case err != nil || len(kept) < (len(digits)+3)/4*4:
		return nil, errors.New("the text is not valid base64")
	case utf8.Valid(decoded):
		return string(decoded), nil
	}
	return data.Bytes(decoded), nil
}

// DecodeFileArgs are the arguments of hashutil.base64_decodefile.
type DecodeFileArgs struct {
	TextArgs
	Path string `arg:"outfile,required"` // The file on the host.
}

// DecodeFile writes what base64 stands for to a file.
func DecodeFile(ctx context.Context, env *module.Env, a DecodeFileArgs) (bool, error) {
	decoded, err := Decode(ctx, env, a.TextArgs)
	if err != nil {
		return false, err
	}
	return true, hostfs.WriteText(a.Path, textedit.Chunks(decoded)[0])
}

// SignArgs are the arguments of hashutil.hmac_compute.
type SignArgs struct {
	Text   string `arg:"string,required"`        // The message.
	Secret string `arg:"shared_secret,required"` // The key.
}

func (a SignArgs) sign(newHash func() hash.Hash) []byte {
	h := hmac.New(newHash, []byte(a.Secret))
	h.Write([]byte(a.Text))
	return h.Sum(nil)
}

// Sign returns the HMAC-SHA256 of a message in hex.
func Sign(_ context.Context, _ *module.Env, a SignArgs) (string, error) {
	return hex.EncodeToString(a.sign(sha256.New)), nil
}

// VerifyArgs are the arguments of the functions that check a signature.
type VerifyArgs struct {
	SignArgs
	Signature string `arg:"challenge_hmac,required"` // The signature to check.
}

// Verify reports whether a signature is the message's HMAC-SHA256 in base64.
func Verify(_ context.Context, _ *module.Env, a VerifyArgs) (bool, error) {
	return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(a.sign(sha256.New))), []byte(a.Signature)), nil
}

// VerifyGitHub reports whether a signature such as sha256=HEX is the message's.
func VerifyGitHub(_ context.Context, _ *module.Env, a VerifyArgs) (bool, error) {
	hashType, signature, _ := strings.Cut(a.Signature, "=")
	newHash, err := digest.Algorithm(hashType)
	return err == nil && hmac.Equal([]byte(hex.EncodeToString(a.sign(newHash))), []byte(signature)), err
}
