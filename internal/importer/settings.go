package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/project"
)

// mergeSettings returns dayend.yaml with the site's settings added. What it
// states already stays, unless an earlier import wrote just that.
func (in *installation) mergeSettings(old []byte) ([]byte, error) {
	var documents []any
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(old)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", project.SettingsFile, err)
		}
		documents, roots = append(documents, document), append(roots, document.Content[0])
	}
	var merged bytes.Buffer
	if roots == nil {
		roots = []*yaml.Node{{Kind: yaml.MappingNode}}
		if documents = []any{roots[0]}; len(old) > 0 { // comments alone, which the decoder drops
			merged.WriteString(strings.TrimRight(string(old), "\n") + "\n\n")
		}
	}
	changed := false
	for _, s := range in.site.Settings {
		value := entry(s.Key, roots...)
		if s.Name != "" {
			value = entry(s.Name, value)
		}
		set, err := in.set(value, s)
		if err != nil {
			return nil, err
		}
		changed = changed || set
	}
	if !changed {
		return old, nil
	}
	err := encode(&merged, documents...)
	return merged.Bytes(), err
}

// entry returns a key's value in any of the mappings. If none has it, the last
// gains it, with a zero node as its value.
func entry(key string, mappings ...*yaml.Node) *yaml.Node {
	var last *yaml.Node
	for _, last = range mappings {
		if last.Kind == yaml.AliasNode {
			last = last.Alias
		}
		for i := 0; i+1 < len(last.Content); i += 2 {
			if strings.EqualFold(last.Content[i].Value, key) {
				return last.Content[i+1]
			}
		}
	}
	last.Kind, last.Tag, last.Value = yaml.MappingNode, "", "" // it may have been null
	last.Content = append(last.Content, text(key), new(yaml.Node))
	return last.Content[len(last.Content)-1]
}

// set puts a setting in its place if it may, and reports whether that changed anything.
func (in *installation) set(place *yaml.Node, s Setting) (bool, error) {
	var value yaml.Node
	if err := value.Encode(s.Value); err != nil {
		return false, err
	}
	name, stated, wanted := strings.TrimSuffix(s.Key+"."+s.Name, "."), checksum(spell(nil, place)), checksum(spell(nil, &value))
	if stated != wanted && !place.IsZero() && stated != in.before.Settings[name] {
		in.site.Notes.Add(keptSetting, name, "")
		return false, nil
	}
	if in.after.Settings[name] = wanted; stated != wanted {
		*place = value
	}
	return stated != wanted, nil
}

// spell appends a node's content, without its style and comments.
func spell(to []byte, n *yaml.Node) []byte {
	to = fmt.Appendf(to, "%d %q %d ", n.Kind, n.Value, len(n.Content))
	for _, child := range n.Content {
		to = spell(to, child)
	}
	return to
}
