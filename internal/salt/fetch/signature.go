package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// Signature is an argument that asks for a GPG signature: true for one within the file, or the URL of one apart from it.
type Signature struct {
	asked bool
	url   string
}

// Decode implements [arg.Decoder].
func (s *Signature) Decode(v data.Value) error {
	url, isText := v.(string)
	if !isText && v != true && data.Truth(v) {
		return errors.New("must be True, or the URL of a detached signature")
	}
	*s = Signature{data.Truth(v), url}
	return nil
}

// Signing is the arguments that say who must have signed a source.
type Signing struct {
	Signature     Signature `arg:"signature,keyword"`       // Need a GPG signature on the source whenever it is fetched: True for one within it, or the URL of a detached one.
	SourceHashSig Signature `arg:"source_hash_sig,keyword"` // The same for the file that source_hash names, on every run.
	SignedByAny   []string  `arg:"signed_by_any,keyword"`   // Fingerprints of keys, of which one must have signed; any key in the keyring unless given.
	SignedByAll   []string  `arg:"signed_by_all,keyword"`   // Fingerprints of keys that must all have signed.
	Keyring       string    `arg:"keyring,keyword"`         // The only keyring on the host to take keys from.
	GnupgHome     string    `arg:"gnupghome,keyword"`       // GnuPG's folder on the host.
}

// comingError is for a program, folder or key that an earlier state may provide.
type comingError struct{ error }

func mayCome(format string, args ...any) error { return comingError{fmt.Errorf(format, args...)} }

// checkSigning refuses arguments that would look like a check and make none.
func (v Verify) checkSigning() error {
	switch {
	case v.SourceHashSig.asked && (v.SkipVerify || !namesFile(v.SourceHash)):
		return errors.New("source_hash_sig needs a source_hash that names a file of hashes, and no skip_verify")
	case !v.Signature.asked && !v.SourceHashSig.asked && len(v.SignedByAny)+len(v.SignedByAll) > 0:
		return errors.New("signed_by_any and signed_by_all check nothing without signature or source_hash_sig")
	}
	return nil
}

// openSigned returns a copy of the file, once its signature has proved good.
func (f *File) openSigned(ctx context.Context) (io.ReadCloser, error) {
	unchecked := *f
	unchecked.signing = Signing{}
	spool, err := unchecked.Spool(ctx)
	if err != nil {
		return nil, err
	}
	if _, err = f.signedText(ctx, f.signing, f.signing.Signature, spool); err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = spool.Close()
		return nil, err
	}
	return spool, nil
}

func (f *File) checkNow(ctx context.Context) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = f.signedText(ctx, f.signing, f.signing.Signature, file)
	return err
}

// signedListing returns the part of a file of hashes that is signed, or all of it if no signature is asked for.
func (f *File) signedListing(ctx context.Context, signing Signing) (string, error) {
	listing, err := f.Text(ctx)
	if err != nil || !signing.SourceHashSig.asked {
		return listing, err
	}
	inner, err := f.signedText(ctx, signing, signing.SourceHashSig, strings.NewReader(listing))
	if signing.SourceHashSig.url == "" {
		listing = inner
	}
	return listing, err
}

// signedText checks the signature of the file's content. If that lies within it, it returns the text that was signed.
func (f *File) signedText(ctx context.Context, signing Signing, signature Signature, content io.Reader) (text string, err error) {
	var detached string
	if signature.url != "" {
		detached, err = f.beside(ctx, signature.url)
	} else {
		content, err = whollySigned(content)
	}
	if err == nil {
		text, err = signing.gpg(ctx, signature.url != "", detached, content)
	}
	if err != nil {
		return "", fmt.Errorf("the signature of %s cannot be verified: %w", f, err)
	}
	return text, nil
}

// beside returns the text of another file, which is fetched in the same way.
func (f *File) beside(ctx context.Context, url string) (string, error) {
	other := &File{URL: url, env: f.env, insecure: f.insecure}
	found, err := other.locate(ctx, true)
	if err == nil && !found {
		err = &NotFoundError{URLs: []string{other.String()}, paths: slices.DeleteFunc([]string{other.Path}, func(path string) bool { return path == "" })}
	}
	if err != nil {
		return "", err
	}
	return other.Text(ctx)
}

