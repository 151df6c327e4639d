package saltclass

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external/plainjinja"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/module"
)

// Outline returns a node's classes and its pillar key "roster" before the host
// is reached. A file that does not render without grains still counts, if no
// template tag touches those two keys. With an error, the classes may be incomplete.
func (inv *Inventory) Outline(ctx context.Context, env *module.Env) (classes []string, roster data.Value, err error) {
	node, fault := inv.Node(ctx, env)
	if fault == nil {
		return node.Classes, node.Pillars.Get("roster"), nil
	}
	paths, _ := inv.nodePaths() // Node has reported any fault
	if len(paths[env.ID]) != 1 {
		return nil, nil, fault
	}
	d := descent{Inventory: inv, env: env, node: &Node{Pillars: new(data.Map)}, outline: true}
	err = d.walk(ctx, paths[env.ID][0])
	roster = d.node.Pillars.Get("roster")
	if err == nil && strings.Contains(data.Repr(roster), "${") {
		err = fault // it may refer to what was left out
	}
	return append(d.node.Classes, d.open...), roster, err
}

var blockTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{%[-+]?\s*(?:(end)?(?:if|for|macro)|include)\b`) })

// printsNoData reports whether a line is blank, a comment, or one tag alone.
func printsNoData(line string) bool {
	loneTag := strings.LastIndex(line, "{%") == 0 && strings.HasSuffix(line, "%}")
	return line == "" || line[0] == '#' || loneTag || strings.HasPrefix(line, "{#") && strings.HasSuffix(line, "#}")
}

// outlineOf parses only a file's classes and roster, or returns fault if those need its template.
func outlineOf(path string, fault error) (*plainjinja.Document, error) {
	text, err := textenc.ReadFile(path)
	if err != nil || !strings.Contains(text, "grains") && !strings.Contains(text, "__pillar__") && !strings.Contains(text, "__salt__") {
		return nil, fault
	}
	var kept strings.Builder
	var section, key string
	keyIndent, depth, number := 0, 0, 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		inBlock := depth > 0
		for _, tag := range blockTag().FindAllStringSubmatch(line, -1) {
			if depth++; tag[1] != "" {
				depth -= 2
			}
		}
		trimmed := strings.TrimSpace(line)
		if printsNoData(trimmed) {
			kept.WriteByte('\n')
			continue
		}
		name, _, _ := strings.Cut(trimmed, ":")
		switch indent := len(line) - len(strings.TrimLeft(line, " ")); {
		case indent == 0 && line[0] != trimmed[0]: // it would pass for a section of its own, and be left out
			return nil, diag.Errorf(diag.Pos{File: path, Line: number}, "this line must be indented with plain spaces")
		case indent == 0 && trimmed[0] != '-':
			section, key, keyIndent = strings.Trim(name, `"'`), "", 0
		case keyIndent == 0 || indent <= keyIndent && trimmed[0] != '-':
			key, keyIndent = strings.Trim(name, `"'`), indent
		}
		templated := inBlock || strings.Contains(line, "{{") || strings.Contains(line, "{%")
		switch needed := section == "classes" || section == "pillars" && key == "roster"; {
		case needed && templated, strings.HasPrefix(section, "{"):
			return nil, fault
		case needed, section == "pillars" && key == "":
			kept.WriteString(line)
		default:
			kept.WriteByte('\n')
		}
	}
	value, err := yamlio.Load(path, kept.String(), yamlio.Salt)
	if err != nil || depth != 0 { // an include, which could print anything, never closes
		return nil, fault
	}
	return &plainjinja.Document{Value: value, Templated: true}, nil
}
