package mysql

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

// readOptions returns the options for connecting from a file, or with only a group from the usual files.
// The client cannot be left to read them: a file's password would beat one that is not in argv.
func readOptions(env *module.Env, file, group string) (map[string]string, error) {
	r := optionReader{options: map[string]string{}, group: strings.ToLower(group)}
	if file != "" {
		return r.options, r.read(hostfs.Expand(file), 0)
	}
	if group == "" {
		return r.options, nil
	}
	for _, usual := range []string{env.SystemPath("/etc/my.cnf"), env.SystemPath("/etc/mysql/my.cnf"), "~/.my.cnf"} {
		if err := r.read(hostfs.Expand(usual), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return r.options, nil
}

type optionReader struct {
	options map[string]string
	group   string
}

func (r optionReader) read(path string, depth int) error {
	if depth > 10 {
		return fmt.Errorf("%s includes itself", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	wanted := false
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		var included []string
		if dir, ok := strings.CutPrefix(line, "!includedir "); ok {
			included, _ = filepath.Glob(filepath.Join(strings.TrimSpace(dir), "*.cnf"))
		} else if file, ok := strings.CutPrefix(line, "!include "); ok {
			included = []string{strings.TrimSpace(file)}
		} else if heading, ok := strings.CutPrefix(line, "["); ok {
			heading, _, _ = strings.Cut(strings.ToLower(heading), "]")
			wanted = slices.Contains([]string{"client", "client-server", "client-mariadb", r.group}, strings.TrimSpace(heading))
		} else if wanted {
			r.set(line)
		}
		for _, file := range included {
			if err := r.read(file, depth+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (r optionReader) set(line string) {
	name, value, _ := strings.Cut(withoutComment(line), "=")
	name, value = strings.ReplaceAll(strings.TrimSpace(name), "_", "-"), strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		value = value[1:last]
	}
	value = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, "'", `\n`, "\n", `\t`, "\t", `\r`, "\r", `\b`, "\b", `\s`, " ").Replace(value)
	switch {
	case strings.HasPrefix(name, "ssl"), strings.HasPrefix(name, "tls-"), name == "skip-ssl", name == "get-server-public-key":
		r.options[name] = value
	case value != "" && slices.Contains([]string{"host", "port", "socket", "protocol", "user", "password", "database", "connect-timeout", "server-public-key-path"}, name):
		r.options[name] = value
	}
}

func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != 0:
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			return line[:i]
		}
	}
	return line
}
