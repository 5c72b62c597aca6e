package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"upkeep.dev/upkeep/test/harness"
)

const (
	fixtureFolder = "testdata/v1alpha1"
	// storedNamespace is the namespace in which all fixtures were made.
	storedNamespace = "stored-namespace"
	// storedIdentity is the UID of kube-system in the cluster where they were made.
	storedIdentity = "df53ca95-077b-484a-8ebc-be9059c89bd4"
)

// A loader puts fixtures into real API servers. A server assigns its own UIDs, so the loader replaces each
// stored UID wherever it appears: in owner references, in labels, and in a spread Job's plan.
type loader struct {
	replacements []string // pairs of a stored value and its value in this test
	created      []storedObject
}

// A storedObject is one document of a fixture, with the place where it was created.
type storedObject struct {
	bed    *harness.Bed
	object *unstructured.Unstructured
}

// load puts one fixture into the bed, and checks that nothing of it was lost.
func load(b *harness.Bed, file string) {
	b.Helper()
	l := newLoader(b)
	l.create(b, file)
	l.finish()
}

func newLoader(b *harness.Bed) *loader {
	b.Helper()
	identity := b.Run("get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}")
	return &loader{replacements: []string{storedNamespace, b.NS, storedIdentity, identity}}
}

// create creates the objects of a fixture in the order of the file, in which owners come first.
func (l *loader) create(b *harness.Bed, file string) {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(fixtureFolder, file))
	b.Must(err)
	for _, stored := range b.Parse(string(text)) {
		object := l.remap(b, stored)
		removeAssignedFields(object)
		client := clientFor(b, object)
		created, err := client.Create(b.Ctx, object, metav1.CreateOptions{FieldValidation: "Strict"})
		b.Must(err)
		if isPolicy(object) {
			b.Cleanup(func() { b.Must(client.Delete(b.Ctx, object.GetName(), metav1.DeleteOptions{})) })
		}
		l.replacements = append(l.replacements, string(stored.GetUID()), string(created.GetUID()))
		l.created = append(l.created, storedObject{bed: b, object: stored})
	}
}

// finish writes each status, and checks that the server holds all that was stored.
// It is a step of its own because a spread Job's status names the UID of a Job that is created after it.
func (l *loader) finish() {
	for _, stored := range l.created {
		b := stored.bed
		b.Helper()
		want := l.remap(b, stored.object)
		client := clientFor(b, want)
		got, err := client.Get(b.Ctx, want.GetName(), metav1.GetOptions{})
		b.Must(err)
		if status, found := want.Object["status"]; found {
			got.Object["status"] = status
			got, err = client.UpdateStatus(b.Ctx, got, metav1.UpdateOptions{FieldValidation: "Strict"})
			b.Must(err)
		}
		removeHistory(want)
		what := fmt.Sprintf("fields of %s %s that the server lost", want.GetKind(), want.GetName())
		b.Equal(what, lostFields("", want.Object, got.Object), "[]")
	}
}

// remap returns a copy of the object with this test's namespace and UIDs.
func (l *loader) remap(b *harness.Bed, stored *unstructured.Unstructured) *unstructured.Unstructured {
	b.Helper()
	data, err := stored.MarshalJSON()
	b.Must(err)
	text := strings.NewReplacer(l.replacements...).Replace(string(data))
	object := &unstructured.Unstructured{}
	b.Must(object.UnmarshalJSON([]byte(text)))
	return object
}

// removeHistory removes the metadata that no client can give to a new object.
func removeHistory(object *unstructured.Unstructured) {
	for _, field := range []string{"creationTimestamp", "generation", "resourceVersion"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
}

// removeAssignedFields removes all that the server fills in when it creates an object.
func removeAssignedFields(object *unstructured.Unstructured) {
	removeHistory(object)
	object.SetUID("")
	delete(object.Object, "status")
	if object.GetKind() != "Job" {
		return
	}
	// The server makes a Job's selector from the new UID, and refuses any other.
	unstructured.RemoveNestedField(object.Object, "spec", "selector")
	for _, label := range []string{"controller-uid", batchv1.ControllerUidLabel} {
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", label)
	}
}

func clientFor(b *harness.Bed, object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return dynamic.NewForConfigOrDie(b.Config).Resource(resource).Namespace(object.GetNamespace())
}

func isPolicy(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == "upkeep.dev"
}

// lostFields returns the paths at which got lacks a value of want, or has another. Further fields in got are fine.
func lostFields(path string, want, got any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			lost = append(lost, lostFields(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return []string{fmt.Sprintf("%s has %d items, not %d", path, len(items), len(want))}
		}
		for i := range want {
			lost = append(lost, lostFields(fmt.Sprintf("%s[%d]", path, i), want[i], items[i])...)
		}
	default:
		if got != want {
			return []string{fmt.Sprintf("%s is %v, not %v", path, got, want)}
		}
	}
	return lost
}
