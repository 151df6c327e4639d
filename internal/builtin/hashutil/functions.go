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
	module.Register("hashutil.digest", module.Pure, digestArgs{Type: "md5"}, Digest)
	module.Register("hashutil.digest_file", module.ReadsHost, digestFileArgs{Type: "md5"}, digestFile)
	module.Register("hashutil.md5_digest", module.Pure, TextArgs{}, md5)
	module.Register("hashutil.sha256_digest", module.Pure, TextArgs{}, SHA256)
	module.Register("hashutil.sha512_digest", module.Pure, TextArgs{}, sha512)
	module.Register("hashutil.base64_b64encode", module.Pure, TextArgs{}, Encode)
	module.Register("hashutil.base64_b64decode", module.Pure, TextArgs{}, decode)
	module.Register("hashutil.base64_encodestring", module.Pure, TextArgs{}, encodeLines)
	module.Register("hashutil.base64_decodestring", module.Pure, TextArgs{}, decode)
	module.Register("hashutil.base64_encodefile", module.ReadsHost, fileArgs{}, encodeFile)
	module.Register("hashutil.base64_decodefile", module.ChangesHost, decodeFileArgs{}, decodeFile)
	module.Register("hashutil.hmac_compute", module.Pure, signArgs{}, sign)
	module.Register("hashutil.hmac_signature", module.Pure, verifyArgs{}, verify)
	module.Register("hashutil.github_signature", module.Pure, verifyArgs{}, verifyGitHub)
	filters.Register("base64_encode", Encode)
	filters.Register("base64_decode", decode)
	filters.Register("hmac", verify)
	filters.Register("hmac_compute", sign)
}

// TextArgs are the arguments of the functions that take one text.
type TextArgs struct {
	Text string `arg:"instr,required"` // The text.
}

// digestArgs are the arguments of hashutil.digest.
type digestArgs struct {
	TextArgs
	Type string `arg:"checksum"` // The hash, such as md5, sha256 or sha512.
}

// Digest returns the digest of a text in hex.
func Digest(_ context.Context, _ *module.Env, a digestArgs) (string, error) {
	return digest.OfText(a.Type, a.Text)
}

// md5 returns the MD5 digest of a text in hex.
func md5(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("md5", a.Text)
}

// SHA256 returns the SHA-256 digest of a text in hex.
func SHA256(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("sha256", a.Text)
}

// sha512 returns the SHA-512 digest of a text in hex.
func sha512(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	return digest.OfText("sha512", a.Text)
}

// digestFileArgs are the arguments of hashutil.digest_file.
type digestFileArgs struct {
	Path string `arg:"infile,required"` // The file on the host.
	Type string `arg:"checksum"`        // The hash, such as md5, sha256 or sha512.
}

// digestFile returns the digest of a file in hex.
func digestFile(_ context.Context, _ *module.Env, a digestFileArgs) (string, error) {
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

// encodeLines returns a text in base64, in lines of 76 characters.
func encodeLines(_ context.Context, _ *module.Env, a TextArgs) (string, error) {
	var b strings.Builder
	for line := range slices.Chunk([]byte(a.Text), 57) {
		b.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return b.String(), nil
}

// fileArgs are the arguments of hashutil.base64_encodefile.
type fileArgs struct {
	Path string `arg:"fname,required"` // The file on the host.
}

// encodeFile returns a file in base64, in lines of 76 characters.
func encodeFile(ctx context.Context, env *module.Env, a fileArgs) (string, error) {
	content, err := os.ReadFile(a.Path)
	if err != nil {
		return "", err
	}
	return encodeLines(ctx, env, TextArgs{string(content)})
}

// decode returns what base64 stands for: text, or binary data if it is not UTF-8.
func decode(_ context.Context, _ *module.Env, a TextArgs) (data.Value, error) {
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

// decodeFileArgs are the arguments of hashutil.base64_decodefile.
type decodeFileArgs struct {
	TextArgs
	Path string `arg:"outfile,required"` // The file on the host.
}

// decodeFile writes what base64 stands for to a file.
func decodeFile(ctx context.Context, env *module.Env, a decodeFileArgs) (bool, error) {
	decoded, err := decode(ctx, env, a.TextArgs)
	if err != nil {
		return false, err
	}
	return true, hostfs.WriteText(ctx, a.Path, textedit.Chunks(decoded)[0])
}

// signArgs are the arguments of hashutil.hmac_compute.
type signArgs struct {
	Text   string `arg:"string,required"`        // The message.
	Secret string `arg:"shared_secret,required"` // The key.
}

func (a signArgs) sign(newHash func() hash.Hash) []byte {
	h := hmac.New(newHash, []byte(a.Secret))
	h.Write([]byte(a.Text))
	return h.Sum(nil)
}

// sign returns the HMAC-SHA256 of a message in hex.
func sign(_ context.Context, _ *module.Env, a signArgs) (string, error) {
	return hex.EncodeToString(a.sign(sha256.New)), nil
}

// verifyArgs are the arguments of the functions that check a signature.
type verifyArgs struct {
	signArgs
	Signature string `arg:"challenge_hmac,required"` // The signature to check.
}

// verify reports whether a signature is the message's HMAC-SHA256 in base64.
func verify(_ context.Context, _ *module.Env, a verifyArgs) (bool, error) {
	return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(a.sign(sha256.New))), []byte(a.Signature)), nil
}

// verifyGitHub reports whether a signature such as sha256=HEX is the message's.
func verifyGitHub(_ context.Context, _ *module.Env, a verifyArgs) (bool, error) {
	hashType, signature, _ := strings.Cut(a.Signature, "=")
	newHash, err := digest.Algorithm(hashType)
	return err == nil && hmac.Equal([]byte(hex.EncodeToString(a.sign(newHash))), []byte(signature)), err
}
