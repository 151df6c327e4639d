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
	name := strings.ToLower(option)
	if flag := map[string]*bool{
		"trim_blocks": &s.TrimBlocks, "lstrip_blocks": &s.LstripBlocks, "keep_trailing_newline": &s.KeepTrailingNewline,
	}[name]; flag != nil {
		*flag = data.Truth(value)
		return true, nil
	}
	text := map[string]*string{
		"block_start_string": &s.BlockStart, "block_end_string": &s.BlockEnd,
		"variable_start_string": &s.VariableStart, "variable_end_string": &s.VariableEnd,
		"comment_start_string": &s.CommentStart, "comment_end_string": &s.CommentEnd,
		"line_statement_prefix": &s.LineStatement, "line_comment_prefix": &s.LineComment,
		"newline_sequence": &s.Newline,
	}[name]
	given, isText := value.(string)
	switch {
	case text == nil:
		return false, nil
	case text == &s.Newline && given != "\n" && given != "\r\n" && given != "\r":
		return true, fmt.Errorf(`%s must be "\n", "\r\n" or "\r", not %s`, option, data.Repr(value))
	case !isText && value != nil:
		return true, fmt.Errorf("%s must be text, not %s", option, data.TypeName(value))
	}
	*text = given
	return true, nil
}

func (s Syntax) withDefaults() Syntax {
	s.BlockStart, s.BlockEnd = cmp.Or(s.BlockStart, "{%"), cmp.Or(s.BlockEnd, "%}")
	s.VariableStart, s.VariableEnd = cmp.Or(s.VariableStart, "{{"), cmp.Or(s.VariableEnd, "}}")
	s.CommentStart, s.CommentEnd = cmp.Or(s.CommentStart, "{#"), cmp.Or(s.CommentEnd, "#}")
	s.Newline = cmp.Or(s.Newline, "\n")
	return s
}
