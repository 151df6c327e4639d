package unpack

import "testing"

func TestPlace(t *testing.T) {
	for _, c := range []struct {
		format              Format
		options, name, want string
	}{
		{Tar, "", "./p//a", "./p/a"},
		{Tar, "xzf --strip-components=1", "p/a", "a"},
		{Tar, "--strip 2", "p/a", ""},
		{Tar, "--exclude '*.md'", "p/read.md/a", ""},
		{Tar, "--exclude=doc/", "p/docs", "p/docs"},
		{Tar, "", "p/../a", `the archive holds "p/../a", which leads out of the target`},
		{Tar, "--strip=x", "a", `the tar option --strip needs a number, not "x"`},
		{Zip, "-oj", "p/q/a", "a"},
		{Zip, "-x a", "a", `xssh does not support the zip option "-x"`},
	} {
		var got string
		options, err := ParseOptions(c.options, c.format)
		if err == nil {
			got, err = options.Place(Entry{File, c.name})
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q put %s at %q, want %q", c.options, c.name, got, c.want)
		}
	}
}
