// Package farm writes and submits the jobs of HTCondor and Slurm, and keeps a job to its cores.
//
// Paths and arguments appear only in the shell script, quoted. The schedulers, which each expand
// text in their own way, are run in the job's folder and see only fixed names.
package farm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// A Scheduler is a batch system.
type Scheduler string

// The schedulers.
const (
	HTCondor Scheduler = "htcondor"
	Slurm    Scheduler = "slurm"
)

const scriptName, descriptionName = "job.sh", "job.sub"

// Command is what submits the job, from its folder. It is nil for an unknown scheduler.
func (s Scheduler) Command() []string {
	return map[Scheduler][]string{
		HTCondor: {"condor_submit", "-terse", descriptionName},
		Slurm:    {"sbatch", "--parsable", scriptName},
	}[s]
}

// Installed lists the schedulers that can be submitted to.
func Installed() (found []Scheduler) {
	for _, s := range []Scheduler{HTCondor, Slurm} {
		if _, err := exec.LookPath(s.Command()[0]); err == nil {
			found = append(found, s)
		}
	}
	return found
}

// A Job runs one command for each shard, on machines that share the submitter's files.
type Job struct {
	Scheduler Scheduler
	// Folder takes the job's files and logs.
	Folder string
	// Shards is their number, and Cores is for each.
	Shards, Cores int
	// Directives are lines in the scheduler's own language, which come after the defaults.
	Directives []string
	// Command is run in WorkDir, followed by --shard=I/N and then the Operands.
	WorkDir           string
	Command, Operands []string
}

var (
	slurmOption        = regexp.MustCompile(`^--?[A-Za-z]`)
	htcondorAssignment = regexp.MustCompile(`^\+?[A-Za-z_][\w.]* *=.*[^\\ ] *$`)
)

// Validate refuses a directive that would be more, or less, than one setting, and a folder whose
// name the scheduler would expand, after which it could not open the logs.
func (j Job) Validate() error {
	if j.Scheduler.Command() == nil {
		return fmt.Errorf("the scheduler %q is neither htcondor nor slurm", j.Scheduler)
	}
	folder := j.Folder
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(j.WorkDir, folder)
	}
	for _, special := range map[Scheduler][]string{Slurm: {"%", `\`}, HTCondor: {"$$("}}[j.Scheduler] {
		if strings.Contains(folder, special) {
			return fmt.Errorf("%s would expand the %s in %s, so choose another folder", j.Scheduler, special, folder)
		}
	}
	for _, d := range j.Directives {
		switch {
		case strings.ContainsFunc(d, unicode.IsControl):
			return fmt.Errorf("the directive %q is not one line of text", d)
		case j.Scheduler == Slurm && !slurmOption.MatchString(d):
			return fmt.Errorf("the directive %q is no option of sbatch, such as --time=30", d)
		case j.Scheduler == HTCondor && !htcondorAssignment.MatchString(d):
			return fmt.Errorf("the directive %q is no HTCondor assignment, such as request_memory=4GB", d)
		}
	}
	return nil
}

// Write writes the files of a valid job to a folder, from which they must come into the job's.
func (j Job) Write(dir string) error {
	if err := atomicfile.Write(filepath.Join(dir, scriptName), j.script); err != nil || j.Scheduler != HTCondor {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, descriptionName), j.description)
}

func (j Job) script(w *bufio.Writer) error {
	fmt.Fprintln(w, "#!/bin/sh")
	index := `${1:?give the number of a shard}`
	if j.Scheduler == Slurm {
		index = `${1:-$SLURM_ARRAY_TASK_ID}`
		for _, option := range append([]string{
			"--job-name=sagitta", fmt.Sprintf("--array=0-%d", j.Shards-1), "--ntasks=1", fmt.Sprintf("--cpus-per-task=%d", j.Cores),
			"--output=shard-%a.log", "--open-mode=append",
		}, j.Directives...) {
			fmt.Fprintln(w, "#SBATCH", option)
		}
	}
	fmt.Fprintf(w, "set -eu\ncd %s\nexec %s \\\n\t--shard=\"%s/%d\" -- %s\n",
		Quote(j.WorkDir), Quote(j.Command...), index, j.Shards, Quote(j.Operands...))
	return nil
}

func (j Job) description(w *bufio.Writer) error {
	fmt.Fprintf(w, `batch_name = sagitta
executable = /bin/sh
arguments = %s $(Process)
transfer_executable = false
should_transfer_files = NO
request_cpus = %d
request_memory = %dGB
output = shard-$(Process).log
error = shard-$(Process).log
log = htcondor.log
`, scriptName, j.Cores, j.Cores)
	for _, d := range j.Directives {
		fmt.Fprintln(w, d)
	}
	fmt.Fprintln(w, "queue", j.Shards)
	return nil
}

// Quote returns the words as a shell must be given them.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// jobID matches Slurm's "12" and "12;cluster", and HTCondor's "12.0 - 12.2".
var jobID = regexp.MustCompile(`(?m)^(\d+)(;\S+|\.\d+ - [\d.]+)?$`)

// Submit hands the written job to its scheduler, whose own messages go to messages.
func (j Job) Submit(ctx context.Context, messages io.Writer) (id string, err error) {
	words := j.Scheduler.Command()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = j.Folder, messages
	out, err := cmd.Output()
	if match := jobID.FindSubmatch(out); err == nil && match != nil {
		return string(match[1]), nil
	}
	fmt.Fprintf(messages, "%s", out)
	if err == nil {
		err = errors.New("it named no job, so look at the queue before you submit again")
	}
	return "", fmt.Errorf("%s failed on the job in %s: %w", words[0], j.Folder, err)
}
