package fetch

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"
	"unicode"

	"github.com/xssh/xssh/internal/compat/digest"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// Sum is a hash of a file's content.
type Sum struct {
	Type string `data:"hash_type"` // such as "sha256"
	Hex  string `data:"hsum"`      // in lower case
}

// SumOf hashes a stream.
func SumOf(hashType string, content io.Reader) (Sum, error) {
	digits, err := digest.Of(hashType, content)
	return Sum{Type: hashType, Hex: digits}, err
}

// SumOfFile hashes a file on the host.
func SumOfFile(hashType, path string) (Sum, error) {
	file, err := hostfs.Open(path)
	if err != nil {
		return Sum{}, err
	}
	defer file.Close()
	return SumOf(hashType, file)
}

// parseDigits reads bare hex digits, whose number tells their type.
func parseDigits(digits string) (Sum, bool) {
	hashType, ok := digest.TypeOf(digits)
	return Sum{Type: hashType, Hex: strings.ToLower(digits)}, ok
}

// ParseSum reads a hash written as hex digits, or as TYPE=DIGITS or TYPE:DIGITS.
func ParseSum(text string) (Sum, error) {
	name, digits, typed := strings.Cut(strings.Replace(text, ":", "=", 1), "=")
	if !typed {
		digits = name
	}
	sum, ok := parseDigits(strings.TrimSpace(digits))
	if !ok || typed && strings.TrimSpace(name) != sum.Type {
		return Sum{}, fmt.Errorf("the hash %q is not an MD5, SHA-1 or SHA-2 hash of the right length", text)
	}
	return sum, nil
}

func namesFile(hash string) bool {
	return strings.HasPrefix(strings.TrimSpace(hash), "/") || strings.Contains(hash, "://")
}

// resolveSum reads verify.SourceHash, the hash of the file at url that is going to destination.
func resolveSum(ctx context.Context, env *module.Env, verify Verify, url, destination string) (Sum, error) {
	given := strings.TrimSpace(verify.SourceHash)
	if !namesFile(given) {
		return ParseSum(given)
	}
	file, err := Find(ctx, env, List{{URL: given}}, Verify{SkipVerify: true, VerifySSL: verify.VerifySSL}, "")
	if err != nil {
		return Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	listing, err := file.signedListing(ctx, verify.Signing)
	if err != nil {
		return Sum{}, fmt.Errorf("source_hash: %w", err)
	}
	sum, ok := pickSum(listing, verify.SourceHashName, path.Base(destination), BaseName(url), destination, url)
	if !ok {
		return Sum{}, fmt.Errorf("the source_hash file %s holds no hash", file)
	}
	return sum, nil
}

// pickSum finds a file's hash in a listing such as sha256sum writes. The first
// of the names that is listed decides; with none, the first hash does.
func pickSum(listing string, names ...string) (Sum, bool) {
	var best Sum
	bestRank := len(names) + 1
	for line := range strings.Lines(listing) {
		sum, ok := firstSum(line)
		if !ok {
			continue
		}
		rank := 0
		for rank < len(names) && !listsName(strings.TrimSpace(line), names[rank]) {
			rank++
		}
		if rank < bestRank {
			best, bestRank = sum, rank
		}
	}
	return best, best != Sum{}
}

func firstSum(line string) (Sum, bool) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if sum, ok := parseDigits(word); ok {
			return sum, true
		}
	}
	return Sum{}, false
}

func listsName(line, name string) bool {
	if name == "" {
		return false
	}
	if rest, ok := strings.CutSuffix(line, name); ok && rest != strings.TrimRight(rest, " \t/\\*") {
		return true
	}
	if rest, ok := strings.CutPrefix(line, name); ok && rest != strings.TrimLeft(rest, " \t") {
		return true
	}
	return strings.Contains(line, "("+name+")") // BSD's form
}

// verifier turns the end of a stream into an error if the hash is wrong.
type verifier struct {
	io.ReadCloser
	file *File
	hash hash.Hash
}

func (f *File) verified(stream io.ReadCloser) (io.ReadCloser, error) {
	newHash, err := digest.Algorithm(f.Sum.Type)
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return &verifier{ReadCloser: stream, file: f, hash: newHash()}, nil
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got, want := hex.EncodeToString(v.hash.Sum(nil)), v.file.Sum; got != want.Hex {
			err = fmt.Errorf("the %s checksum of %s is %s, which does not match the expected %s", want.Type, v.file, got, want.Hex)
		}
	}
	return n, err
}
