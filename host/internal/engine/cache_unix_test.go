//go:build unix

package engine

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func setModes(t *testing.T, dir string, mode fs.FileMode) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) })
	if err != nil {
		t.Fatal(err)
	}
}

// makeReadOnly holds for the rest of the test. Root ignores file modes, so it
// stops being root for that long.
func makeReadOnly(t *testing.T, dir string) {
	t.Helper()
	setModes(t, filepath.Dir(dir), 0o555)
	t.Cleanup(func() { setModes(t, filepath.Dir(dir), 0o700) })
	if os.Geteuid() == 0 {
		const nobody = 65534
		if err := syscall.Seteuid(nobody); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Seteuid(0) })
	}
	if os.Mkdir(filepath.Join(dir, "probe"), 0o700) == nil {
		t.Fatal("the directory can still be written")
	}
}

func TestAReadOnlyCacheDoesNoHarm(t *testing.T) {
	for name, spoil := range map[string]func(entry string) error{
		"sound":   func(string) error { return nil },
		"empty":   os.Remove,
		"damaged": func(entry string) error { return os.Truncate(entry, 20) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			entry := startCached(t, dir)
			if err := spoil(entry); err != nil {
				t.Fatal(err)
			}
			before, _ := os.ReadFile(entry)
			makeReadOnly(t, dir)
			wantCount(t, startStub(t, dir), 1)
			if after, _ := os.ReadFile(entry); !bytes.Equal(before, after) {
				t.Error("the entry changed")
			}
		})
	}
}
