package textdiff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
)

func TestUnified(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"same\n", "same\n", ""},
		{"v1\n", "v2\n", "--- \n+++ \n@@ -1 +1 @@\n-v1\n+v2\n"},
		{"", "a\nb\n", "--- \n+++ \n@@ -0,0 +1,2 @@\n+a\n+b\n"},
		{"a\n", "", "--- \n+++ \n@@ -1 +0,0 @@\n-a\n"},
		{"a", "a\n", "--- \n+++ \n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"},
		{"caf\xe9 noir\n", "tea\n", "--- \n+++ \n@@ -1 +1 @@\n-café noir\n+tea\n"},
		{
			"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n", "1\nx\n3\ny\n5\n6\n7\n8\n9\n10\n11\n12\nz\n",
			"--- \n+++ \n@@ -1,7 +1,7 @@\n 1\n-2\n+x\n 3\n-4\n+y\n 5\n 6\n 7\n@@ -10,3 +10,4 @@\n 10\n 11\n 12\n+z\n",
		},
		{"\x00a", "\x00b", "Replace binary file"},
		{"text", "\x00", "Replace text file with binary file"},
	} {
		if diff := cmp.Diff(c.want, Unified(c.before, c.after)); diff != "" {
			t.Errorf("%q to %q: %s", c.before, c.after, diff)
		}
	}
}

func TestLongTextsGiveTheDiffOfTheirWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	for i := range 6 * margin {
		fmt.Fprintf(&lines, "@@ -%d +1\n", i)
	}
	for range 500 {
		before := lines.String()[:lines.Len()-random.IntN(2)]
		after := before
		for range 1 + random.IntN(3) {
			at := min(len(after), max(0, random.IntN(len(after)+2000)-1000))
			after = after[:at] + []string{"", "x", "\n", "new\nlines\n"}[random.IntN(4)] + after[min(len(after), at+random.IntN(30)):]
		}
		if diff := cmp.Diff(udiff.Unified("", "", before, after), Unified(before, after)); diff != "" {
			t.Fatal(diff)
		}
	}
}
