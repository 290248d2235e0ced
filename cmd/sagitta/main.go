// Sagitta simulates particle detectors' events, reconstructs their tracks and validates the result.
//
// Run "sagitta help" for the commands. The exit status is 0 when done, 1 on a failure and 2 on
// wrong usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/internal/farm"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
)

func main() {
	farm.FollowAllocation()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. A second ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if len(args) == 0 {
		root.InitDefaultHelpCmd()
		fmt.Fprint(stderr, root.UsageString())
		return exitUsage
	}
	// Cobra checks arguments and flags before it runs a command, and any fault there is in the usage.
	started := false
	for pending := slices.Clone(root.Commands()); len(pending) > 0; pending = pending[1:] {
		cmd := pending[0]
		pending = append(pending, cmd.Commands()...)
		cmd.Flags().SortFlags = false
		action := cmd.RunE
		if action == nil {
			continue
		}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return action(cmd, args)
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	printError(stderr, err)
	if _, usage := errors.AsType[usageError](err); usage || !started || errors.Is(err, sagitta.ErrConfig) {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:               "sagitta",
		Short:             "Find and fit the tracks of charged particles",
		Version:           sagitta.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: refuseIdleFlags,
	}
	root.AddCommand(newDemo(), newDevices(), newSimulate(), newSeed(), newReconstruct(), newValidate(), newDetector(), newSVT(), newFit(), newMuon(), newCalo(), newTrees(), newPET(), newServe(), newSubmit(), newBench())
	return root
}

// A usageError is a fault in the command line that only the command itself could find.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func printError(w io.Writer, err error) {
	const prefix = "sagitta: "
	fmt.Fprintln(w, prefix+strings.TrimSpace(strings.TrimPrefix(err.Error(), prefix)))
}
