package textedit

import "testing"

// The edits themselves are tested through the file states.

func TestTerminated(t *testing.T) {
	if got, want := Terminated("a\r\nb\rc", "", "d\u2028\n"), "a\nb\nc\nd\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEnable(t *testing.T) {
	for before, want := range map[string]string{
		"":                "a b\n",
		"x":               "x\na b\n",
		"# a  b\nx\n":     "a b\nx\n",
		"#a b\n a\tb\n":   "#a b\n a\tb\n",
		"# see a b too\n": "# see a b too\na b\n",
	} {
		if got := Enable(before, "a b"); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestFromBytes(t *testing.T) {
	for _, c := range []struct{ charset, stored, want string }{
		{"latin-1", "\xe9", "é"},
		{"utf-8-sig", "\xef\xbb\xbfé", "é"},
		{"utf-16", "\xff\xfe\x3d\xd8\x00\xde", "\U0001f600"},
		{"utf-8-sig", "é", "é"},
		{"utf-16", "a\x00", "a"},
		{"utf-8-sig", "\xef\xbb\xbf\xe9", ""},
		{"utf-16-be", "\xff\xfea\x00", ""},
		{"utf-16-be", "\x00a", "a"},
		{"utf-16", "\xfe\xff\x00a", ""},
		{"utf-16-le", "a\x00b", ""},
		{"utf-8", "\xe9", ""},
		{"ascii", "é", ""},
	} {
		var e Encoding
		if err := e.Charset.Decode(c.charset); err != nil {
			t.Fatal(err)
		}
		if got, err := e.FromBytes(c.stored); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q in %s gave %q and the error %v", c.stored, c.charset, got, err)
		}
	}
}

func TestToBytes(t *testing.T) {
	for _, c := range []struct{ charset, text, want string }{
		{"utf-8-sig", "é", "\xef\xbb\xbfé"},
		{"utf-8-sig", "", "\xef\xbb\xbf"},
		{"utf-16", "", "\xff\xfe"},
		{"utf-16", "\U0001f600", "\xff\xfe\x3d\xd8\x00\xde"},
		{"utf-16-le", "a", "a\x00"},
		{"utf-16-be", "a", "\x00a"},
		{"latin-1", "é", "\xe9"},
	} {
		var e Encoding
		if err := e.Charset.Decode(c.charset); err != nil {
			t.Fatal(err)
		}
		if got, err := e.ToBytes(c.text); got != c.want || err != nil {
			t.Errorf("%q in %s gave %q and the error %v", c.text, c.charset, got, err)
		}
	}
}
