package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	// A run that ends within barDelay never shows a bar.
	barDelay    = 500 * time.Millisecond
	barInterval = 100 * time.Millisecond
	barCells    = 24
)

// A progressBar counts events on standard error, if that is a terminal. It is drawn between
// events, so it takes no time from one.
type progressBar struct {
	w           io.Writer
	label       string
	done, total int
	width       int // of the terminal, and 0 for anything else
	shown       int // characters on the line
	now         func() time.Time
	start, next time.Time
}

func newProgressBar(w io.Writer, label string, total int) *progressBar {
	start := time.Now()
	return &progressBar{w: w, label: label, total: total, width: terminalWidth(w), now: time.Now, start: start, next: start.Add(barDelay)}
}

func terminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// step counts an event, and prints its error if it failed.
func (b *progressBar) step(failure error) {
	b.done++
	if failure != nil {
		b.clear()
		printError(b.w, failure)
	}
	now := b.now()
	if b.width == 0 || b.done >= b.total || now.Before(b.next) {
		return
	}
	b.next = now.Add(barInterval)
	left := now.Sub(b.start) / time.Duration(b.done) * time.Duration(b.total-b.done)
	b.show(fmt.Sprintf("%s [%-*s] %d/%d events, %v left", b.label, barCells,
		strings.Repeat("=", barCells*b.done/b.total), b.done, b.total, left.Round(time.Second)))
}

// show replaces the line.
func (b *progressBar) show(line string) {
	if b.width == 0 {
		return
	}
	// A line that wrapped could not be overwritten.
	line = line[:min(len(line), b.width-1)]
	b.shown = max(b.shown, len(line))
	fmt.Fprintf(b.w, "\r%-*s", b.shown, line)
}

func (b *progressBar) clear() {
	if b.shown > 0 {
		fmt.Fprintf(b.w, "\r%*s\r", b.shown, "")
		b.shown = 0
	}
}
