package output

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

const (
	hidden     = ".sagitta-"
	lockEnding = ".lock"
	// partPrefix starts the key of a run that has a folder, or a part of one.
	partPrefix = "run"
)

// A Claim says who is about to write.
type Claim struct {
	// Writer names the command or the flag. A file is replaced only by its own writer.
	Writer string
	// Inputs are never replaced or moved.
	Inputs []string
	// Origin names what the files are made from.
	Origin string
	// Note is told what the user should know. It may be nil.
	Note func(string)
}

// Resolve spells alike all paths to one name in one folder.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// A Folder is one in which a run holds a lock and a stage. It keeps no record: the caller lists the
// files of the earlier run, and has the names of its own on disk before it publishes them.
type Folder struct {
	Claim
	Dir string
	// Others are the other parts that are running.
	Others []string

	key        string
	lock, gate *lock
	made       []string // the folders that the claim had to make, innermost first
	asideDir   string
	aside      []File

	flusher flusher
}

// Part claims a folder for one part of a run, or with "" for a whole one. Other parts wait to
// claim theirs until [Folder.Admit].
func (c Claim) Part(ctx context.Context, dir, part string) (*Folder, error) {
	f := &Folder{Claim: c, Dir: dir, key: partPrefix + part}
	err := f.makeDir()
	if err == nil {
		f.gate, err = awaitLock(ctx, filepath.Join(dir, hidden+"gate"+lockEnding))
	}
	if err == nil {
		err = f.findOthers()
	}
	if err == nil && (part == "" && f.Others != nil || slices.Contains(f.Others, "")) {
		err = errHeld
	}
	if err == nil {
		err = f.take()
	}
	if err != nil {
		f.Close()
		return nil, refusal(dir, err)
	}
	return f, nil
}

// Busy is the error for a folder or file to which another run is writing.
func Busy(path string) error {
	return fmt.Errorf("another run is writing to %s; wait for it to end, or write elsewhere", path)
}

func refusal(path string, err error) error {
	if errors.Is(err, errHeld) {
		return Busy(path)
	}
	return atomicfile.Failure(path, err)
}

func (f *Folder) makeDir() error {
	for dir := filepath.Clean(f.Dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		f.made = append(f.made, dir)
	}
	return os.MkdirAll(f.Dir, 0o777)
}

// findOthers also clears away what killed runs have left.
func (f *Folder) findOthers() error {
	entries, err := os.ReadDir(f.Dir)
	for _, e := range entries {
		rest, isRun := strings.CutPrefix(e.Name(), hidden+partPrefix)
		part, isLock := strings.CutSuffix(rest, lockEnding)
		if !isRun || !isLock {
			continue
		}
		l, err := tryLock(f.Path(e.Name()))
		switch {
		case errors.Is(err, errHeld):
			f.Others = append(f.Others, part)
		case err != nil:
			return err
		case !l.void:
			_ = os.RemoveAll(f.stageOf(partPrefix + part)) // it is in nobody's way
		}
		l.release()
	}
	return err
}

func (f *Folder) take() (err error) {
	if f.lock, err = tryLock(f.Path(hidden + f.key + lockEnding)); err != nil {
		return err
	}
	if f.lock.void {
		f.note("the file system of %s has no locks, so a second run into it would go unnoticed", f.Dir)
	}
	if err := os.RemoveAll(f.Stage()); err != nil {
		return err
	}
	return os.Mkdir(f.Stage(), 0o777)
}

func (f *Folder) note(format string, args ...any) {
	if f.Note != nil {
		f.Note(fmt.Sprintf(format, args...))
	}
}

// Admit lets other parts claim the folder.
func (f *Folder) Admit() {
	f.gate.release()
	f.gate = nil
}

// Path is where a file is published.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Stage is the folder in which files are written.
func (f *Folder) Stage() string { return f.stageOf(f.key) }

func (f *Folder) stageOf(key string) string { return f.Path(hidden + key + ".tmp") }

// Unstaged rewords an error that names files in the stage.
func (f *Folder) Unstaged(err error) error {
	if err == nil {
		return nil
	}
	return reworded{err, strings.ReplaceAll(err.Error(), hidden+f.key+".tmp"+string(filepath.Separator), "")}
}

type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }

func (e reworded) Unwrap() error { return e.error }

// Add publishes new files from the stage. It is safe from several goroutines.
func (f *Folder) Add(names ...string) error {
	for _, name := range names {
		if _, err := os.Lstat(f.Path(name)); err == nil {
			return fmt.Errorf("%s has appeared since the run began, so it is not replaced", f.Path(name))
		}
	}
	return f.Replace(names...)
}

// Replace is [Folder.Add] for files that may take the place of the run's own.
func (f *Folder) Replace(names ...string) error {
	for _, name := range names {
		if err := os.Rename(filepath.Join(f.Stage(), name), f.Path(name)); err != nil {
			return atomicfile.Failure(f.Path(name), err)
		}
		f.flusher.add(f.Path(name))
	}
	return nil
}

// Flush waits until the disk has what was published.
func (f *Folder) Flush() error {
	err := f.flusher.wait()
	if dir, err := os.Open(f.Dir); err == nil {
		_, _ = dir.Sync(), dir.Close() // some file systems cannot flush a folder
	}
	return err
}

// Close ends the claim, and drops what was not published.
func (f *Folder) Close() {
	f.flusher.group.Wait()
	if !slices.ContainsFunc(f.aside, func(file File) bool { return !file.Index }) {
		_ = f.Finish()
	}
	if f.asideDir != "" && os.Remove(f.asideDir) != nil {
		f.note("the files of an earlier run, which this one did not make again, are now in %s", f.asideDir)
	}
	if f.lock != nil {
		_ = os.RemoveAll(f.Stage()) // or else the next claim does it
	}
	f.lock.release()
	f.Admit()
	for _, dir := range f.made {
		_ = os.Remove(dir) // only if it is empty
	}
	f.lock, f.made, f.aside, f.asideDir = nil, nil, nil, ""
}
