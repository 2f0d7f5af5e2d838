package batch

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"

	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/whole"
)

// Edges go through views, which change in the database and not in jobs/. Serve
// watches them, and keeps a copy so that a database that is down stops only its own jobs.

func (h *Home) views(ctx context.Context, home string) project.Views {
	switch h.purpose {
	case Glance:
		return nil
	case Inspect, Operate:
		return h.Databases.Views(ctx)
	}
	return func(c project.Connection) (map[schema.Table]string, error) {
		path := filepath.Join(home, "state", "views."+url.PathEscape(c.Name))
		views, err := h.Databases.Views(ctx)(c)
		if err != nil {
			kept, absent := os.ReadFile(path)
			if absent != nil || gob.NewDecoder(bytes.NewReader(kept)).Decode(&views) != nil {
				return nil, err
			}
			h.watcher.Note(fmt.Sprintf("connection %s cannot be reached, so its views are taken as they last were", c.Name))
		} else if err := keepViews(path, views); err != nil {
			h.watcher.Note(err.Error())
		}
		h.viewsRead.Store(c.Name, views)
		return views, nil
	}
}

func keepViews(path string, views map[schema.Table]string) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(views); err != nil {
		return err
	}
	return whole.WriteFile(path, content.Bytes(), 0o600)
}

// checkViews has the definitions read again if the views that they went by have changed.
func (h *Home) checkViews() {
	for name, c := range h.Current().Connections {
		read, ok := h.viewsRead.Load(name)
		if !ok {
			continue
		}
		if views, err := h.Databases.Views(h.life)(c); err == nil && !maps.Equal(views, read.(map[schema.Table]string)) { // a job that needs it reports an error
			h.reloading.Lock()
			h.mu.Lock()
			h.viewsRead.Delete(name)
			h.stamp = ""
			h.mu.Unlock()
			h.reloading.Unlock()
		}
	}
}
