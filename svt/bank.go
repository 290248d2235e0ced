package svt

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/svt/roads"
)

// A Bank has the roads and linear constants of one detector. It comes from [Train] or [LoadBank],
// never changes, and may serve many reconstructors at once.
type Bank roads.Bank

// LoadBank reads a file that [Bank.Save] wrote, in this release or an earlier one.
func LoadBank(path string) (_ *Bank, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("svt: %w", err)
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	b, err := roads.Read(bufio.NewReader(f))
	if err != nil {
		return nil, fmt.Errorf("svt: %s: %w", path, err)
	}
	return (*Bank)(b), nil
}

// Save writes the bank to a file, which appears whole or not at all.
func (b *Bank) Save(path string) error {
	return prefixed(atomicfile.Write(path, func(w *bufio.Writer) error { return (*roads.Bank)(b).Write(w) }))
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("svt: %w", err)
}
