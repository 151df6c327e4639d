package cron

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const (
	banner       = "# Lines below here are managed by Salt, do not edit"
	idMark       = "SALT_CRON_IDENTIFIER"
	disabledMark = "#DISABLED#"
)

// Tab is a crontab: the user's own lines, and below a banner the managed ones.
type Tab struct {
	own       []string
	variables []variable
	jobs      []Job
	strays    []string // lines below the banner that are neither
}

type variable struct{ name, value string }

// Job is a scheduled command.
type Job struct {
	When     []string // five fields, or one such as @reboot
	Command  string
	ID       string
	Comment  []string // its lines; nil if there is no comment at all
	Disabled bool
}

func (j Job) special() bool { return len(j.When) == 1 }

// parse reads a crontab.
func parse(text string) *Tab {
	t := new(Tab)
	var job Job
	var heading []string
	managed := false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		entry, disabled := strings.CutPrefix(line, disabledMark)
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case line == banner:
			managed = true
		case !managed:
			t.own = append(t.own, line)
		case strings.TrimSpace(line) == "":
		case job.parse(entry):
			job.Disabled = disabled
			t.jobs, job, heading = append(t.jobs, job), Job{}, nil
		case line[0] == '#':
			comment, id, found := strings.Cut(strings.TrimLeft(line, "# "), idMark+":")
			if found {
				comment, job.ID = strings.TrimRight(comment, " "), id
			}
			job.Comment, heading = append(job.Comment, comment), append(heading, line)
		case assigns && name != "" && !strings.ContainsAny(name, " \t"):
			t.variables = append(t.variables, variable{name, value})
		default:
			t.strays = append(t.strays, line)
		}
	}
	t.strays = append(t.strays, heading...)
	return t
}

// parse reads the line that schedules a job, and reports whether it is one.
func (j *Job) parse(line string) bool {
	fields := 5
	switch {
	case strings.HasPrefix(line, "@"):
		fields = 1
	case line == "" || !strings.Contains("*~0123456789", line[:1]):
		return false
	}
	words := strings.SplitN(line, " ", fields+1)
	if len(words) <= fields || slices.ContainsFunc(words[:fields], func(word string) bool { return word == "" || strings.Contains(word, "\t") }) {
		return false
	}
	j.When, j.Command = words[:fields], words[fields]
	return true
}

func (j Job) String() string {
	var text strings.Builder
	if j.Comment != nil || j.ID != "" {
		text.WriteString("#")
		if comment := strings.Join(j.Comment, "\n# "); comment != "" {
			text.WriteString(" " + comment)
		}
		if j.ID != "" {
			text.WriteString(" " + idMark + ":" + j.ID)
		}
		text.WriteString("\n")
	}
	if j.Disabled {
		text.WriteString(disabledMark)
	}
	return text.String() + strings.Join(j.When, " ") + " " + j.Command + "\n"
}

