package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxConfigBytes = 1 << 20
	// maxConfigDepth is far beyond any setting. It ends an alias that holds itself.
	maxConfigDepth = 16
	// maxConfigEntries is the most that the core could accept.
	maxConfigEntries = 2000
)

// LoadConfig reads a connection file of at most 1 MiB, in YAML or JSON. Values
// keep the text that was typed, ${NAME} is expanded when the Config is used,
// and relative paths start from the file's directory.
//
// It fails only if the file cannot be read as a mapping of settings. What they
// mean is checked by [Host.Validate] and [Host.Connection].
func LoadConfig(path string) (Config, error) {
	text, err := readConfigFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("reading the connection file: %w", err)
	}
	c, err := parseConfig(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	c.dir, err = filepath.Abs(filepath.Dir(path))
	return c, err
}

func readConfigFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxConfigBytes+1))
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	return text, err
}

func parseConfig(text []byte) (Config, error) {
	root, err := parseYAML(text)
	if err != nil {
		return Config{}, err
	}
	l := configLoader{config: Config{ExpandEnv: true}, budget: 2 * maxConfigBytes}
	switch {
	case root == nil:
	case root.Kind == yaml.MappingNode:
		err = l.eachPair(root, 0, l.topLevel)
	default:
		err = fmt.Errorf("line %d: a connection file is a mapping, with lines such as \"host: amqps://broker.example\" (a colon and a space, not =)", root.Line)
	}
	if err != nil {
		return Config{}, err
	}
	return l.config, nil
}

// parseYAML returns the one document of text, or nil if it has none.
func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(respellJSON(text)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil && strings.Contains(err.Error(), "unknown anchor"):
			// The parser's one message that quotes the input, which may be a password.
			return nil, errors.New("a value starts with *, which YAML reads as an alias; put the value in single quotes")
		case err != nil:
			return nil, fmt.Errorf("%w; %s", err, syntaxAdvice(err, text))
		}
		switch node := document.Content[0]; {
		case node.Kind == yaml.ScalarNode && node.Value == "":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts; a file describes one connection", document.Line)
		default:
			root = node
		}
	}
}

// syntaxAdvice names the likely cause of a YAML error, which the parser's own
// words seldom do.
func syntaxAdvice(err error, text []byte) string {
	switch {
	case strings.Contains(err.Error(), "UTF-"):
		return "save the file as UTF-8"
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		return "remove the ``` lines of Markdown"
	case bytes.Contains(text, []byte(":\u00a0")):
		return "a colon is followed by a no-break space, as in text from a web page; type an ordinary one"
	}
	return "indent with spaces, start comments with #, and put a value with special characters in single quotes"
}

// respellJSON rewrites the strings of a JSON file, because the YAML parser lacks
// two of JSON's escapes: \/ and surrogate pairs.
func respellJSON(text []byte) []byte {
	if !utf8.Valid(text) || !json.Valid(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		return text
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value) // the file is valid
		return strconv.AppendQuote(nil, value)
	})
}
