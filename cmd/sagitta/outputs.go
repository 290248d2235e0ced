package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/batch"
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

// checkResultsPath refuses the flags that do not go with the kind of output.
func checkResultsPath(cmd *cobra.Command, files *batch.Files) error {
	files.Claim = claimOf(cmd, "output")
	switch format := batch.FileFormat(files.Output); {
	case format == "":
		if strings.EqualFold(filepath.Ext(files.Output), ".gz") {
			return usagef("--output is a folder, or a file that ends in .csv, .root or .parquet; results are not gzipped")
		}
	case files.Format != "" && files.Format != format:
		return usagef("--format is %s, and %s names a %s file", files.Format, files.Output, format)
	case files.Resume:
		return usagef("--resume needs a folder as --output: a file for all events is written whole, or not at all")
	}
	return nil
}

// addFolderFlag adds -o, whose folder is claimed while the command runs. Without it, out is nil.
func addFolderFlag(cmd *cobra.Command, out **output.Run, help string) {
	dir := cmd.Flags().StringP("output", "o", "", help)
	during(cmd, func() (_ func() error, err error) {
		if *dir != "" {
			*out, err = claimOf(cmd, "output").Folder(cmd.Context(), *dir)
		}
		return func() error { (*out).Close(); return nil }, err
	})
}

// addFileFlag is [addFolderFlag] for a file, which must have one of the endings, if any are given.
func addFileFlag(cmd *cobra.Command, out **output.Run, name, help string, endings ...string) {
	path := cmd.Flags().StringP(name, map[string]string{"output": "o"}[name], "", help)
	during(cmd, func() (_ func() error, err error) {
		if *path != "" {
			*out, err = claimFile(cmd, name, *path, endings)
		}
		return func() error { (*out).Close(); return nil }, err
	})
}

var pictureEndings = []string{".svg", ".png", ".pdf"}

func claimFile(cmd *cobra.Command, flag, path string, endings []string) (*output.Run, error) {
	if endings != nil && !slices.Contains(endings, strings.ToLower(filepath.Ext(path))) {
		return nil, usagef("--%s is %q, and must end in %s", flag, path, strings.Replace(strings.Join(endings, ", "), ", .pdf", " or .pdf", 1))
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

// printRun prints a run's summary, in JSON as its file has it.
func printRun(cmd *cobra.Command, summary *batch.Summary, text func(io.Writer, *batch.Summary)) error {
	if !wantsJSON(cmd) {
		return printText(cmd, func(w io.Writer) { text(w, summary) })
	}
	w := bufio.NewWriter(cmd.OutOrStdout())
	return cmp.Or(summary.Encode(w), w.Flush())
}

// filling adapts what writes a file's contents to [output.Run.Write].
func filling(fill func(*bufio.Writer) error) func(path string) error {
	return func(path string) error { return atomicfile.Write(path, fill) }
}
