package hosts

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
)

// Entry is all that a hosts file says about one address. A line of comment is an Entry without an address.
type Entry struct {
	Address string
	Names   []string
	Comment string
}

func parseLine(line string) (e Entry) {
	line, comment, _ := strings.Cut(line, "#")
	if words := strings.Fields(line); len(words) > 0 {
		e = Entry{Address: words[0], Names: words[1:], Comment: strings.TrimSpace(comment)}
	}
	return e
}

// parse reads a hosts file, joining the lines of each address.
func parse(text string) []Entry {
	var entries []Entry
	places := map[string]int{}
	for line := range strings.Lines(text) {
		e := parseLine(line)
		at, seen := places[e.Address]
		switch line = strings.TrimSpace(line); {
		case line == "":
		case e.Address == "":
			entries = append(entries, Entry{Comment: line})
		case !seen:
			places[e.Address], entries = len(entries), append(entries, e)
		default:
			entries[at].Names = append(entries[at].Names, e.Names...)
			if e.Comment != "" {
				entries[at].Comment = e.Comment
			}
		}
	}
	return entries
}

func (e Entry) String() string {
	if e.Address == "" {
		return e.Comment + "\n"
	}
	line := e.Address + "\t\t" + strings.Join(e.Names, " ")
	if e.Comment != "" {
		line += "\t\t# " + e.Comment
	}
	return strings.TrimSpace(line) + "\n"
}

// Check refuses an entry that would not read back as itself.
func (e Entry) Check() error {
	if _, err := netip.ParseAddr(e.Address); err != nil {
		return fmt.Errorf("%q is not an IP address", e.Address)
	}
	if strings.ContainsAny(strings.Join(e.Names, ""), "#\r\n") || strings.ContainsAny(e.Comment, "\r\n") {
		return fmt.Errorf("the names and comment of %s must make one line, and a name cannot have #", e.Address)
	}
	return nil
}

// find returns what a hosts file says about an address.
func find(text, address string) Entry {
	e := tableOf(text).byAddress[address]
	return Entry{address, slices.Clone(e.Names), e.Comment}
}

// Has reports whether the entry has the name, or all of them if several are given with spaces.
func (e Entry) Has(name string) bool {
	return !slices.ContainsFunc(strings.Fields(name), func(word string) bool { return !slices.Contains(e.Names, word) })
}

// with returns a hosts file that has the entry. Like Salt, it lays the whole file out anew.
func with(text string, entry Entry) string {
	entries := parse(text)
	if at := slices.IndexFunc(entries, func(e Entry) bool { return e.Address == entry.Address }); at >= 0 {
		entries[at] = entry
	} else {
		entries = append(entries, entry)
	}
	var out strings.Builder
	for _, e := range entries {
		out.WriteString(e.String())
	}
	return out.String()
}

// rewrite replaces the lines of one address, and leaves all others.
func rewrite(text, address string, replacement func(Entry) string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if e := parseLine(line); e.Address == address {
			line = replacement(e)
		}
		out.WriteString(line)
	}
	return out.String()
}

// without returns a hosts file in which the address lacks the name, or each of several that are given with spaces.
func without(text, address, name string) string {
	unwanted := func(other string) bool { return slices.Contains(strings.Fields(name), other) }
	if !slices.ContainsFunc(find(text, address).Names, unwanted) {
		return text
	}
	return rewrite(text, address, func(e Entry) string {
		names := slices.DeleteFunc(e.Names, unwanted)
		if len(names) == 0 {
			return ""
		}
		if e.Comment != "" {
			e.Comment = "# " + e.Comment
		}
		return address + "\t\t" + strings.Join(names, " ") + " " + e.Comment + "\n"
	})
}

// withOnly returns a hosts file in which the entry is the one line of its address; with no names, there is none.
func withOnly(text string, entry Entry) string {
	var line string
	if len(entry.Names) > 0 {
		line = entry.String()
	}
	text = rewrite(text, entry.Address, func(Entry) (first string) {
		first, line = line, ""
		return first
	})
	if line == "" {
		return text
	}
	return textedit.Ended(text) + line
}
