package filters

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
)

// toXML writes a map of one key, the root's name. In a map, scalars are attributes and the rest is elements.
func toXML(c *jinja.Call) data.Value {
	c.Bind(0)
	root := c.Map(c.Input)
	if root.Len() != 1 || root.Map(root.Keys()[0]) == nil && !isScalar(root.Get(root.Keys()[0])) {
		c.Failf("needs a map with one key, for the root element")
	}
	w := xmlWriter{Call: c, escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.WriteString("<?xml version=\"1.0\" ?>\n")
	for name, value := range root.All() {
		w.element("", name, value)
	}
	return jinja.Markup(w.String())
}

func isScalar(v data.Value) bool { return !jinja.Is[*data.Map](v) && !jinja.Is[*data.List](v) }

type xmlWriter struct {
	*jinja.Call
	strings.Builder
	escaper *strings.Replacer
}

func (w *xmlWriter) name(v data.Value) string {
	name := w.Text(v)
	if name == "" || strings.ContainsAny(name, " \t\r\n<>&\"'/=!?") {
		w.Failf("%q cannot be a name in XML", name)
	}
	return name
}

func (w *xmlWriter) element(indent string, key, v data.Value) {
	w.Call.Grow(w.Len(), 0)
	if l, ok := v.(*data.List); ok {
		for _, item := range l.Items {
			w.element(indent, key, item)
		}
		return
	}
	name := w.name(key)
	w.WriteString(indent + "<" + name)
	m, _ := v.(*data.Map)
	children := new(data.Map)
	for key, value := range m.All() {
		if isScalar(value) {
			w.WriteString(" " + w.name(key) + `="` + w.escaper.Replace(w.Str(value)) + `"`)
		} else if data.Truth(value) || jinja.Is[*data.Map](value) {
			children.Set(key, value)
		}
	}
	switch {
	case children.Len() > 0:
		w.WriteString(">\n")
		for key, value := range children.All() {
			w.element(indent+" ", key, value)
		}
		w.WriteString(indent + "</" + name + ">\n")
	case m != nil || v == "":
		w.WriteString("/>\n")
	default:
		w.WriteString(">" + w.escaper.Replace(w.Str(v)) + "</" + name + ">\n")
	}
}