func (t *Tab) String() string {
	var text strings.Builder
	for _, line := range append(slices.Clone(t.own), banner) {
		text.WriteString(line + "\n")
	}
	for _, v := range t.variables {
		text.WriteString(v.name + "=" + v.value + "\n")
	}
	for _, special := range []bool{false, true} {
		for _, job := range t.jobs {
			if job.special() == special {
				text.WriteString(job.String())
			}
		}
	}
	for _, line := range t.strays {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// is reports whether a job has the identifier or, if it has none, the command.
func (j Job) is(id, command string) bool {
	if j.ID == "" || j.ID == "NO ID SET" {
		return j.Command == command
	}
	return j.ID == id
}

// Check refuses a job that would not read back as itself.
func (j Job) Check() error {
	for _, field := range j.When {
		if field == "" || strings.ContainsAny(field, " \t\r\n") {
			return fmt.Errorf("%q cannot be a field of a schedule", field)
		}
	}
	if j.special() && j.When[0][0] != '@' {
		return fmt.Errorf("special must be a word such as @reboot, not %q", j.When[0])
	}
	if j.Command == "" || strings.ContainsAny(j.Command+j.ID, "\r\n") {
		return fmt.Errorf("the command %q and its identifier must be one line each", j.Command)
	}
	if !j.special() {
		j.When = settle(j.When, nil)
	}
	if back := j.readBack(); back.ID != j.ID || back.Command != j.Command {
		return fmt.Errorf("the schedule %q or the comment of %q cannot stand in a crontab", strings.Join(j.When, " "), j.Command)
	}
	return nil
}

// readBack returns the job as it would be read from a crontab, or the zero Job.
func (j Job) readBack() Job {
	if jobs := parse(banner + "\n" + j.String()).jobs; len(jobs) == 1 {
		return jobs[0]
	}
	return Job{}
}

// Outcome is what an edit did, in the words of Salt's functions.
type Outcome string

// The outcomes.
const (
	alreadyPresent Outcome = "present"
	alreadyAbsent  Outcome = "absent"
	added          Outcome = "new"
	updated        Outcome = "updated"
	removed        Outcome = "removed"
)

// Changed reports whether the crontab has to be written.
func (o Outcome) Changed() bool { return o != alreadyPresent && o != alreadyAbsent }

// Set adds or updates a job. Without a comment it keeps the old one, and a field that is
// "random" or "LOW:HIGH" keeps a value that fits. As in Salt, an updated job moves to the end.
func (t *Tab) Set(job Job) Outcome {
	identified := func(j Job) bool { return job.ID != "" && j.ID == job.ID }
	// One command may be there on several schedules without an identifier. Those are different jobs, and the others stay.
	at := slices.IndexFunc(t.jobs, identified)
	if at < 0 {
		at = slices.IndexFunc(t.jobs, func(j Job) bool { return j.is(job.ID, job.Command) && job.isSameAs(j) })
	}
	if at < 0 {
		at = slices.IndexFunc(t.jobs, func(j Job) bool { return j.is(job.ID, job.Command) })
	}
	if at < 0 {
		t.jobs = append(t.jobs, job.over(Job{}))
		return added
	}
	old := t.jobs[at]
	if job.isSameAs(old) && !slices.ContainsFunc(t.jobs[at+1:], identified) {
		return alreadyPresent
	}
	t.jobs = append(slices.DeleteFunc(slices.Delete(t.jobs, at, at+1), identified), job.over(old))
	return updated
}

// over returns the job as it would replace an old one.
func (j Job) over(old Job) Job {
	if j.Comment == nil {
		j.Comment = old.Comment
	}
	if !j.special() {
		j.When = settle(j.When, old.When)
	}
	return j
}

func (j Job) isSameAs(old Job) bool { return j.over(old).readBack().String() == old.String() }

// settle replaces the fields that ask for a random value.
func settle(when, old []string) []string {
	settled := make([]string, len(when))
	for i, limits := range [][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}} {
		field, previous := strings.ToLower(when[i]), "*"
		if len(old) == len(when) {
			previous = old[i]
		}
		_, err := fmt.Sscanf(field, "%d:%d", &limits[0], &limits[1])
		low, high := min(limits[0], limits[1]), max(limits[0], limits[1])
		switch n, notNumber := strconv.Atoi(previous); {
		case field != "random" && err != nil:
			settled[i] = field
		case field == "random" && previous != "*", notNumber == nil && low <= n && n <= high:
			settled[i] = previous
		default:
			settled[i] = strconv.Itoa(low + rand.IntN(high-low+1))
		}
	}
	return settled
}

// Remove takes out the jobs with that identity whose schedule passes a test.
func (t *Tab) Remove(id, command string, fits func(when []string) bool) Outcome {
	count := len(t.jobs)
	if t.jobs = slices.DeleteFunc(t.jobs, func(j Job) bool { return j.is(id, command) && fits(j.When) }); len(t.jobs) < count {
		return removed
	}
	return alreadyAbsent
}

// checkVariable refuses a variable that would not read back as itself.
func checkVariable(name, value string) error {
	if name == "" || strings.ContainsAny(name, "=# \t\r\n") || strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("the variable %q must be one word, and its value one line", name)
	}
	return nil
}

// SetVariable sets an environment variable for the managed jobs.
func (t *Tab) SetVariable(name, value string) Outcome {
	if value == "" {
		value = `""`
	}
	rival := func(v variable) bool { return v.name == name && v.value != value }
	if slices.Contains(t.variables, variable{name, value}) && !slices.ContainsFunc(t.variables, rival) {
		return alreadyPresent
	}
	outcome := added
	if t.RemoveVariable(name) == removed {
		outcome = updated
	}
	t.variables = append(t.variables, variable{name, value})
	return outcome
}

// RemoveVariable takes out an environment variable.
func (t *Tab) RemoveVariable(name string) Outcome {
	count := len(t.variables)
	if t.variables = slices.DeleteFunc(t.variables, func(v variable) bool { return v.name == name }); len(t.variables) < count {
		return removed
	}
	return alreadyAbsent
}
