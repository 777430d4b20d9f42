package portal

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// Imported is what became of one event of an import.
type Imported struct {
	Event *Event
	// Path is the event's file, unless Err says why it has none.
	Path string
	Err  error
}

// ImportOptions say what to import and where to.
type ImportOptions struct {
	Filter
	// Dir is made if need be. Empty means the working directory.
	Dir string
	// Progress, if set, is called after each event, with how many there are in all.
	Progress func(last Imported, total int)
}

// Import writes each event that the filter picks to a file of its own, with its
// enumerations and schema. A file is written whole or not at all, and only ever
// replaces an earlier import of the same version of the same event.
//
// An event that cannot be imported whole does not stop the others. The error is
// nil only if every event was written.
func (c *Client) Import(ctx context.Context, o ImportOptions) ([]Imported, error) {
	defer c.api.client.CloseIdleConnections()
	entries, err := c.find(ctx, o.Filter)
	if err != nil {
		return nil, err
	}
	if err := c.source.complete(ctx, entries); err != nil {
		return nil, err
	}
	dir := filepath.Clean(o.Dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	var results []Imported
	var first error
	failed := 0
	for _, e := range entries {
		if ctx.Err() != nil {
			return results, context.Cause(ctx)
		}
		result := Imported{Event: &e.Event, Err: e.fault}
		if result.Err == nil {
			result.Path, result.Err = save(dir, &e.Event)
		}
		if result.Err != nil {
			if result.Err = fmt.Errorf("%v: %w", &e.Event, result.Err); failed == 0 {
				first = result.Err
			}
			failed++
		}
		if results = append(results, result); o.Progress != nil {
			o.Progress(result, len(entries))
		}
	}
	if failed > 0 {
		return results, fmt.Errorf("%d of %d events were not imported; the first: %w", failed, len(entries), first)
	}
	return results, nil
}

func save(dir string, e *Event) (string, error) {
	data, err := encodeEvent(e)
	if err != nil {
		return "", err
	}
	path, err := choosePath(dir, e)
	if err != nil {
		return "", err
	}
	if err := replaceFile(path, data); err != nil {
		return "", err
	}
	return path, nil
}

// choosePath names a file after the event. Different names can come out alike, so
// where something else has that path a mark of the event's ID is added.
func choosePath(dir string, e *Event) (string, error) {
	name := slug(e.Domain) + "_" + slug(e.Name)
	if e.Version != "" {
		name += "_" + slug(e.Version)
	}
	plain := filepath.Join(dir, name+".json")
	marked := filepath.Join(dir, fmt.Sprintf("%s_%.6x.json", name, sha256.Sum256([]byte(e.ID))))
	free := ""
	for _, path := range []string{marked, plain} {
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			free = path
		case err != nil:
			return "", err
		case info.Mode().IsRegular():
			if earlier, err := ReadEvent(path); err == nil && earlier.ID == e.ID {
				return path, nil
			}
		}
	}
	if free == "" {
		return "", fmt.Errorf("%s and %s both hold something else; move one away", plain, marked)
	}
	return free, nil
}

// slug keeps the letters and digits of a name, in lower case, and the dots between
// digits. Nothing that is left has a meaning to a file system or a shell.
func slug(name string) string {
	const maxBytes = 64
	var b strings.Builder
	gap, last := "", rune(0)
	for _, r := range strings.ToLower(name) {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			gap += string(r)
			gap = gap[:min(len(gap), 2)]
			continue
		}
		if b.Len() >= maxBytes {
			break
		}
		if gap == "." && unicode.IsDigit(last) && unicode.IsDigit(r) {
			b.WriteByte('.')
		} else if gap != "" && b.Len() > 0 {
			b.WriteByte('-')
		}
		b.WriteRune(r)
		gap, last = "", r
	}
	if b.Len() == 0 {
		return "unnamed"
	}
	return b.String()
}

// replaceFile makes path hold all of data, or leaves it as it was.
func replaceFile(path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), ".import-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
