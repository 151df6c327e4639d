package output

import "github.com/xssh/xssh/data"

func jsonLine(fields ...any) string { return jsonText(data.NewMap(fields...), -1) }

func stateLine(id, tag string, ret *data.Map) string {
	if ret == nil {
		return jsonLine("event", "state_start", "host", id, "tag", tag)
	}
	return jsonLine("event", "state", "host", id, "tag", tag, "return", ret)
}

func (p *Printer) hostLine(r result) string {
	return jsonLine("event", "host", "host", r.id, "failed", r.failed, "return", r.value)
}

func (p *Printer) endLine() string {
	return jsonLine("event", "end", "hosts", p.hosts, "failed", p.failures)
}
