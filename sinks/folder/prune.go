package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var partFile = regexp.MustCompile(`^\d{5,}-\d{12,}-[0-9a-f]{12}\.(tally|parquet|arrow)$`)

// Prune leaves only the parts that count, so that a reader of toys/ sees each toy once.
// It deletes repeats and abandoned drafts. A file that toymc did not name is moved to stray/.
func (f *Folder) Prune(used []string) error {
	counts := map[string]bool{}
	for _, name := range used {
		// Another process has finished first, and has kept other parts for these toys. They must not go too.
		if !exists(f.tallyPath(name)) || f.Record.Resolved["study.keep"] != "none" && !exists(f.rowsPath(name)) {
			return nil
		}
		counts[f.tallyPath(name)], counts[f.rowsPath(name)] = true, true
	}
	for _, dir := range []string{"parts", "toys"} {
		entries, _ := os.ReadDir(f.Path(dir))
		for _, entry := range entries {
			if path := f.Path(dir, entry.Name()); !counts[path] {
				if err := f.clear(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
	}
	return nil
}

// clear takes a file that does not count out of the readers' way. A young draft may be another process's.
func (f *Folder) clear(path string) error {
	name := filepath.Base(path)
	switch info, err := os.Lstat(path); {
	case err != nil:
		return err
	case partFile.MatchString(name), strings.HasPrefix(name, ".draft-") && time.Since(info.ModTime()) > time.Hour:
		return os.Remove(path)
	case strings.HasPrefix(name, "."):
		return nil
	}
	if err := os.MkdirAll(f.Path("stray"), 0o777); err != nil {
		return err
	}
	return os.Rename(path, f.Path("stray", name))
}
