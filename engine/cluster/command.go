package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"toymc/internal/shell"
)

// absentError says that a scheduler's command is not installed.
type absentError struct{ name string }

func (e *absentError) Error() string {
	return e.name + " is not on the PATH; submit from a login node of the cluster, or see the job files with --dry-run"
}

// call runs a scheduler's command in a directory, without a shell, and returns its output.
func call(ctx context.Context, dir string, words ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	// A merge that sends the next round must not hand down its own count of retries.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SLURM_RESTART_COUNT=") })
	switch out, err := cmd.Output(); {
	case errors.Is(err, exec.ErrNotFound):
		return "", &absentError{words[0]}
	case err != nil:
		return "", fmt.Errorf("%s failed (%w): %s", words[0], err, strings.TrimSpace(complaint.String()+string(out)))
	default:
		return string(out), nil
	}
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shell.Quote(word)
	}
	return strings.Join(quoted, " ")
}
