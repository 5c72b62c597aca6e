package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// Stored is a policy as the API server has it.
//
// A schema lets through some values that Go's types cannot hold. Such a policy must not
// fail the list that it is in, so it is read without its spec.
type Stored[T any] struct {
	Object *T
	// SpecErr says why the spec could not be read, if it could not.
	SpecErr error
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Stored[T]) UnmarshalJSON(data []byte) error {
	s.Object = new(T)
	cause := CheckQuantities(data)
	if cause == nil {
		cause = json.Unmarshal(data, s.Object)
	}
	if cause == nil {
		return nil
	}
	s.Object = new(T)
	s.SpecErr = fmt.Errorf("a value in the spec is out of range: %w", cause)
	return decodeWithoutSpec(data, s.Object)
}

func decodeWithoutSpec(data []byte, into any) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	delete(fields, "spec")
	rest, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(rest, into)
}

// RereadStatus returns a policy's metadata and status as they are now, or nil if it has gone.
func RereadStatus(ctx context.Context, c *kube.Client, p Policy) (Policy, error) {
	data, err := kube.Find[json.RawMessage](ctx, c, Ref(p))
	if data == nil {
		return nil, err
	}
	current := reflect.New(reflect.TypeOf(p).Elem()).Interface().(Policy)
	if err := decodeWithoutSpec(*data, current); err != nil {
		return nil, err
	}
	if current.GetUID() != p.GetUID() {
		return nil, nil // this is another policy, which has taken its name
	}
	return current, nil
}

// WriteStatus stores a policy's status, and gives p its new resourceVersion.
// It fails with a conflict if anyone has written the policy since p was read.
func WriteStatus(ctx context.Context, c *kube.Client, p Policy) error {
	entries := p.GetManagedFields()
	p.SetManagedFields(nil) // List has cut them short; without any, the server leaves them as they are
	defer p.SetManagedFields(entries)
	if err := c.Update(ctx, Ref(p).Sub("status"), &statusUpdate{p}); err != nil {
		return fmt.Errorf("writing the status of %s: %w", Ref(p), err)
	}
	return nil
}

// A statusUpdate is sent as its policy, but takes only the version from the reply, whose spec may be unreadable.
type statusUpdate struct{ Policy }

func (u *statusUpdate) MarshalJSON() ([]byte, error) {
	// The server takes only the status from this, and would check all of a spec before it drops it.
	return json.Marshal(struct {
		metav1.TypeMeta
		Metadata metav1.Object `json:"metadata"`
		Status   any           `json:"status"`
	}{
		TypeMeta: Ref(u.Policy).TypeMeta(),
		Metadata: u.Policy.(metav1.ObjectMetaAccessor).GetObjectMeta(),
		Status:   reflect.ValueOf(u.Policy).Elem().FieldByName("Status").Addr().Interface(),
	})
}

func (u *statusUpdate) UnmarshalJSON(data []byte) error {
	var reply struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return err
	}
	u.SetResourceVersion(reply.Metadata.ResourceVersion)
	return nil
}
