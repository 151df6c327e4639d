package yamlio

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/oracle"
)

// writer generates documents as people write them.
type writer struct {
	oracle.Dice
	keys, anchors int
	maps          []string // the anchors of finished maps
}

func (w *writer) plain() string {
	switch w.IntN(4) {
	case 0:
		return w.Pick("yes", "No", "ON", "off", "y", "n", "yEs", "~", "null", "None", "True", ".inf", "-.INF", ".nan", "2024-01-02",
			"2024-01-02 03:04:05", "0644", "-0644", "0x1F", "1.0e+3", "1e3", "123456789012345678901", "12:30", "1:2.5", "http://h/p?q=1")
	case 1:
		return w.Pick("0", "1", "7", "+1", "-0", ".5", "0x", "0b1") + w.Text(4, "0", "1", "5", "8", "_", ".", ":3", "e+1", "F")
	}
	return w.Pick("a", "é", "/x", "-v", "$") + w.Text(3, "b", " c", ":d", "#e", "?f", " ? g", `\/`, "'", "%", "*", "&", "😀", "=")
}

func (w *writer) scalar() string {
	switch w.IntN(12) {
	case 0:
		return "'" + w.Text(4, "a", "''", " ", `\/`, "?", "\n      ", "#", ": ", "1") + "'"
	case 1:
		return `"` + w.Text(4, "a", `\"`, `\\`, `\/`, "/", "?", `\n`, `\e`, `\x41`, `\u00e9`, "\n\n      ", "\\\n      ", " ") + `"`
	case 2:
		return w.Pick("!!str 1", "!!int '7'", "!!float 1", "!!bool yes", "!!null ''", "!!binary YQ==", "!!str yes")
	case 3:
		if len(w.maps) > 0 {
			return "*" + w.Pick(w.maps...) + " "
		}
	}
	return w.plain()
}

// key is now and then one that may clash. Merged maps never share one, which Salt refuses and we do not.
func (w *writer) key() string {
	if w.anchors == 0 && w.OneIn(5) {
		return w.Pick("1", "'1'", "1.0", "yes", "on", "~", "a", "01", "=")
	}
	w.keys++
	return fmt.Sprint(w.Pick("k", "two words ", "é", "q?"), w.keys)
}

func (w *writer) flow(depth int) string {
	separator := w.Pick(", ", ",", ",\n ", " , ")
	switch {
	case depth > 2 || !w.OneIn(3):
		return w.scalar()
	case w.OneIn(2):
		return "[" + w.Some(3, separator, func() string { return w.flow(depth + 1) }) + "]"
	}
	return "{" + w.Some(3, separator, func() string { return w.key() + ": " + w.flow(depth+1) }) + "}"
}

// block returns what follows a key's colon or a dash.
func (w *writer) block(margin string) string {
	inner := margin + w.Pick("  ", "  ", " ", "    ")
	switch kind := w.IntN(10); {
	case kind == 0:
		line := func() string {
			return w.Pick("", inner+"a", inner+"b ? c", inner+"# d", inner+` \/`, inner+"? e") + "\n"
		}
		return " " + w.Pick("|", ">", "|-", ">+", "|+", ">-") + "\n" + inner + "x\n" + w.Some(3, "", line)
	case kind < 3 && len(margin) < 6:
		return "\n" + w.Some(3, "", func() string { return inner + "-" + w.block(inner) })
	case kind < 5 && len(margin) < 6 && w.OneIn(2):
		w.anchors++
		name := fmt.Sprint("m", w.anchors)
		text := " &" + name + "\n" + w.mapping(inner)
		w.maps = append(w.maps, name)
		return text
	case kind < 5 && len(margin) < 6:
		return "\n" + w.mapping(inner)
	}
	return " " + w.flow(0) + w.Pick("", "", "", " # why?", "\n") + "\n"
}

func (w *writer) mapping(margin string) string {
	entry := func() string { return margin + w.key() + ":" + w.block(margin) }
	text := entry()
	if len(w.maps) > 0 && w.OneIn(2) {
		text += margin + "<<: *" + w.Pick(w.maps...) + "\n"
	}
	return text + w.Some(2, "", entry)
}

