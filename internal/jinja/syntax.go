package jinja

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

// Syntax says how templates are read. Empty delimiters are Jinja's usual ones.
type Syntax struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string

	TrimBlocks          bool
	LstripBlocks        bool
	KeepTrailingNewline bool
	// DataTags adds Salt's profile, load_* and import_* tags. The last two need
	// the filters load_yaml, load_json and load_text.
	DataTags bool
}

// Set applies one option, named as Jinja's Environment names it, and reports
// whether there is such an option.
func (s *Syntax) Set(option string, value Value) (known bool, err error) {
	var text *string
	switch strings.ToLower(option) {
	case "trim_blocks":
		s.TrimBlocks = data.Truth(value)
	case "lstrip_blocks":
		s.LstripBlocks = data.Truth(value)
	case "keep_trailing_newline":
		s.KeepTrailingNewline = data.Truth(value)
	case "block_start_string":
		text = &s.BlockStart
	case "block_end_string":
		text = &s.BlockEnd
	case "variable_start_string":
		text = &s.VariableStart
	case "variable_end_string":
		text = &s.VariableEnd
	case "comment_start_string":
		text = &s.CommentStart
	case "comment_end_string":
		text = &s.CommentEnd
	case "line_statement_prefix":
		text = &s.LineStatement
	case "line_comment_prefix":
		text = &s.LineComment
	case "newline_sequence":
		if value != "\n" && value != "\r\n" && value != "\r" {
			return true, fmt.Errorf(`%s must be "\n", "\r\n" or "\r", not %s`, option, data.Repr(value))
		}
		text = &s.Newline
	default:
		return false, nil
	}
	if text != nil {
		given, ok := value.(string)
		if !ok && value != nil {
			return true, fmt.Errorf("%s must be text, not %s", option, data.TypeName(value))
		}
		*text = given
	}
	return true, nil
}

func (s Syntax) withDefaults() Syntax {
	s.BlockStart, s.BlockEnd = cmp.Or(s.BlockStart, "{%"), cmp.Or(s.BlockEnd, "%}")
	s.VariableStart, s.VariableEnd = cmp.Or(s.VariableStart, "{{"), cmp.Or(s.VariableEnd, "}}")
	s.CommentStart, s.CommentEnd = cmp.Or(s.CommentStart, "{#"), cmp.Or(s.CommentEnd, "#}")
	s.Newline = cmp.Or(s.Newline, "\n")
	return s
}
