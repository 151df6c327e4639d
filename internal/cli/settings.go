package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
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

// jobID returns what --jid says, or a new id.
func (s settings) jobID() (string, error) {
	if s.JobID == "" {
		return controller.NewJobID(), nil
	}
	if err := controller.CheckJobID(s.JobID); err != nil {
		return "", fmt.Errorf("--jid: %w", err)
	}
	return s.JobID, nil
}

func (s settings) outputOptions(stdout io.Writer) output.Options {
	options := output.Options{
		Format: s.Format, Static: s.Static, StateOutput: s.StateOutput, Terse: s.Terse, Exclude: s.Exclude,
		HideUnchanged: !s.StateVerbose.Or(true) || s.OnlyDiffs, HideTimes: !s.StateTimes.Or(true),
		CompressIDs: s.CompressIDs, Percentages: s.Percentages, Tabular: s.Tabular == true,
		Color: s.ForceColor || s.OutputFile == "" && wantsColor(s, stdout),
	}
	options.TerseFormat, _ = s.Tabular.(string)
	if s.Indent.Set {
		options.Indent = &s.Indent.Value
	}
	return options
}

func wantsColor(s settings, w io.Writer) bool {
	return isTerminal(w) && s.Color.Or(true) && !s.NoColor && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
