package output

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
)

// layouts is the formats that can print a value which belongs to no host.
var layouts = map[string]func(p *Printer, value data.Value, failed bool) string{
	"highstate": (*Printer).nestedValue,
	"nested":    (*Printer).nestedValue,
	"json":      func(p *Printer, value data.Value, _ bool) string { return jsonText(value, p.indent(4)) },
	"yaml":      (*Printer).yamlValue,
	"txt":       (*Printer).txtValue,
	"raw":       func(_ *Printer, value data.Value, _ bool) string { return printable.Text(data.Repr(value)) },
	"jsonl": func(_ *Printer, value data.Value, failed bool) string {
		return jsonLine("event", "end", "failed", failed, "return", value)
	},
	"quiet": func(*Printer, data.Value, bool) string { return "" },
}

// CheckValueFormat returns an error if a format is only for the results of hosts.
func CheckValueFormat(format string) error {
	if format != "" && layouts[format] == nil {
		return fmt.Errorf("--out=%s is for the results of hosts, and this function has one result", format)
	}
	return nil
}

// Value prints the one result of a function that ran on the controller. It takes the place of Close.
func (p *Printer) Value(value data.Value, failed bool) error {
	return p.write(layouts[p.format.name](p, data.From(value), failed))
}

func (p *Printer) nestedValue(value data.Value, failed bool) string {
	page := page{options: p.options}
	page.nested(value, 0, "", failed)
	return page.String()
}

func (p *Printer) yamlValue(value data.Value, _ bool) string {
	if m, ok := value.(*data.Map); ok {
		return yamlText(m, p.indent(2))
	}
	items, _ := data.Items(value)
	if len(items) == 0 || p.indent(2) < 0 {
		return jsonText(value, -1) // JSON is YAML too
	}
	// A list below a key is not indented, so the lines after the key are the list.
	_, list, _ := strings.Cut(yamlText(data.NewMap("items", value), p.indent(2)), "items:")
	if list == "" {
		return jsonText(value, -1)
	}
	return strings.TrimLeft(list, " \n")
}

func (p *Printer) txtValue(value data.Value, _ bool) string {
	m, ok := value.(*data.Map)
	if !ok {
		return printable.Text(data.Str(value))
	}
	var results []result
	for key, inner := range m.All() {
		results = append(results, result{id: data.Str(key), value: inner})
	}
	return p.txt(results)
}
