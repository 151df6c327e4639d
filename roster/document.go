package roster

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
)

// locator turns a line of parsed text into a place in a file, which differ after a template.
type locator func(line int) diag.Pos

// place is worked out only for a message.
type place struct {
	locate locator
	line   int
}

func placeAt(pos diag.Pos) place { return place{external.InFile(pos.File), pos.Line} }

func (p place) pos() diag.Pos {
	if p.locate == nil {
		return diag.Pos{}
	}
	return p.locate(p.line)
}

func (p place) errorf(format string, args ...any) error { return diag.Errorf(p.pos(), format, args...) }

func loadYAML(path string) (data.Value, error) {
	content, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return yamlio.Load(path, content, yamlio.Verbatim)
}

// needMap returns a value that must be a map or nothing.
func needMap(v data.Value, at place, what string) (*data.Map, error) {
	m, ok := v.(*data.Map)
	if !ok && v != nil {
		return nil, at.errorf("%s, not %s", what, typeName(v))
	}
	return m, nil
}

// nameOf returns a key as it was written, and "" for null.
func nameOf(key data.Value) string {
	name, _ := asText(key) // a key is a scalar
	return name
}

func fieldsOf(m *data.Map, locate locator) []field {
	fields := make([]field, 0, m.Len())
	for key, value := range m.All() {
		fields = append(fields, field{name: nameOf(key), value: value, at: place{locate, m.Line(key)}})
	}
	return fields
}

// entryOf reads the value of "id: value", which is a map of fields or an address.
func entryOf(host field) (entry, error) {
	e := entry{id: host.name, at: host.at}
	if fields, ok := host.value.(*data.Map); ok || host.value == nil && setters[e.id] == nil {
		e.fields = fieldsOf(fields, host.at.locate)
		return e, nil
	}
	_, isText := host.value.(string)
	switch {
	case setters[e.id] != nil:
		return e, e.at.errorf("%q is a roster field, but stands where a host id should: indent it under its host", e.id)
	case !isText:
		return e, e.at.errorf("the host %q must have a map of fields or an address, not %s", e.id, typeName(host.value))
	}
	e.fields = []field{{name: "host", value: host.value, at: e.at}}
	return e, nil
}
