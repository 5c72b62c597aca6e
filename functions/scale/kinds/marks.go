package kinds

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// This file says where on an object Upkeep's marks are stored. Package sizing takes them all for labels.

const ourPrefix = "upkeep.dev/"

func (k *Kind) readMarks(source metav1.Object) map[string]string {
	if k.MarksPrefix == "" {
		if value, isSet := source.GetAnnotations()[v1alpha1.AnnotationSavedValue]; isSet {
			return kmap.Union(source.GetLabels(), map[string]string{v1alpha1.AnnotationSavedValue: value})
		}
		return source.GetLabels()
	}
	marks := map[string]string{}
	for key, value := range source.GetAnnotations() {
		if name, isOurs := strings.CutPrefix(key, k.MarksPrefix); isOurs {
			marks[ourPrefix+name] = value
		}
	}
	return marks
}

// MarkPatch returns the patch that takes the object's marks to those of a state, provided that it is as it was read.
func (o *Object) MarkPatch(to sizing.State) kube.Patch {
	patch := kube.PatchOf(o.Version)
	labels, annotations := map[string]*string{}, map[string]*string{}
	for key, value := range changes(o.marksOf(o.State), o.marksOf(to)) {
		switch {
		case o.Kind.MarksPrefix != "":
			annotations[o.Kind.MarksPrefix+strings.TrimPrefix(key, ourPrefix)] = value
		case slices.Contains(markAnnotations, key):
			annotations[key] = value
		default:
			labels[key] = value
		}
	}
	patch.Metadata.Labels, patch.Metadata.Annotations = labels, annotations
	return patch
}

// markAnnotations are the marks whose values would not fit in a label.
var markAnnotations = []string{v1alpha1.AnnotationSavedValue, v1alpha1.AnnotationSleepPath, v1alpha1.AnnotationSleepValue}

func (o *Object) marksOf(s sizing.State) map[string]string {
	marks := sizing.Labels(o.Measure, s)
	if o.Sleep.IsSet() && s.ResizedTo.Switch.Off {
		marks[v1alpha1.AnnotationSleepPath] = o.Sleep.Path
		marks[v1alpha1.AnnotationSleepValue] = o.Sleep.Value
	}
	return marks
}

// changes returns the entries of a merge patch, in which nil removes one.
func changes(before, after map[string]string) map[string]*string {
	changed := map[string]*string{}
	for key := range before {
		if _, stays := after[key]; !stays {
			changed[key] = nil
		}
	}
	for key, value := range after {
		if before[key] != value {
			changed[key] = &value
		}
	}
	return changed
}

// HasMarks reports whether anything that Upkeep writes on a target is on the object.
func (o *Object) HasMarks() bool {
	return len(o.marksOf(o.State)) > 0 || o.AwakeUntil != "" || o.MustRelease
}
