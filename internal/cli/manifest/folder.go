package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// This file lists a folder, and tells the whole objects in it from what Helm, kustomize or SOPS has yet to complete.

// extensions are those of the files that are read from a folder.
var extensions = []string{".yaml", ".yml", ".json"}

// The sorts of skipped document.
const (
	helmTemplate   = "Helm template"
	kustomizePatch = "kustomize patch document"
	encryptedFile  = "SOPS-encrypted document"
	otherDocument  = "other document"
)

// filesBelow lists the YAML and JSON files below a folder, except for hidden ones such as those in .git.
func filesBelow(folder string) ([]string, error) {
	// Without the separator, WalkDir would not enter a folder that is a symbolic link.
	root := folder + string(filepath.Separator)
	var names []string
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() {
			return nil
		}
		if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func hasTemplateAction(text string) bool {
	return strings.Contains(text, "{{")
}

// isInChart reports whether a file is below the templates folder of a Helm chart.
func isInChart(name string) bool {
	name, _ = filepath.Abs(name) // without a working directory, no file could have been opened
	for folder := filepath.Dir(name); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) != "templates" {
			continue
		}
		if _, err := os.Stat(filepath.Join(folder, "..", "Chart.yaml")); err == nil {
			return true
		}
	}
	return false
}

func isEncrypted(object *Object) bool {
	_, hasKeys := object.Object["sops"].(map[string]any)
	return hasKeys
}

// kustomization is the part of one that names patch files.
type kustomization struct {
	Patches []struct {
		Path string `json:"path"`
	} `json:"patches"`
	PatchesStrategicMerge []string `json:"patchesStrategicMerge"`
}

// patchFilesOf returns the files that an object applies as patches, if it is a kustomization.
func patchFilesOf(object *Object) []string {
	if !strings.HasPrefix(filepath.Base(object.File), "kustomization.") {
		return nil
	}
	var k kustomization
	_ = object.Into(&k) // a field of another type names no file, and kustomize will say so
	names := k.PatchesStrategicMerge
	for _, patch := range k.Patches {
		names = append(names, patch.Path)
	}
	for i, name := range names {
		names[i] = filepath.Join(filepath.Dir(object.File), name)
	}
	return names
}

// skipPatches comes last, since a patch may be read before the kustomization that names it.
func (r *reader) skipPatches() {
	patchFiles := sets.New(r.patchFiles...)
	r.Objects = slices.DeleteFunc(r.Objects, func(object *Object) bool {
		isPatch := object.InFolder && patchFiles.Has(filepath.Clean(object.File))
		if isPatch {
			r.skip(source{name: object.File}, object.place.lines.document, kustomizePatch)
		}
		return isPatch
	})
}
