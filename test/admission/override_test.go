package admission

import (
	"fmt"
	"testing"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/test/harness"
)

const freeze = `effect: Freeze, until: "2101-01-05T02:00:00Z"`

func TestTheRoleEditWritesItsOwnNamespacesOverridesAndNothingMore(t *testing.T) {
	b := harness.New(t, cluster)
	other := b.Namespace(b.NS+"-other", nil)
	b.Policy("Override", "p", freeze)
	withRole := func(role string) *rest.Config {
		b.Run("create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
		config := rest.CopyConfig(b.Config)
		config.Impersonate.UserName = role
		return config
	}
	editor, viewer := withRole("edit"), withRole("view")
	b.Eventually("the editor's", func() any { return outcome(applies("Override", freeze+", reason: incident")(b, editor)) }, "allowed")

	_, listErr := b.Kubectl(b.Ctx, "", "get", "clusteroverrides", "--as=edit")
	for what, err := range map[string]error{
		"a viewer's":              applies("Override", freeze+", reason: incident")(b, viewer),
		"in another namespace":    applies("Override", freeze)(other, editor),
		"a ClusterOverride":       applies("ClusterOverride", "namespaceSelector: {}, "+freeze)(b, editor),
		"seeing ClusterOverrides": listErr,
		"its status":              runs(`patch override p --subresource=status --type=merge -p {"status":{"specTime":"2101-01-01T00:00:00Z"}}`)(b, editor),
	} {
		b.Contains(what+": "+fmt.Sprint(err), "forbidden")
	}
}

func TestAnUntilThatIsNoTimeIsRefusedWithWhatThatMeans(t *testing.T) {
	b := harness.New(t, cluster)
	for _, until := range []string{"tomorrow", "4h", "2027-01-05", "2027-01-05T02:00:00", "2027-02-30T02:00:00Z", "2027-01-05t02:00:00z"} {
		b.Contains(fmt.Sprint(applies("Override", fmt.Sprintf("effect: Awake, until: %q", until))(b, b.Config)), "this is not stored, and changes nothing")
	}
	b.Contains(fmt.Sprint(applies("Override", "effect: Freeze")(b, b.Config)), "set until")
	for _, spec := range []string{"effect: Asleep", "effect: Keep, until: 2027-01-05T03:00:00.5+01:00"} {
		b.Must(applies("Override", spec)(b, b.Config))
	}
}

func TestAnOverrideNamesNoAuthorButItsOwn(t *testing.T) {
	b := harness.New(t, cluster)
	editor := b.User("editor", `{apiGroups: [upkeep.dev], resources: [overrides], verbs: ["*"]}`)
	const override = `{apiVersion: upkeep.dev/v1alpha1, kind: Override, spec: {effect: Asleep, reason: %q},
  metadata: {name: %s, annotations: {upkeep.dev/requested-by: %s}}}`
	b.Apply(override, "restored", "old", "colleague")
	b.Eventually("in their own name", func() any { return b.Try(editor, fmt.Sprintf(override, "", "own", "editor")) }, nil)
	b.Must(b.Try(editor, fmt.Sprintf(override, "edited", "old", "colleague")))
	for _, name := range []string{"own", "new"} {
		b.Contains(fmt.Sprint(b.Try(editor, fmt.Sprintf(override, "", name, "colleague"))), "can name only yourself")
	}
}
