package progress

import (
	"fmt"
	"slices"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/format/printable"
)

// stage is a step of an orchestration that is under way. A meter with stages counts those, and not hosts.
type stage struct {
	name  string
	hosts []string
}

// Expect adds stages to the total.
func (m *Meter) Expect(stages int) {
	m.update(func() { m.total, m.staged = m.total+stages, true })
}

// Begin records that a stage is under way, and on which hosts.
func (m *Meter) Begin(name string, hosts []string) {
	m.update(func() {
		m.dropStage(name)
		m.stages = append(m.stages, stage{name, hosts})
	})
}

// Leave records that a host has finished its part of a stage.
func (m *Meter) Leave(host string) { m.update(func() { delete(m.running, host) }) }

// End records that a stage has finished.
func (m *Meter) End(name string, failed bool) {
	m.update(func() {
		m.dropStage(name)
		if m.done++; failed {
			m.failed++
		}
	})
}

func (m *Meter) update(change func()) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Meter) dropStage(name string) {
	m.stages = slices.DeleteFunc(m.stages, func(s stage) bool { return s.name == name })
}

// stageLines names the latest stages that are under way, and their hosts.
func (m *Meter) stageLines(most int) (lines []string) {
	const mostHosts = 8
	for _, s := range m.stages[max(0, len(m.stages)-most):] {
		line := "step " + s.name
		if s.hosts != nil {
			line += " on " + output.FirstFew(output.Names(s.hosts), mostHosts)
		}
		lines = append(lines, printable.Line(line))
	}
	return lines
}

// counted says how far the run has come.
func (m *Meter) counted() string {
	if m.staged {
		return fmt.Sprintf("%d/%d steps done", m.done, m.total)
	}
	return fmt.Sprintf("%d/%d done", m.done, m.total)
}
