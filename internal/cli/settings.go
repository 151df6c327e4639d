package cli

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// settings is what the command itself takes from the flags, the Saltfile and the config.
type settings struct {
	Raw          bool          `arg:"raw_shell"`
	NoParse      arg.Words     `arg:"no_parse"`
	AskPassword  bool          `arg:"ssh_askpass"`
	Format       string        `arg:"output"`
	Static       bool          `arg:"static"`
	StateOutput  string        `arg:"state_output"`
	StateVerbose arg.Opt[bool] `arg:"state_verbose"`
	StateTimes   arg.Opt[bool] `arg:"state_output_profile"`
	OnlyDiffs    bool          `arg:"state_output_diff"`
	CompressIDs  bool          `arg:"state_compress_ids"`
	Percentages  bool          `arg:"state_output_pct"`
	Tabular      data.Value    `arg:"state_tabular"`
	Terse        arg.Words     `arg:"state_output_terse"`
	Exclude      arg.Words     `arg:"state_output_exclude"`
	Indent       arg.Opt[int]  `arg:"output_indent"`
	OutputFile   string        `arg:"output_file"`
	Append       bool          `arg:"output_file_append"`
	Color        arg.Opt[bool] `arg:"color"`
	NoColor      bool          `arg:"no_color"`
	ForceColor   bool          `arg:"force_color"`
	JobID        string        `arg:"jid"`
	LogLevel     string        `arg:"log_level"`
	LogFile      string        `arg:"ssh_log_file"`
	LogFileLevel string        `arg:"log_level_logfile"`
}
