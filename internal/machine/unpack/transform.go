package unpack

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// The names that a transform can apply to, by tar's letters.
const (
	memberNames     = 'r'
	symlinkTargets  = 's'
	hardlinkTargets = 'h'
)

// transform is one of sed's s commands, as tar's --transform takes them.
type transform struct {
	pattern  *regexp.Regexp
	template string // for [regexp.Regexp.ExpandString]
	nth      int    // the first match to replace, from 1
	global   bool   // and all after it
	scope    string // what it applies to
}

// parseTransforms reads commands that semicolons keep apart.
func parseTransforms(text string) (transforms []transform, err error) {
	scope := "rsh"
	for rest := text; rest != "" && err == nil; {
		var t transform
		if letters, ok := strings.CutPrefix(rest, "flags="); ok {
			letters, rest, _ = strings.Cut(letters, ";")
			_, err = t.setFlags(letters)
			scope = t.scope
			continue
		}
		t.scope = scope
		rest, err = t.parse(rest)
		transforms = append(transforms, t)
	}
	if err != nil {
		return nil, fmt.Errorf("the tar option --transform cannot take %q: %w", text, err)
	}
	return transforms, nil
}

func (t *transform) parse(text string) (rest string, err error) {
	errShape := errors.New("it must look like s/OLD/NEW/")
	if len(text) < 2 || text[0] != 's' {
		return "", errShape
	}
	old, rest, hasOld := cutUnescaped(text[2:], text[1])
	replacement, rest, hasNew := cutUnescaped(rest, text[1])
	if !hasOld || !hasNew {
		return "", errShape
	}
	letters, rest, _ := strings.Cut(rest, ";")
	syntax, err := t.setFlags(letters)
	if err != nil {
		return "", err
	}
	if t.template, err = templateOf(replacement); err != nil {
		return "", err
	}
	if old, err = goRegexp(old, syntax.extended); err != nil {
		return "", err
	}
	if syntax.anyCase {
		old = "(?i)" + old
	}
	if t.pattern, err = regexp.Compile("(?s)" + old); err == nil {
		t.pattern.Longest()
	}
	return rest, err
}

func cutUnescaped(text string, delimiter byte) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:], true
		case '\\':
			i++
		}
	}
	return text, "", false
}

type regexpSyntax struct{ extended, anyCase bool }

func (t *transform) setFlags(letters string) (syntax regexpSyntax, err error) {
	for _, letter := range letters {
		switch {
		case letter == 'g':
			t.global = true
		case letter == 'i':
			syntax.anyCase = true
		case letter == 'x':
			syntax.extended = true
		case strings.ContainsRune("rsh", letter):
			t.scope += string(letter)
		case strings.ContainsRune("RSH", letter):
			t.scope = strings.ReplaceAll(t.scope, strings.ToLower(string(letter)), "")
		case '0' <= letter && letter <= '9':
			t.nth = 10*t.nth + int(letter-'0')
		default:
			return syntax, fmt.Errorf("there is no flag %q", letter)
		}
	}
	return syntax, nil
}

func templateOf(replacement string) (string, error) {
	var template strings.Builder
	for i := 0; i < len(replacement); i++ {
		c, escaped := replacement[i], replacement[i] == '\\' && i+1 < len(replacement)
		if escaped {
			i++
			c = replacement[i]
		}
		switch {
		case c == '&' && !escaped:
			template.WriteString("${0}")
		case c == '$':
			template.WriteString("$$")
		case escaped && '0' <= c && c <= '9':
			template.WriteString("${" + string(c) + "}")
		case escaped && c != '&' && c != '\\':
			// tar keeps the backslash, or changes the case.
			if strings.IndexByte("LlUuEabfnrtv", c) >= 0 {
				return "", fmt.Errorf(`xssh does not support \%c in the new name`, c)
			}
			template.Write([]byte{'\\', c})
		default:
			template.WriteByte(c)
		}
	}
	return template.String(), nil
}

// goRegexp respells a POSIX regular expression. In a basic one, an operator needs the backslash that a literal needs elsewhere.
func goRegexp(posix string, extended bool) (string, error) {
	token := regexp.MustCompile(`(?s)\[\^?\]?(?:\[:[a-z]+:\]|[^\]])*\]|\\.|.`)
	tokens := token.FindAllString(posix, -1)
	var out []string
	for i, t := range tokens {
		starts := i == 0 || out[i-1] == "(" || out[i-1] == "|"
		switch bare := strings.TrimPrefix(t, `\`); {
		case t[0] == '[':
			t = strings.ReplaceAll(t, `\`, `\\`)
		case t != bare && strings.ContainsAny(bare, "123456789<>`'"):
			return "", fmt.Errorf("xssh does not support %s in the old name", t)
		case extended:
		case len(bare) == 1 && strings.Contains("(){}|+?", bare):
			t = map[bool]string{true: `\` + bare, false: bare}[t == bare]
		case t == "^" && !starts, t == "*" && (starts || out[i-1] == "^"),
			t == "$" && i+1 < len(tokens) && tokens[i+1] != `\)` && tokens[i+1] != `\|`:
			t = `\` + t
		}
		out = append(out, t)
	}
	return strings.Join(out, ""), nil
}

func (t transform) apply(name string) string {
	var out []byte
	end := 0
	for i, match := range t.pattern.FindAllStringSubmatchIndex(name, -1) {
		if nth := max(t.nth, 1); i+1 == nth || t.global && i+1 > nth {
			out, end = t.pattern.ExpandString(append(out, name[end:match[0]]...), t.template, name, match), match[1]
		}
	}
	return string(out) + name[end:]
}

// transformed returns a name after all the transforms that apply to its kind.
func (o Options) transformed(name string, kind rune) string {
	for _, t := range o.transforms {
		if strings.ContainsRune(t.scope, kind) {
			name = t.apply(name)
		}
	}
	return name
}
