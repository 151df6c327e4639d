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
		for _, large := range []int{largeText, 0} {
			if diff := cmp.Diff(udiff.Unified("", "", before, after), unified(before, after, large)); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}

func TestManyEditsToALargeTextAreAHunkEach(t *testing.T) {
	var before, after strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&before, "line %d\n", i)
		if fmt.Fprintf(&after, "line %d\n", i); i%200 == 100 {
			after.WriteString("new\n")
		}
	}
	diff := Unified(before.String(), after.String())
	const last = "@@ -199899,6 +200898,7 @@\n line 199898\n line 199899\n line 199900\n+new\n line 199901\n line 199902\n line 199903\n"
	if hunks, lines := strings.Count(diff, "\n@@ -"), strings.Count(diff, "\n"); hunks != 1000 || lines != 2+8*hunks || !strings.HasSuffix(diff, last) {
		t.Errorf("got %d hunks in %d lines, which end in %q", hunks, lines, diff[len(diff)-len(last):])
	}
}
