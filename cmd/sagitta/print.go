package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
)

// printText writes a command's result to standard output.
func printText(cmd *cobra.Command, text func(io.Writer)) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	text(w)
	return w.Flush()
}

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// printResult is [printText], or with --json writes the value.
func printResult(cmd *cobra.Command, value any, text func(io.Writer)) error {
	if !wantsJSON(cmd) {
		return printText(cmd, text)
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func warnf(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "sagitta: warning:", fmt.Sprintf(format, args...))
}

// printWarnings writes those about one thing to standard error.
func printWarnings(cmd *cobra.Command, about string, warnings []string) {
	for _, warning := range warnings {
		warnf(cmd, "%s: %s", about, warning)
	}
}

// printTable aligns the tab-separated cells that rows writes.
func printTable(w io.Writer, header string, rows func(io.Writer)) {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, header)
	rows(table)
	_ = table.Flush() // printResult's buffer keeps the error
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// backendName is the value of --backend that picks the device.
func backendName(info backends.Info) string {
	if info.Backend == "cpu" {
		return info.Backend
	}
	return fmt.Sprintf("%s:%d", info.Backend, info.Index)
}

func describeDevice(info backends.Info) string {
	if info.Backend == "cpu" {
		return info.Level + ", " + plural(info.Threads, "thread")
	}
	return info.Platform + ", " + plural(info.Threads, "compute unit")
}

// printWrapped folds lines of a label and its text to a narrow terminal, under the text.
func printWrapped(w io.Writer, text string) {
	const labelWidth, width = 12, 80
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > width {
			cut := strings.LastIndexByte(line[:width], ' ')
			if cut <= labelWidth {
				break
			}
			fmt.Fprintln(w, line[:cut])
			line = strings.Repeat(" ", labelWidth) + line[cut+1:]
		}
		fmt.Fprintln(w, line)
	}
}
