package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
)

const levelQuiet = slog.Level(100)

var logLevels = map[string]slog.Level{
	"all": slog.LevelDebug, "garbage": slog.LevelDebug, "trace": slog.LevelDebug, "debug": slog.LevelDebug, "profile": slog.LevelDebug,
	"info": slog.LevelInfo, "": slog.LevelWarn, "warning": slog.LevelWarn, "warn": slog.LevelWarn,
	"error": slog.LevelError, "critical": slog.LevelError, "quiet": levelQuiet,
}

// logSink is where log lines go: stderr, and perhaps a file.
type logSink struct {
	level, fileLevel slog.Level
	path             string
	recording        bool // the file gets the run's changes, at any level but quiet

	secrets *secret.Set // nil until the run has some
	print   func(line string)

	mu   sync.Mutex
	kept map[string][]string // the warnings by host; nil unless the function reports them
}

func newLogSink(s settings, print func(string)) (*logSink, error) {
	recording := s.LogFile != "" && s.LogFileLevel != "quiet"
	if s.LogFileLevel == "" {
		s.LogFileLevel = s.LogLevel
	}
	for _, name := range []string{s.LogLevel, s.LogFileLevel} {
		if _, ok := logLevels[name]; !ok {
			return nil, fmt.Errorf("there is no log level %q: use quiet, error, warning, info or debug", name)
		}
	}
	sink := &logSink{level: logLevels[s.LogLevel], fileLevel: logLevels[s.LogFileLevel], path: hostfs.Expand(s.LogFile), print: print, recording: recording}
	if s.LogFile == "" {
		sink.fileLevel = levelQuiet
	}
	return sink, nil
}

func (s *logSink) write(level slog.Level, line string) {
	line = printable.Text(s.secrets.Hide(line))
	s.mu.Lock()
	defer s.mu.Unlock()
	if level >= s.level {
		s.print(line)
	}
	if level >= s.fileLevel {
		s.store(line)
	}
}

// recordState puts a state that changed something, would, or failed into the log file.
func (s *logSink) recordState(id string, event outcome.Event) {
	if verdict := outcome.VerdictOf(event.Return); event.Return != nil && verdict != outcome.Clean {
		tag, _ := outcome.ParseTag(event.Tag)
		s.record(id, fmt.Sprintf("%s: %s (%s)%s", verdict, tag.ID, tag.Function, outcome.At(event.Return.Text(outcome.SourceKey))), data.NewMap(
			"name", tag.Name, "comment", event.Return.Get("comment"), "changes", event.Return.Get("changes")))
	}
}

// recordHost puts a host's outcome into the log file.
func (s *logSink) recordHost(function string, result controller.Result) {
	var errs data.Value
	if len(result.Errors) > 0 {
		errs = data.From(result.Errors)
	}
	s.record(result.ID, fmt.Sprintf("%s ended: %s", cmp.Or(function, "the command"), result.Status), errs)
}

// record takes what the controller has already masked, and keeps it to one line.
func (s *logSink) record(id, what string, details data.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.recording {
		return
	}
	if details != nil {
		what += " " + data.Repr(details)
	}
	s.store(printable.Text(strings.ReplaceAll("info: "+id+": "+what, "\n", `\n`)))
}

func (s *logSink) store(line string) {
	if err := appendLine(s.path, time.Now().Format(time.DateTime)+" "+line); err != nil {
		s.fileLevel, s.recording = levelQuiet, false
		s.print("warning: cannot write the log file: " + err.Error())
	}
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// logHandler writes lines such as "warning: web1: message key=value".
type logHandler struct {
	sink   *logSink
	lowest slog.Level
	attrs  []slog.Attr
	group  string
}

func (s *logSink) logger() *slog.Logger {
	lowest := min(s.level, s.fileLevel)
	if s.kept != nil {
		lowest = min(lowest, slog.LevelWarn)
	}
	return slog.New(logHandler{sink: s, lowest: lowest})
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.lowest }

func (h logHandler) WithGroup(name string) slog.Handler {
	h.group = name
	return h
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	host, message := "", record.Message
	add := func(attr slog.Attr) bool {
		if attr.Key != "host" {
			message += " " + attr.String()
		} else if host == "" {
			host = attr.Value.String() + ": "
		}
		return true
	}
	for _, attr := range h.attrs {
		add(attr)
	}
	record.Attrs(add)
	if record.Level == slog.LevelWarn && h.group != controller.RunnerLog {
		h.sink.keep(strings.TrimSuffix(host, ": "), message)
	}
	level := strings.Replace(strings.ToLower(record.Level.String()), "warn", "warning", 1)
	h.sink.write(record.Level, level+": "+host+message)
	return nil
}
