package decrypt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/roots"
)

func openAge(_ context.Context, env *module.Env, keydir, ciphertext string) (string, error) {
	identities, err := identitiesIn(env, keydir)
	if err != nil {
		return "", err
	}
	reader, err := age.Decrypt(armor.NewReader(strings.NewReader(ciphertext)), identities...)
	if err != nil {
		return "", err
	}
	plain, err := io.ReadAll(reader)
	return string(plain), err
}

func identitiesIn(env *module.Env, keydir string) ([]age.Identity, error) {
	type key string
	return memo.Get(tableOfRun(env), key(keydir), func() ([]age.Identity, error) { return readIdentities(keydir) })
}

// readIdentities reads one file of age-keygen, or all such files in a folder.
func readIdentities(keydir string) ([]age.Identity, error) {
	names := []string{""}
	info, err := os.Stat(keydir)
	if err == nil && info.IsDir() {
		names, err = roots.FilesBelow(keydir)
	}
	if err != nil {
		return nil, err
	}
	var identities []age.Identity
	for _, name := range names {
		path := filepath.Join(keydir, name)
		contents, err := textenc.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(contents, "AGE-SECRET-KEY-") {
			continue // such as the public keys
		}
		parsed, err := age.ParseIdentities(trimmedLines(contents))
		if err != nil {
			// The parser's own message may quote the key.
			return nil, fmt.Errorf("%s is not a file of age identities", path)
		}
		identities = append(identities, parsed...)
	}
	if len(identities) == 0 {
		return nil, errors.New("there is no age identity; make one with age-keygen")
	}
	return identities, nil
}

// trimmedLines drops the spaces around each line, which the library would take for a part of the key.
func trimmedLines(text string) *strings.Reader {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.NewReader(strings.Join(lines, "\n"))
}

type ageSealer []age.Recipient

func newAgeSealer(env *module.Env, keydir string, named []string) (sealer, error) {
	if len(named) == 0 {
		return ownRecipients(env, keydir)
	}
	var all ageSealer
	for i, item := range named {
		recipients, err := parseRecipients(item)
		if err != nil {
			return nil, fmt.Errorf("item %d of age_recipients %w", i+1, err)
		}
		all = append(all, recipients...)
	}
	return all, nil
}

// parseRecipients reads a public key, or a file of them. Its errors quote nothing, which might be a private key.
func parseRecipients(item string) (recipients []age.Recipient, err error) {
	if strings.HasPrefix(item, "AGE-SECRET-KEY-") {
		return nil, errors.New("is a private key; age-keygen -y prints its public key")
	}
	if !strings.HasPrefix(item, "age1") {
		if item, err = textenc.ReadFile(hostfs.Expand(item)); err != nil {
			return nil, fmt.Errorf("is neither a public key (age1...) nor a file of them: %w", err)
		}
	}
	if recipients, err = age.ParseRecipients(trimmedLines(item)); err != nil {
		return nil, errors.New("must be a valid public key of age-keygen (age1...), or a file with one on each line")
	}
	return recipients, nil
}

func ownRecipients(env *module.Env, keydir string) (ageSealer, error) {
	identities, err := identitiesIn(env, keydir)
	if err != nil {
		return nil, fmt.Errorf("age_recipients is not set, and the keys in %s cannot be read: %w", keydir, err)
	}
	var own ageSealer
	for _, identity := range identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			own = append(own, identity.Recipient())
		case *age.HybridIdentity:
			own = append(own, identity.Recipient())
		}
	}
	return own, nil
}

func (recipients ageSealer) seal(_ context.Context, plain string) (string, error) {
	var out strings.Builder
	armoured := armor.NewWriter(&out)
	writer, err := age.Encrypt(armoured, recipients...)
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(writer, plain)
	err = errors.Join(err, writer.Close(), armoured.Close())
	return out.String(), err
}

// servesAll counts, since a message does not say who its recipients are.
func (recipients ageSealer) servesAll(ciphertext string) bool {
	header, err := age.ExtractHeader(armor.NewReader(strings.NewReader(ciphertext)))
	return err == nil && strings.Count(string(header), "\n-> ") <= len(recipients)
}
