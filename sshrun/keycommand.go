package sshrun

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"os/exec"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/base/tail"
	"github.com/xssh/xssh/internal/ssh/hostkeys"
	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

// keyCommand is a KnownHostsCommand, which prints further lines of known_hosts. No shell is involved.
type keyCommand struct {
	words  []string
	tokens sshconfig.Tokens
}

func (o *options) keyCommand() keyCommand {
	option, ok := o.Lookup("knownhostscommand")
	if !ok || strings.EqualFold(option.Args[0], "none") {
		return keyCommand{}
	}
	words, closed := sshconfig.SplitWords(option.Args[0])
	if !closed {
		o.fail(option, "has a quote that is never closed")
	}
	return keyCommand{words, o.tokens}
}

// lookup runs the command, as ssh does: first with no key, to order the algorithms, and then with the one shown.
func (k keyCommand) lookup(ctx context.Context, name string, key ssh.PublicKey) ([]hostkeys.Entry, error) {
	if len(k.words) == 0 {
		return nil, nil
	}
	tokens := maps.Clone(k.tokens)
	maps.Copy(tokens, sshconfig.Tokens{'H': name, 'I': "ORDER", 'f': "NONE", 'K': "NONE", 't': "NONE"})
	if key != nil {
		maps.Copy(tokens, sshconfig.Tokens{
			'I': "HOSTNAME", 'f': ssh.FingerprintSHA256(key), 'K': base64.StdEncoding.EncodeToString(key.Marshal()), 't': key.Type(),
		})
	}
	argv := make([]string, len(k.words))
	for i, word := range k.words {
		var err error
		if argv[i], err = tokens.ExpandPath(word); err != nil {
			return nil, fmt.Errorf("the ssh option KnownHostsCommand %w", err)
		}
	}
	var said tail.Buffer
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Stderr, command.WaitDelay = &said, proxyGrace
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("the KnownHostsCommand failed (%w): %s", err, oneLine(said.Last(lastWords)))
	}
	return hostkeys.Parse("the output of "+argv[0], string(output)).Lookup(name), nil
}
