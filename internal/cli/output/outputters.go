package output

import "github.com/xssh/xssh/data"

// outputter is one value of --out. Each of its functions returns the text to print at that point, if any.
type outputter struct {
	name  string
	state func(id, tag string, ret *data.Map) string // may be nil
	host  func(*Printer, result) string
	end   func(*Printer) string
}

// outputters also feeds the help and completion.
var outputters = []outputter{
	documents("highstate", (*Printer).pages),
	documents("nested", (*Printer).pages),
	documents("json", (*Printer).json),
	documents("yaml", (*Printer).yaml),
	documents("txt", (*Printer).txt),
	documents("raw", (*Printer).raw),
	{name: "grouped", host: (*Printer).addToGroup, end: (*Printer).grouped},
	{name: "plan", host: (*Printer).addToPlan, end: (*Printer).planPage},
	{name: "diff", host: (*Printer).hold, end: (*Printer).diffPage},
	{name: "jsonl", state: stateLine, host: (*Printer).hostLine, end: (*Printer).endLine},
	{name: "table", host: (*Printer).hold, end: (*Printer).table},
	documents("quiet", func(*Printer, []result) string { return "" }),
}

// Formats returns the names that Options.Format accepts.
func Formats() (names []string) {
	for _, o := range outputters {
		names = append(names, o.name)
	}
	return names
}

// documents returns an outputter that prints a document for each host or, if Static, one for all at the end.
func documents(name string, render func(*Printer, []result) string) outputter {
	return outputter{
		name: name,
		host: func(p *Printer, r result) string {
			if p.options.Static {
				return p.hold(r)
			}
			return render(p, []result{r})
		},
		end: func(p *Printer) string {
			if !p.options.Static {
				return ""
			}
			return render(p, p.held)
		},
	}
}

func (p *Printer) hold(r result) string {
	p.held = append(p.held, r)
	return ""
}

func (p *Printer) pages(results []result) string {
	page := page{options: p.options}
	for _, r := range results {
		page.host(r, r.id)
	}
	return page.String()
}
