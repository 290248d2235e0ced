package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
)

func newDevices() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the processors that can be used, and say why others cannot",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, missing := sagitta.Devices()
			list := deviceList{FormatVersion: 1, Devices: found, Unavailable: []string{}}
			for _, err := range missing {
				list.Unavailable = append(list.Unavailable, err.Error())
			}
			return printResult(cmd, list, list.print)
		},
	}
	addJSONFlag(cmd)
	return cmd
}

// announceDevice tells a user who left the choice of backend to the program that it found no GPU, and
// warns of a device that is not exact.
func announceDevice(cmd *cobra.Command, chosen backends.Info) {
	remote := cmd.Flags().Changed("server")
	if cmd.Flag("backend").Value.String() == "auto" && chosen.Backend == "cpu" && !remote {
		fmt.Fprintln(cmd.ErrOrStderr(), "sagitta: using the CPU, as no GPU can be used; 'sagitta devices' says why")
	}
	if !chosen.Exact {
		warnf(cmd, "%s does not round as the CPU does, so its results may differ", chosen.Name)
	}
}

type deviceList struct {
	FormatVersion int             `json:"format_version"`
	Devices       []backends.Info `json:"devices"`
	Unavailable   []string        `json:"unavailable"`
}

func (l deviceList) print(w io.Writer) {
	printTable(w, "backend\tname\tdetails", func(w io.Writer) {
		for _, d := range l.Devices {
			details := describeDevice(d)
			if d.GPU {
				details = "GPU, " + details
			}
			if d.Memory > 0 {
				details += fmt.Sprintf(", %.1f GiB", float64(d.Memory)/(1<<30))
			}
			if !d.Exact {
				details += "; its last bits may differ from the CPU's"
			}
			fmt.Fprintf(w, "%s\t%s\t%s\n", backendName(d), d.Name, details)
		}
	})
	for _, reason := range l.Unavailable {
		fmt.Fprintln(w, reason)
	}
}
