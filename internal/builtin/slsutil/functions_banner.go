package slsutil

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	// The words are Salt's, since they stand in managed files that must not change.
	module.Register("slsutil.banner", module.Pure, bannerArgs{
		Width: 72, Comment: "#", Border: "#", Title: "THIS FILE IS MANAGED BY SALT - DO NOT EDIT",
		Text: "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.",
	}, banner)
}

// bannerArgs are the arguments of slsutil.banner.
type bannerArgs struct {
	Width   int             `arg:"width"`       // The width of the box.
	Comment string          `arg:"commentchar"` // What starts and ends each line.
	Border  string          `arg:"borderchar"`  // The character of the top and bottom lines.
	Before  arg.Opt[string] `arg:"blockstart"`  // A line before the box, such as /*.
	After   arg.Opt[string] `arg:"blockend"`    // A line after the box.
	Title   string          `arg:"title"`       // The centred heading.
	Text    string          `arg:"text"`        // The paragraph under it.
	Newline bool            `arg:"newline"`     // End with a newline.
}

const widestBanner = 1000

// banner returns a boxed comment that says that a file is managed.
func banner(_ context.Context, _ *module.Env, a bannerArgs) (string, error) {
	size := utf8.RuneCountInString
	fill := func(text string, count int) string { return strings.Repeat(text, max(0, count)) }
	left, right := strings.TrimRight(a.Comment, " \t\n"), strings.TrimSpace(a.Comment)
	room := a.Width - size(left) - size(right) - 2
	if room < 1 || a.Width > widestBanner {
		return "", fmt.Errorf("the width must be from %d to %d", a.Width-room+1, widestBanner)
	}
	_, first := utf8.DecodeRuneInString(a.Border)
	border := a.Comment + fill(a.Border[:first], room+2) + right
	spacer := a.Comment + fill(" ", a.Width-2*size(a.Comment)) + a.Comment
	var lines []string
	paragraph := func(text string, centred bool) {
		lines = append(lines, spacer)
		text = strings.NewReplacer("\n", " ", "\r", " ").Replace(jinja.ExpandTabs(text, 8))
		for _, line := range (jinja.Wrapper{Width: room, BreakWords: true, BreakHyphens: true}).Wrap(text) {
			spare, indent := room-size(line), 0
			if centred {
				indent = spare/2 + spare&room&1
			}
			lines = append(lines, left+fill(" ", 1+indent)+line+fill(" ", 1+spare-indent)+right)
		}
	}
	if a.Before.Set {
		lines = append(lines, a.Before.Value)
	}
	lines = append(lines, border)
	paragraph(a.Title, true)
	paragraph(a.Text, false)
	if lines = append(lines, border); a.After.Set {
		lines = append(lines, a.After.Value)
	}
	if a.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}
