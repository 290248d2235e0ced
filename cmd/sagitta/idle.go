package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const needsKey, inputWord = "needs", "INPUT"

// needs marks flags that cannot act without another, or without [inputWord]. The libraries refuse
// the settings that only they can judge.
func needs(cmd *cobra.Command, other string, names ...string) {
	for _, name := range names {
		cmd.Flag(name).Annotations = map[string][]string{needsKey: {other}}
	}
}

// refuseIdleFlags is run before every command.
func refuseIdleFlags(cmd *cobra.Command, args []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		// An empty value is most often a shell variable that was not set.
		if list, ok := f.Value.(pflag.SliceValue); ok && (len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")) ||
			f.Value.Type() == "string" && f.Value.String() == "" {
			err = usagef("--%s is empty", f.Name)
		}
		for _, other := range f.Annotations[needsKey] {
			if other == inputWord && len(args) == 0 {
				err = usagef("--%s needs %s", f.Name, other)
			} else if other != inputWord && !cmd.Flag(other).Changed {
				err = usagef("--%s needs --%s", f.Name, other)
			}
		}
	})
	return err
}
