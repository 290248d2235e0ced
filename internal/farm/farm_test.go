package farm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheScriptKeepsTextAsText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	const odd = "it's \"$HOME\" $(echo x) `echo y` * \\\n#SBATCH --hold\n; %j"
	workDir := filepath.Join(t.TempDir(), odd)
	must(t, os.Mkdir(workDir, 0o777))
	for _, scheduler := range []Scheduler{HTCondor, Slurm} {
		j := Job{
			Scheduler: scheduler, Folder: t.TempDir(), Shards: 3, Cores: 1,
			WorkDir: workDir, Command: []string{"printf", "%s|", odd}, Operands: []string{"", "-" + odd},
		}
		must(t, j.Write(j.Folder))
		out, err := exec.Command("sh", filepath.Join(j.Folder, scriptName), "2").CombinedOutput()
		if want := odd + "|--shard=2/3|--||-" + odd + "|"; err != nil || string(out) != want {
			t.Errorf("%s: %q and %v, want %q", scheduler, out, err, want)
		}
		// Slurm reads directives down to the first command.
		script, err := os.ReadFile(filepath.Join(j.Folder, scriptName))
		must(t, err)
		if head, _, _ := strings.Cut(string(script), "\nset -eu\n"); strings.Contains(head, "--hold") {
			t.Errorf("%s: a path became a directive", scheduler)
		}
	}
}

func TestDirectives(t *testing.T) {
	for _, c := range []struct {
		scheduler Scheduler
		directive string
		ok        bool
	}{
		{Slurm, "--time=30", true}, {Slurm, "-p short", true}, {Slurm, "time=30", false}, {Slurm, "--time=30\necho", false},
		{HTCondor, `+JobFlavour = "espresso"`, true}, {HTCondor, "request_gpus=1", true}, {HTCondor, "queue 5", false},
		{HTCondor, "a=1\rqueue", false}, {HTCondor, `a=1 \ `, false}, {HTCondor, "--time=30", false}, {"pbs", "a=1", false},
	} {
		if err := (Job{Scheduler: c.scheduler, Directives: []string{c.directive}}).Validate(); (err == nil) != c.ok {
			t.Errorf("%s %q: %v", c.scheduler, c.directive, err)
		}
	}
}

func TestAllocation(t *testing.T) {
	ad := filepath.Join(t.TempDir(), "ad")
	must(t, os.WriteFile(ad, []byte("TotalCpus = 64.0\nCpusUsage = 1\nCpus = 3\n"), 0o666))
	for _, c := range []struct {
		perTask, onNode, ad string
		want                int
	}{
		{"", "", "", 8}, {"4", "6", "", 4}, {"", "6", "", 6}, {"", "", ad, 3}, {"4", "", ad, 3}, {"2", "", ad, 2},
		{"99", "", "", 8}, {"0", "", "", 8}, {"many", "", ad + ".missing", 8},
	} {
		t.Setenv("SLURM_CPUS_PER_TASK", c.perTask)
		t.Setenv("SLURM_CPUS_ON_NODE", c.onNode)
		t.Setenv("_CONDOR_MACHINE_AD", c.ad)
		if got := allocation(8); got != c.want {
			t.Errorf("%+v: %d cores", c, got)
		}
	}
}
