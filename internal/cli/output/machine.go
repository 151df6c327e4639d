package output

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/format/yamlio"
)

func jsonText(v data.Value, indent int) string {
	text, _ := jsonio.Dump(v, jsonio.Style{Multiline: indent >= 0, Indent: indent, Safe: true}) // the safe style cannot fail
	return text
}

func yamlText(hosts *data.Map, indent int) string {
	style := yamlio.Style{Indent: indent, AllowUnicode: true}
	if indent < 0 {
		style.Flow = yamlio.Inline
	}
	// The copy shares nothing, so it needs no anchors, which would clash between hosts.
	hosts = data.Clone(hosts)
	text, err := yamlio.Dump(hosts, style)
	if strings.ContainsFunc(text, printable.IsControl) {
		style.AllowUnicode = false
		text, err = yamlio.Dump(hosts, style)
	}
	if err == nil {
		return text
	}
	var b strings.Builder // JSON is YAML too, and can hold anything
	for id, value := range hosts.All() {
		b.WriteString(jsonText(id, -1) + ": " + jsonText(value, -1) + "\n")
	}
	return b.String()
}

func byHost(results []result) *data.Map {
	all := new(data.Map)
	for _, r := range results {
		all.Set(r.id, r.value)
	}
	return all
}

func (p *Printer) json(results []result) string { return jsonText(byHost(results), p.indent(4)) }

func (p *Printer) raw(results []result) string { return printable.Text(data.Repr(byHost(results))) }

func (p *Printer) yaml(results []result) string {
	if p.indent(2) < 0 && len(results) > 0 {
		return yamlText(byHost(results), -1)
	}
	var text strings.Builder
	for _, r := range results {
		text.WriteString(yamlText(data.NewMap(r.id, r.value), p.indent(2)))
	}
	return text.String()
}

func (p *Printer) txt(results []result) string {
	var page page
	for _, r := range results {
		for _, line := range splitLines(data.Str(r.value)) {
			page.line(printable.Line(r.id), ": ", printable.Text(line))
		}
	}
	return page.String()
}
