package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/output"
)

// claimOf is for what a flag names. Whatever else the command line names is taken as an input.
func claimOf(cmd *cobra.Command, flag string) output.Claim {
	args := slices.Clone(cmd.Flags().Args())
	for i := range args {
		args[i] = output.Resolve(args[i])
	}
	c := output.Claim{Writer: "--" + flag, Inputs: args, Origin: strings.Join(args, " "), Note: func(text string) {
		fmt.Fprintln(cmd.ErrOrStderr(), "sagitta: note:", text)
	}}
	if flag == "output" {
		c.Writer = cmd.CommandPath()
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Name != flag {
			c.Inputs = append(c.Inputs, f.Value.String())
		}
	})
	return c
}

// claimFolder claims the folder of -o. It returns nil if there is none.
func claimFolder(cmd *cobra.Command) (*output.Run, error) {
	dir := cmd.Flag("output").Value.String()
	if dir == "" {
		return nil, nil
	}
	return claimOf(cmd, "output").Folder(cmd.Context(), dir)
}

// claimFile claims the file that a flag names. It returns nil if there is none.
func claimFile(cmd *cobra.Command, flag string) (*output.Run, error) {
	path := cmd.Flag(flag).Value.String()
	if path == "" {
		return nil, nil
	}
	c := claimOf(cmd, flag)
	if slices.ContainsFunc(c.Inputs, func(other string) bool {
		return filepath.Ext(other) != "" && output.Resolve(other) == output.Resolve(path)
	}) {
		return nil, usagef("--%s would replace the input, or other output, %s", flag, path)
	}
	out, err := c.File(path)
	if errors.Is(err, output.ErrNotPlain) {
		err = usageError{err}
	}
	return out, err
}

// writeTo claims and writes the file that a flag names, if there is one.
func writeTo(cmd *cobra.Command, flag string, fill func(path string) error) error {
	out, err := claimFile(cmd, flag)
	if err != nil {
		return err
	}
	defer out.Close()
	return out.Write(fill)
}

// filling adapts what writes a file's contents to [output.Run.Write].
func filling(fill func(*bufio.Writer) error) func(path string) error {
	return func(path string) error { return atomicfile.Write(path, fill) }
}
