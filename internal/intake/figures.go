package intake

import (
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/marker"
)

// Figures returns what the sender of a claimed or archived data file stated
// after its size and its rows, and whether any control file or marker lists it.
func Figures(path string) (figures []string, announced bool, err error) {
	dir, name := filepath.Split(path)
	data, err := Files(dir)
	if err != nil {
		return nil, false, err
	}
	for _, folder := range []string{dir, filepath.Join(dir, notesDir)} {
		names, err := Files(folder)
		if err != nil {
			return nil, false, err
		}
		for _, own := range slices.DeleteFunc(names, func(own string) bool { return !marker.Is(own) }) {
			items, err := Announced(filepath.Join(folder, own))
			if err != nil {
				return nil, false, err
			}
			marker.Resolve(own, items, data)
			if at := slices.IndexFunc(items, func(item marker.Item) bool { return item.Name == name }); at >= 0 {
				if announced = true; items[at].Figures != "" {
					return strings.Fields(items[at].Figures), true, nil
				}
			}
		}
	}
	return nil, announced, nil
}
