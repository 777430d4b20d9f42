package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"regexp"
	"strings"
)

const (
	customSection = 0
	codeSection   = 10
	dataSection   = 11
	functionNames = 1 // a subsection of the custom section "name"

	ownModule = "github.com/solconnect/solconnect/"
)

// split returns the code of each of packages, and the module's data.
func split(module []byte, packages []string) (map[string][]byte, error) {
	module, ok := bytes.CutPrefix(module, []byte("\x00asm\x01\x00\x00\x00"))
	if !ok {
		return nil, errors.New("that is not a wasm module")
	}
	parts := map[string][]byte{}
	var code, names reader
	for r := reader(module); len(r) > 0; {
		switch id, section := r.number(), r.sized(); {
		case id == codeSection:
			code = section
		case id == dataSection:
			parts["data: Go's function tables, types and text"] = section
		case id == customSection && string(section.sized()) == "name" && section.number() == functionNames:
			names = section.sized()
		}
	}
	// Go names every function that it defines, in order, and none that it imports.
	count := code.number()
	if count == 0 || names.number() != count {
		return nil, errors.New("the module does not name its functions; build it without -s")
	}
	owner := ownerAmong(packages)
	for range count {
		names.number()
		part := owner(string(names.sized()))
		parts[part] = append(parts[part], code.sized()...)
	}
	return parts, nil
}

// Go's linker writes a name with an underscore for each of these.
var unwritten = regexp.MustCompile(`[^\w.]`)

// ownerAmong returns a function that names the part that a function counts under:
// its package if that is ours, else the top of its package's tree.
func ownerAmong(packages []string) func(function string) string {
	prefixes := map[string]string{}
	for _, p := range packages {
		prefixes[p] = unwritten.ReplaceAllString(p, "_") + "."
	}
	return func(function string) string {
		path := ""
		for p, prefix := range prefixes {
			if len(p) > len(path) && strings.HasPrefix(function, prefix) {
				path = p
			}
		}
		if own, ok := strings.CutPrefix(path, ownModule); ok {
			return "`" + own + "`"
		}
		if path == "" {
			return "made by the compiler"
		}
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
		return "Go's `" + top + "`"
	}
}

// reader is what is left to read of a module that Go's linker wrote.
type reader []byte

func (r *reader) number() uint64 {
	n, width := binary.Uvarint(*r)
	*r = (*r)[width:]
	return n
}

// sized reads a length and that many bytes.
func (r *reader) sized() reader {
	n := r.number()
	content := (*r)[:n]
	*r = (*r)[n:]
	return content
}