// whollySigned refuses text before or after a signed block, which gpg passes over.
func whollySigned(content io.Reader) (io.Reader, error) {
	const begin, end = "-----BEGIN PGP ", "\n-----END PGP "
	all, err := io.ReadAll(content)
	text := strings.TrimSpace(string(all))
	if _, last, _ := strings.Cut(text, end); err == nil && strings.Contains(text, begin) {
		if !strings.HasPrefix(text, begin+"SIGNED MESSAGE-----") && !strings.HasPrefix(text, begin+"MESSAGE-----") ||
			last != "SIGNATURE-----" && last != "MESSAGE-----" {
			err = errors.New("it holds text outside what is signed")
		}
	}
	return strings.NewReader(string(all)), err
}

func (s Signing) gpg(ctx context.Context, isDetached bool, detached string, content io.Reader) (string, error) {
	argv := []string{shell.Which("gpg"), "--batch", "--no-tty", "--trust-model=always", "--keyserver-options=no-auto-key-retrieve"}
	if argv[0] == "" {
		return "", mayCome("the host has no gpg")
	}
	if home := hostfs.Expand(s.GnupgHome); home != "" && !hostfs.IsDir(home) {
		return "", mayCome("there is no folder %s", home)
	} else if home != "" {
		argv = append(argv, "--homedir="+home)
	}
	if s.Keyring != "" {
		argv = append(argv, "--no-default-keyring", "--keyring="+s.Keyring)
	}
	dir, err := os.MkdirTemp("", "xssh-gpg-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// The verdict has a file of its own, since a signed file can put words on gpg's other streams.
	status, signature := filepath.Join(dir, "status"), filepath.Join(dir, "signature")
	if argv = append(argv, "--status-file="+status); isDetached {
		argv, err = append(argv, "--verify", signature, "-"), os.WriteFile(signature, []byte(detached), 0o600)
	} else {
		argv = append(argv, "--decrypt")
	}
	if err != nil {
		return "", err
	}
	// Its exit status is no verdict: a second signature, by a key that nobody asked for and that is missing, spoils it.
	result, err := shell.Command{Argv: argv, Stdin: content, Env: []string{"LC_ALL=C"}}.Run(shell.WithUser(ctx, ""))
	if err != nil {
		return "", err
	}
	verdict, err := hostfs.ReadIfAny(status)
	if err == nil {
		err = s.judge(verdict)
	}
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, strings.TrimSpace(result.Stderr))
	}
	return result.Stdout, nil
}

// judge reads gpg's status lines. A signature counts if it is good, and neither it nor its key has expired or been revoked.
func (s Signing) judge(status string) error {
	var signers []string
	good, counts := false, map[string]int{}
	for line := range strings.Lines(status) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		switch counts[fields[1]]++; fields[1] {
		case "GOODSIG":
			good = true
		case "VALIDSIG":
			if good && len(fields) > 2 {
				signers = append(signers, fields[2], fields[len(fields)-1]) // the key that signed, and its primary key
			}
			good = false
		}
	}
	refuse := fmt.Errorf
	if counts["NO_PUBKEY"] > 0 {
		refuse = mayCome
	}
	signed := func(key string) bool {
		return slices.Contains(signers, strings.ToUpper(strings.ReplaceAll(key, " ", "")))
	}
	switch missing := slices.DeleteFunc(slices.Clone(s.SignedByAll), signed); {
	case counts["BADSIG"] > 0 || counts["PLAINTEXT"] > 1:
		return errors.New("the content differs from what was signed")
	case len(signers) == 0:
		return refuse("no valid key in the host's keyring has signed it")
	case len(s.SignedByAny) > 0 && !slices.ContainsFunc(s.SignedByAny, signed):
		return refuse("none of the keys in signed_by_any has signed it")
	case len(missing) > 0:
		return refuse("these keys in signed_by_all have not signed it: %s", strings.Join(missing, ", "))
	}
	return nil
}
