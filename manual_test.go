package xssh_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
	namedPage  = regexp.MustCompile(`\bdocs/[\w/-]+\.(?:md|svg)(?:#[\w-]+)?`)
)

// projectTexts returns the project's own files by path, less the data of tests and what builds leave.
func projectTexts(t *testing.T) map[string]string {
	texts := map[string]string{}
	testkit.Check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "cases", "testdata", "bin", "dist"}, entry.Name()):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			content, err := os.ReadFile(path)
			texts[path] = string(content)
			return err
		}
		return nil
	}))
	return texts
}

// anchorsOf gives the headings of a page the names that GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksToTheManualLeadSomewhere(t *testing.T) {
	texts, anchors := projectTexts(t), map[string][]string{}
	follow := func(from, dir, reference string) {
		path, anchor, _ := strings.Cut(reference, "#")
		target := from
		if path != "" {
			target = filepath.Join(dir, path)
		}
		if anchor != "" && anchors[target] == nil {
			anchors[target] = anchorsOf(texts[target])
		}
		if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
			t.Errorf("%s refers to %s, which does not exist", from, reference)
		}
	}
	for path, text := range texts {
		for _, reference := range namedPage.FindAllString(text, -1) {
			follow(path, ".", reference)
		}
		if filepath.Ext(path) != ".md" {
			continue
		}
		prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
		for _, found := range link.FindAllStringSubmatch(prose, -1) {
			if !strings.Contains(found[1], "://") {
				follow(path, filepath.Dir(path), found[1])
			}
		}
	}
}

func TestTheManualsIndexListsEveryPage(t *testing.T) {
	texts := projectTexts(t)
	for path := range texts {
		page, inManual := strings.CutPrefix(path, "docs/")
		if inManual && filepath.Ext(page) == ".md" && page != "README.md" && !strings.Contains(texts["docs/README.md"], "]("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
