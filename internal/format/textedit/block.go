package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
)

// Block sets the text between two marker lines.
type Block struct {
	MarkerStart       string        `arg:"marker_start"`                // Text on the line that opens the block.
	MarkerEnd         string        `arg:"marker_end"`                  // Text on the line that closes the block.
	Content           string        `arg:"content"`                     // What goes between the markers.
	AppendIfNotFound  bool          `arg:"append_if_not_found"`         // Add a missing block at the end.
	PrependIfNotFound bool          `arg:"prepend_if_not_found"`        // Add a missing block at the start.
	InsertBeforeMatch string        `arg:"insert_before_match,keyword"` // Add a missing block before the first line that matches this.
	InsertAfterMatch  string        `arg:"insert_after_match,keyword"`  // Add a missing block after the first line that matches this.
	AppendNewline     arg.Opt[bool] `arg:"append_newline,keyword"`      // Put a newline after the content; unless given, only if it lacks one.
}

// NewBlock returns a block with Salt's default markers.
func NewBlock() Block {
	return Block{MarkerStart: "#-- start managed zone --", MarkerEnd: "#-- end managed zone --"}
}

// Check refuses arguments that fit no text.
func (b Block) Check() error {
	places := 0
	for _, set := range []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""} {
		if set {
			places++
		}
	}
	if places > 1 {
		return errors.New("only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match may be set")
	}
	for _, marker := range []string{b.MarkerStart, b.MarkerEnd} {
		switch bare := strings.TrimRight(marker, "\r\n"); {
		case bare == "" || strings.Contains(bare, "\n"):
			return fmt.Errorf("the marker %q is not the text of one line, so the block could not be found again", marker)
		case strings.Contains(b.Content+"\n", marker):
			return fmt.Errorf("the content holds the marker %q, so the block would grow on every run", marker)
		}
	}
	return nil
}

// Apply returns the edited text.
func (b Block) Apply(text string) (string, error) {
	if err := b.Check(); err != nil {
		return "", err
	}
	newline := newlineOf(text)
	body := strings.NewReplacer("\r\n", newline, "\n", newline).Replace(b.Content)
	if b.AppendNewline.Or(!strings.HasSuffix(body, "\n")) {
		body += newline
	}

	var out strings.Builder
	out.Grow(roomFor(text) + len(body))
	inside, found := false, false
	for line := range strings.Lines(text) {
		if opens := strings.Contains(line, b.MarkerStart); opens || !inside {
			inside = inside || opens
			out.WriteString(line)
		} else if at := strings.Index(line, b.MarkerEnd); at >= 0 {
			inside, found = false, true
			out.WriteString(body + strings.TrimRight(line[at:], "\r\n") + newline)
		}
	}
	switch {
	case inside:
		return "", fmt.Errorf("the block that opens with %q is never closed by %q", b.MarkerStart, b.MarkerEnd)
	case found:
		return out.String(), nil
	}
	return b.add(text, strings.TrimRight(b.MarkerStart, "\r\n")+newline+body+strings.TrimRight(b.MarkerEnd, "\r\n")+newline, newline)
}

func (b Block) add(text, block, newline string) (string, error) {
	at := -1
	switch pattern := cmp.Or(b.InsertBeforeMatch, b.InsertAfterMatch); {
	case b.PrependIfNotFound:
		at = 0
	case b.AppendIfNotFound:
		at = len(text)
	case pattern != "":
		offset := 0
		for line := range strings.Lines(text) {
			matches, err := search(pyre.Compile, pattern, 0, line)
			if err != nil {
				return "", err
			}
			if matches {
				if at = offset; b.InsertAfterMatch != "" {
					at += len(line)
				}
				break
			}
			offset += len(line)
		}
	}
	if at < 0 {
		return "", fmt.Errorf("the markers %q and %q were not found", b.MarkerStart, b.MarkerEnd)
	}
	if at > 0 && text[at-1] != '\n' {
		block = newline + block
	}
	return text[:at] + block + text[at:], nil
}