func document(d oracle.Dice) string {
	w := writer{Dice: d}
	text := d.Pick("", "", "", "---\n", "\ufeff", "# c\n", "%YAML 1.2\n---\n") + w.mapping("")
	if d.OneIn(20) {
		text += d.Pick("...\n", "---\n", "z: =\n", "z: @a\n", "\tz: 1\n", "z: a: b\n", "z: *none\n", "z: !x 1\n", "z: {{ a }}\n", "z: 'a\n")
	}
	if d.OneIn(8) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func TestLoadAgreesWithSalt(t *testing.T) {
	for name, dialect := range map[string]Dialect{"yaml_load": Salt, "yaml_load_plain": Plain} {
		oracle.Compare(t, oracle.Question{Name: name, Asked: 10000, Recorded: 80, Generate: document, Ours: func(text string) (string, error) {
			value, err := Load("", text, dialect)
			return data.Repr(value), err
		}})
	}
}

func TestParseArgAgreesWithSalt(t *testing.T) {
	oracle.Compare(t, oracle.Question{
		Name: "yaml_arg", Asked: 10000, Recorded: 200,
		Generate: func(d oracle.Dice) string {
			w := writer{Dice: d}
			if d.OneIn(3) {
				return d.Text(3, "a", "1", " ", "#", " #", ": ", "- ", "|", ">", "*", "'", "[", "]", "{}", "None", "_", "---", "...", "~", "\t", "! a", "=")
			}
			return w.flow(0)
		},
		Ours: func(word string) (string, error) { return data.Repr(ParseArg(word)), nil },
	})
}

func (w *writer) awkwardText() string {
	switch w.IntN(6) {
	case 0:
		return w.plain()
	case 1:
		return w.Text(50, "word ", "a", "longer-word ", " ", "é")
	case 2:
		return w.Text(40, "some words ", "x ", "y\n", "z", "it's ", w.Pick("a", "\t", "  ", "\n", `"`, "b\u2028"))
	}
	return w.Text(3, "a", " ", "\n", ":", "#", "-", "?", ",", "[", "}", "'", `"`, `\`, "---", "...", "!", "%", "<<", "=",
		"\t", "\r", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "é", "😀")
}

// value returns any value, in flow style.
func (w *writer) value(depth int) string {
	text := func() string { return strconv.QuoteToASCII(w.awkwardText()) }
	switch kind := w.IntN(12); {
	case kind < 2 && depth < 4:
		return "[" + w.Some(5, ", ", func() string { return w.value(depth + 1) }) + "]"
	case kind < 5 && depth < 4:
		key := text
		if w.OneIn(4) {
			key = func() string { return w.Pick("1", "10", "2", "-1.5", "true", "null", "a") }
		}
		w.anchors++
		name := fmt.Sprint("m", w.anchors)
		m := "&" + name + " {" + w.Some(4, ", ", func() string { return "? " + key() + " : " + w.value(depth+1) }) + "}"
		w.maps = append(w.maps, name)
		return m
	case kind == 5:
		return w.Pick("null", "true", "-7", "1.5", "1.0e+20", "1.5e-9", ".inf", "-.inf", ".nan", "123456789012345678901")
	case kind == 6 && w.OneIn(3):
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(w.awkwardText())) + `"`
	case kind == 6 && len(w.maps) > 0:
		return "*" + w.Pick(w.maps...) + " "
	}
	return text()
}

func TestDumpAgreesWithSalt(t *testing.T) {
	oracle.Compare(t, oracle.Question{
		Name: "yaml_dump", Asked: 10000, Recorded: 60,
		Generate: func(d oracle.Dice) string {
			w := writer{Dice: d}
			return fmt.Sprintf("[{default_flow_style: %s, allow_unicode: %t%s}, %s]", d.Pick("true", "false", "null"), !d.OneIn(4),
				d.Text(2, ", indent: 4", ", indent: 1", ", width: 20", ", width: -1", ", sort_keys: false", ", explicit_start: true"), w.value(0))
		},
		Ours: func(input string) (string, error) {
			pair, err := Load("", input, Plain)
			if err != nil {
				return "", err
			}
			items, _ := data.Items(pair)
			options := items[0].(*data.Map)
			indent, _ := options.Get("indent").(int64)
			width, _ := options.Get("width").(int64)
			return Dump(items[1], Style{
				Flow:   map[data.Value]Flow{true: Inline, false: Block, nil: LeafsOnly}[options.Get("default_flow_style")],
				Indent: int(indent), Width: int(width), AllowUnicode: options.Get("allow_unicode") == true,
				KeepOrder: options.Has("sort_keys"), ExplicitStart: options.Has("explicit_start"),
			})
		},
	})
}
