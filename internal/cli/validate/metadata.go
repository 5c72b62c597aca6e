package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	sigsjson "sigs.k8s.io/json"
)

// usualMetadata are the fields of metadata that people write themselves.
var usualMetadata = []string{"name", "namespace", "labels", "annotations"}

// metadataFaults checks an object's metadata, which a CRD's schema leaves to the API server.
// The error is for metadata that cannot be decoded at all.
func metadataFaults(value any) ([]string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var metadata metav1.ObjectMeta
	strictErrs, err := sigsjson.UnmarshalStrict(data, &metadata)
	if err != nil {
		return nil, err
	}
	var faults []string
	for _, strictErr := range strictErrs {
		if unknown, isField := errors.AsType[sigsjson.FieldError](strictErr); isField {
			faults = append(faults, unknownField("metadata", unknown.FieldPath(), usualMetadata))
		}
	}

	// By the time that the API server validates an object, these fields have been filled in or replaced.
	if metadata.Name == "" && metadata.GenerateName != "" {
		metadata.Name = metadata.GenerateName + "x"
	}
	if metadata.Namespace == "" {
		metadata.Namespace = metav1.NamespaceDefault
	}
	metadata.ManagedFields = nil

	// The server drops the namespace of a cluster-scoped object, so having one is no fault in any kind.
	const hasNamespace = true
	path := field.NewPath("metadata")
	errs := apivalidation.ValidateObjectMeta(&metadata, hasNamespace, apivalidation.NameIsDNSSubdomain, path)
	for _, err := range errs {
		faults = append(faults, err.Error())
	}
	return faults, nil
}

// explainMetadata is for metadata that cannot be decoded. Only the standard decoder names the field apart from Go's types.
func explainMetadata(value any) string {
	data, _ := json.Marshal(value) // it came from JSON
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, new(metav1.ObjectMeta)))
	if !isMismatch {
		return "metadata: it has a value that cannot be read, such as a time that is not in RFC 3339"
	}
	return fmt.Sprintf("%s: a value cannot be of type %s here; put numbers and booleans in quotes",
		strings.TrimSuffix("metadata."+mismatch.Field, "."), mismatch.Value)
}
