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

	"github.com/solconnect/solconnect/abi"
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

// configLoader flattens a YAML document into a Config.
type configLoader struct {
	config Config
	// budget is how much more text the document may unfold into. Aliases and
	// long nested keys can make that far more than the file's size.
	budget  int
	entries int
}

func (l *configLoader) spend(n *yaml.Node, size, depth int) error {
	if l.budget -= size + 1; l.budget < 0 {
		return fmt.Errorf("line %d: aliases or nested keys unfold to more than the limit of 2 MiB", n.Line)
	}
	if depth > maxConfigDepth {
		return fmt.Errorf("line %d: mappings or aliases nest deeper than the limit of %d", n.Line, maxConfigDepth)
	}
	return nil
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

type pairVisitor func(key string, value *yaml.Node, depth int) error

// eachPair visits a mapping's own pairs, then those that it merges in with <<
// and does not set itself.
func (l *configLoader) eachPair(mapping *yaml.Node, depth int, visit pairVisitor) error {
	if err := l.spend(mapping, 0, depth); err != nil {
		return err
	}
	taken := map[string]bool{}
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := unalias(mapping.Content[i]), mapping.Content[i+1]
		if err := l.spend(key, len(key.Value), depth); err != nil {
			return err
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a key must be text; put a value that starts with { in single quotes", key.Line)
		case mapping.Style&yaml.FlowStyle != 0 && value.Tag == "!!null" && value.Value == "":
			// Such a key is most likely the rest of a value, which may be a password.
			return fmt.Errorf("line %d: a key between { and } has no value; put a value with a brace or a comma in single quotes, and a space after each colon", key.Line)
		case isSecret(key.Value) && value.Tag == "!!null" && value.Value == "" && looksLikeAValue(key.LineComment+value.LineComment):
			return fmt.Errorf("line %d: a password or secret that starts with # must be in single quotes, or YAML takes it for a comment", key.Line)
		case key.Tag == "!!merge" && unalias(value).Kind == yaml.SequenceNode:
			merged = append(merged, unalias(value).Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			taken[strings.ToLower(key.Value)] = true
			if err := visit(key.Value, value, depth+1); err != nil {
				return err
			}
		}
	}
	for _, source := range merged {
		if unalias(source).Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: << merges only mappings", source.Line)
		}
		err := l.eachPair(unalias(source), depth+1, func(key string, value *yaml.Node, depth int) error {
			if taken[strings.ToLower(key)] {
				return nil
			}
			taken[strings.ToLower(key)] = true
			return visit(key, value, depth)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *configLoader) topLevel(key string, value *yaml.Node, depth int) error {
	value = unalias(value)
	section, known := l.config.section(key)
	switch {
	case value.Kind == yaml.MappingNode && strings.TrimSpace(key) != "":
		if _, isField := l.config.field(key); isField {
			return fmt.Errorf("line %d: %s takes text, not a mapping; put a value that starts with { in single quotes", value.Line, key)
		}
		if known {
			key = section.name
		}
		return l.eachPair(value, depth, func(name string, value *yaml.Node, depth int) error {
			return l.flatten(key, name, value, depth)
		})
	case known && value.Tag == "!!null":
		return nil
	case known:
		return fmt.Errorf("line %d: %s must be a mapping, with one indented \"KEY: value\" a line", value.Line, section.name)
	}
	return l.flatten("", key, value, depth)
}

// flatten adds the entries of one value, as [abi.Entry] describes them.
func (l *configLoader) flatten(section, key string, value *yaml.Node, depth int) error {
	if err := l.spend(value, len(section)+len(key), depth); err != nil {
		return err
	}
	items := []*yaml.Node{value}
	switch value = unalias(value); value.Kind {
	case yaml.MappingNode:
		return l.eachPair(value, depth, func(name string, value *yaml.Node, depth int) error {
			return l.flatten(section, key+"."+name, value, depth)
		})
	case yaml.SequenceNode:
		// A secret typed in brackets would otherwise lose them.
		if isSecret(key) {
			return fmt.Errorf("line %d: a password or secret that starts with [ must be in single quotes", value.Line)
		}
		items = value.Content
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = l.text(unalias(item)); err != nil {
			return err
		}
	}
	if l.entries++; l.entries > maxConfigEntries {
		return fmt.Errorf("line %d: with any aliases unfolded, the file is over the limit of 1,000 properties and 1,000 other settings", value.Line)
	}
	l.place(abi.Entry{Section: section, Key: key, Value: strings.Join(texts, ",")})
	return nil
}

func isSecret(key string) bool {
	key = strings.ToLower(key)
	return strings.HasSuffix(key, "password") || strings.HasSuffix(key, "secret")
}

// looksLikeAValue tells #4x9 from "# set later".
func looksLikeAValue(comment string) bool {
	return comment != "" && !strings.Contains(strings.TrimSpace(comment), " ")
}

// text is a scalar as it was typed.
func (l *configLoader) text(n *yaml.Node) (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", fmt.Errorf("line %d: the items of a list must be plain values", n.Line)
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str", n.Anchor != "" && n.Value == "":
		// YAML would take the start of such a value for syntax, and drop it.
		return "", fmt.Errorf("line %d: a value that starts with ! or & must be in single quotes", n.Line)
	case n.Tag == "!!null":
		return "", nil
	}
	return n.Value, l.spend(n, len(n.Value), 0)
}

// place puts an entry in its field or map, unless there is none or it is taken.
func (l *configLoader) place(e abi.Entry) {
	c := &l.config
	if f, ok := c.field(e.Key); ok && e.Section == "" && *f.value == "" {
		*f.value = e.Value
		return
	}
	if s, ok := c.section(e.Section); ok {
		if *s.values == nil {
			*s.values = map[string]string{}
		}
		if _, taken := (*s.values)[e.Key]; !taken {
			(*s.values)[e.Key] = e.Value
			return
		}
	}
	c.unplaced = append(c.unplaced, e)
}
