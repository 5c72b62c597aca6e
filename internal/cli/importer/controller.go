package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// This file reads the workloads in which a downscaler or kube-janitor runs. Their flags change what the annotations mean.

// These are parts of the names of their images.
const (
	downscalerImage = "downscaler"
	janitorImage    = "kube-janitor"
)

var narrowingVariable = regexp.MustCompile(`^(EXCLUDE_|INCLUDE_|EXPLICIT_|MATCHING_|DOWNTIME_|DRY_RUN$|NAMESPACE$)`)

// A controller is an old tool's workload.
type controller struct {
	*manifest.Object
	// settings are its flags and variables, by the name of the flag: DEFAULT_UPTIME is default-uptime.
	settings map[string]string
	image    string
	// unread names a source of settings that could not be read, and may narrow what it does.
	unread string
}

// inPodOf returns the items of a list in the pod template of a Deployment or a CronJob.
func inPodOf(object *manifest.Object, list string) []anyObject {
	path := []string{"spec", "template", "spec", list}
	switch kindOf(object) {
	case kube.Deployments.GroupKind():
	case kube.CronJobs.GroupKind():
		path = append([]string{"spec", "jobTemplate"}, path...)
	default:
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	items, _ := value.([]any)
	var all []anyObject
	for _, item := range items {
		fields, _ := item.(anyObject)
		all = append(all, fields)
	}
	return all
}

// mountedConfigMaps returns the names of those in a controller's volumes.
func mountedConfigMaps(object *manifest.Object) []string {
	var names []string
	for _, volume := range inPodOf(object, "volumes") {
		if name, _, _ := unstructured.NestedString(volume, "configMap", "name"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func isController(object *manifest.Object) bool {
	return containerOf(object, downscalerImage) != nil || containerOf(object, janitorImage) != nil
}

// containerOf returns the one in a Deployment or a CronJob that runs the tool, or nil.
func containerOf(object *manifest.Object, tool string) *corev1.Container {
	for _, fields := range inPodOf(object, "containers") {
		image, _ := fields["image"].(string)
		if name := path.Base(image); strings.Contains(name, tool) && !strings.Contains(name, "webhook") {
			var container corev1.Container
			// A field of the wrong type is left empty, and the rest is still read.
			_ = (&manifest.Object{Unstructured: unstructured.Unstructured{Object: fields}}).Into(&container)
			return &container
		}
	}
	return nil
}

// findControllers returns those of a tool that are among the sources.
func (in *importer) findControllers(tool string) []controller {
	var found []controller
	for _, object := range in.Objects {
		if container := containerOf(object, tool); container != nil {
			settings, unread := in.on(object).readSettings(container)
			found = append(found, controller{Object: object, settings: settings, image: container.Image, unread: unread})
		}
	}
	return found
}

// onlyController returns the one whose settings count. With none, or with several that differ, it warns and has no settings.
func (in *importer) onlyController(found []controller, tool, assumed string) controller {
	differs := func(other controller) bool { return !maps.Equal(other.settings, found[0].settings) }
	switch {
	case len(found) == 0:
		in.Warnings = append(in.Warnings, fmt.Sprintf("%s's own workload was not found, so its flags are not known; %s", tool, assumed))
	case slices.ContainsFunc(found, differs):
		for _, one := range found {
			in.on(one.Object).warn("%s runs more than once, with different flags, so none is carried over; %s", tool, assumed)
		}
	default:
		return found[0]
	}
	return controller{}
}

// readSettings follows the container's own precedence: envFrom, then env, then the flags.
func (c *conversion) readSettings(container *corev1.Container) (settings map[string]string, unread string) {
	settings = map[string]string{}
	setVariable := func(name, value string) { settings[strings.ReplaceAll(strings.ToLower(name), "_", "-")] = value }
	for _, from := range container.EnvFrom {
		var configMap *manifest.Object
		if from.ConfigMapRef != nil {
			configMap = c.find(kube.ConfigMaps, c.source.GetNamespace(), from.ConfigMapRef.Name)
		}
		if configMap == nil {
			c.warn("the variables of its envFrom could not be read, so they are not carried over")
			unread = "its envFrom"
			continue
		}
		c.used.Insert(configMap)
		for name, value := range textMap(configMap.Object, "data") {
			setVariable(from.Prefix+name, value)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			setVariable(variable.Name, variable.Value)
			continue
		}
		c.warn("variable %s has its value from elsewhere, so it is not carried over", variable.Name)
		if narrowingVariable.MatchString(variable.Name) {
			unread = "variable " + variable.Name
		}
	}
	var words []string
	for _, word := range slices.Concat(container.Command, container.Args) {
		if isShellLine := strings.Contains(word, " --"); isShellLine {
			words = append(words, strings.Fields(strings.NewReplacer(`"`, "", "'", "", "\\\n", " ").Replace(word))...)
		} else {
			words = append(words, word)
		}
	}
	for i, word := range words {
		flag, value, hasValue := strings.Cut(word, "=")
		if !strings.HasPrefix(flag, "-") {
			continue
		}
		if !hasValue && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			value = words[i+1]
		}
		settings[strings.TrimLeft(flag, "-")] = value
	}
	return settings, unread
}

// isOn is for a flag that takes no value.
func (c controller) isOn(name string) bool {
	value, isSet := c.settings[name]
	return isSet && value != "false"
}

// list returns the items of a setting, or of its default.
func (c controller) list(name, otherwise string) []string {
	return strings.FieldsFunc(cmp.Or(c.settings[name], otherwise), func(r rune) bool { return r == ',' || r == ' ' })
}

// warnOfSettings names each of these that the controller has.
func (in *importer) warnOfSettings(c controller, advice string, names ...string) {
	for _, name := range names {
		if value, isSet := c.settings[name]; isSet {
			in.on(c.Object).warn("its setting %s is not carried over; %s", strings.TrimSuffix(name+"="+value, "="), advice)
		}
	}
}
