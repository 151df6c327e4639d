package decrypt

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/salt/module"
)

// ErrSops is the error of [Rekey] for a file of sops, whose messages are its own business.
var ErrSops = errors.New("sops has encrypted it")

// lineBreak is what stands between two lines of armour in a file: a real line break or an escaped one, and any indentation.
const lineBreak = `(?:[ \t]*(?:\r?\n|(?:\\r)?\\n))+[ \t]*`

var (
	blockStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN (PGP MESSAGE|AGE ENCRYPTED FILE)-----` + lineBreak)
	})
	lineBreaks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(lineBreak) })
)

// Rekey returns a file's content with each message encrypted again for the config's recipients, and laid out as before.
// All other bytes stay, and so does a message that is commented out. name is for errors.
func Rekey(ctx context.Context, env *module.Env, name, content string) (rekeyed string, messages int, err error) {
	if decoded := textenc.Decode(content); parseSops(decoded) != nil {
		return content, 0, ErrSops
	} else if !blockStart().MatchString(content) && blockStart().MatchString(decoded) {
		return "", 0, diag.Errorf(diag.Pos{File: name}, "it holds a message, but is in UTF-16: save it as UTF-8")
	}
	var out strings.Builder
	var errs []error
	done, line := 0, 1
	for _, found := range blockStart().FindAllStringSubmatchIndex(content, -1) {
		start, rest := found[0], content[found[1]:]
		lineStart := strings.LastIndexByte(content[:start], '\n') + 1
		if start < done || strings.HasPrefix(strings.TrimSpace(content[lineStart:start]), "#") {
			continue
		}
		line += strings.Count(content[done:start], "\n")
		out.WriteString(content[done:start])
		names := cipherNames()
		d := newDecrypter(env, names[slices.IndexFunc(names, func(name string) bool { return ciphers[name].armour == content[found[2]:found[3]] })])
		_, end := d.ends()
		body, _, closed := strings.Cut(rest, end)
		if !closed {
			return "", 0, errors.Join(append(errs, diag.Errorf(diag.Pos{File: name, Line: line}, "the ciphertext lacks its line %s", end))...)
		}
		block, err := d.rekey(ctx, body)
		if err != nil {
			errs = append(errs, &diag.Error{Pos: diag.Pos{File: name, Line: line}, Err: err})
		}
		out.WriteString(block)
		done = found[1] + len(body) + len(end)
		line += strings.Count(content[start:done], "\n")
		messages++
	}
	return out.String() + content[done:], messages, errors.Join(errs...)
}

// rekey takes what stands between a message's first and last lines, and returns a whole message.
func (d decrypter) rekey(ctx context.Context, body string) (string, error) {
	breaks := lineBreaks().FindAllString(body, -1)
	if len(breaks) == 0 || !strings.HasSuffix(body, breaks[len(breaks)-1]) {
		return "", errors.New("the ciphertext's last line does not start a line")
	}
	ciphertext := d.armoured(lineBreaks().Split(strings.TrimSuffix(body, breaks[len(breaks)-1]), -1))
	plain, err := d.open(ctx, d.env, d.keydir, ciphertext)
	if err != nil {
		return "", fmt.Errorf("cannot decrypt with the keys in %s: %w", d.keydir, err)
	}
	s, err := d.ownSealer()
	if err != nil {
		return "", err
	}
	if named, _ := d.recipients(); len(named) == 0 && !s.servesAll(ciphertext) {
		return "", fmt.Errorf("it may be for others than the keys in %s: list all who are to read it in %s_recipients", d.keydir, d.name)
	}
	armoured, err := s.seal(ctx, plain)
	if err != nil {
		return "", err
	}
	between := strings.TrimLeft(breaks[len(breaks)-1], " \t")
	// gpg's empty line gets no indentation.
	blank := strings.TrimRight(between, " \t")
	return strings.NewReplacer("\n\n", blank+between, "\n", between).Replace(strings.TrimSuffix(armoured, "\n")), nil
}

// armoured puts a message together from its inner lines, less the empty one that follows gpg's headers.
func (d decrypter) armoured(lines []string) string {
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, ": ") })
	begin, end := d.ends()
	if d.name == "gpg" {
		begin += "\n"
	}
	return begin + "\n" + strings.Join(lines, "\n") + "\n" + end + "\n"
}
