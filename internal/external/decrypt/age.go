package decrypt

import (
	"bytes"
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
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site/roots"
)

func openAge(_ context.Context, env *module.Env, keydir, ciphertext string) (string, error) {
	type key string
	identities, err := memo.Get(tableOfRun(env), key(keydir), func() ([]age.Identity, error) { return readIdentities(keydir) })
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
		contents, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(contents, []byte("AGE-SECRET-KEY-")) {
			continue // such as the public keys
		}
		parsed, err := age.ParseIdentities(bytes.NewReader(contents))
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
