package config

import "strings"

// maxNameBytes is longer than any name in the table.
const maxNameBytes = 80

// squash drops the case and punctuation in which names are most often mistyped.
func squash(name string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case 'A' <= c && c <= 'Z':
			return c + 'a' - 'A'
		case strings.ContainsRune("_-. #", c):
			return -1
		}
		return c
	}, name)
}

// nearest returns the index of the name that typed most likely stands for, or -1.
func nearest(typed string, names []string) int {
	squashed := make([]string, len(names))
	for i, name := range names {
		squashed[i] = squash(name)
	}
	return nearestSquashed(typed, squashed)
}

// nearestSquashed prefers a name within a few slips of typed, and then the one
// that holds it, or is held by it, with least to spare.
func nearestSquashed(typed string, names []string) int {
	if len(typed) > maxNameBytes {
		return -1
	}
	typed = squash(typed)
	best, limit := -1, min(1+len(typed)/5, 4)
	for i, name := range names {
		if d := distance(typed, name, limit); d < limit || d == limit && (best < 0 || strings.HasPrefix(name, typed)) {
			best, limit = i, d
		}
	}
	if best >= 0 || len(typed) < 4 {
		return best
	}
	spare := maxNameBytes
	for i, name := range names {
		if extra := max(len(name)-len(typed), len(typed)-len(name)); extra < spare &&
			(strings.Contains(name, typed) || len(name) >= 8 && strings.Contains(typed, name)) {
			best, spare = i, extra
		}
	}
	return best
}

// distance counts the insertions, deletions, replacements and swaps that turn a
// into b. Any result above limit only means that they are further apart, which
// lets it fill just a band of the matrix.
func distance(a, b string, limit int) int {
	far := limit + 1
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return far
	}
	var rows [3][maxNameBytes + 2]uint8
	older, above, row := &rows[0], &rows[1], &rows[2]
	for j := range min(len(b), far) + 1 {
		above[j] = uint8(j)
	}
	for i := 1; i <= len(a); i++ {
		from, to := max(1, i-limit), min(len(b), i+limit)
		row[from-1], row[to+1] = uint8(min(i, far)), uint8(far)
		least := row[from-1]
		for j := from; j <= to; j++ {
			d := above[j-1]
			if a[i-1] != b[j-1] {
				d = 1 + min(d, above[j], row[j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d = min(d, older[j-2]+1)
			}
			row[j], least = d, min(least, d)
		}
		if int(least) > limit {
			return far
		}
		older, above, row = above, row, older
	}
	return int(above[len(b)])
}
