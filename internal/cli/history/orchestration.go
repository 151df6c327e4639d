package history

import (
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/runner/wire"
)

// BeginOrchestration starts the entry of an orchestration in the background. The jobs that begin later are its steps.
// It returns what completes the entry with the report and the function's value, both with secrets hidden.
func (w *Writer) BeginOrchestration(job controller.Job, origin func() wire.Origin) (end func(*report.Run, data.Value)) {
	w.parent = job.ID
	begun := sync.OnceValue(func() *entry { return w.begin(job, origin(), nil, nil) })
	go begun()
	return func(run *report.Run, value data.Value) {
		e := begun()
		if e.results != nil && !run.Test {
			e.append(data.NewMap("report", run.Document(), "value", value))
			for id, host := range run.Hosts {
				if host.Status != controller.NotTargeted {
					e.note(id, host.Status, host.Return)
				}
			}
			document, _ := value.(*data.Map)
			for _, returns := range document.Map("data").All() {
				e.noteSLS(returns)
			}
		}
		e.End(run.Test)
	}
}
