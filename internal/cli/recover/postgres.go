package recover

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
)

var postgresClusters = catalog.PostgresClusters.Resource

// postgresCluster keeps all of the original's spec but what must differ.
func (r recovery) postgresCluster(ctx context.Context) (*unstructured.Unstructured, error) {
	originalName := r.text(".spec.cluster.name")
	original, err := r.findOriginal(ctx, postgresClusters, originalName)
	if err != nil {
		return nil, err
	}
	spec := fields{"instances": 1, "storage": fields{"size": "10Gi"}}
	maps.Copy(spec, specOf(original))
	r.dropArchiving(spec)
	// It would follow another Cluster, its certificates are for the original's host names, and these Services' names are taken.
	for _, path := range []string{"replica", "certificates", "managed.services.additional"} {
		unstructured.RemoveNestedField(spec, strings.Split(path, ".")...)
	}

	if r.text(".spec.method") != "volumeSnapshot" {
		r.warn("the new Cluster replays the archived WAL to its end, damage included; " +
			"to stop sooner, set bootstrap.recovery.recoveryTarget.targetTime")
	}
	source := fields{"backup": fields{"name": r.backup.Name}}
	if r.text(".spec.method") == "plugin" {
		source = fields{"source": originalName, "recoveryTarget": fields{"backupID": r.text(".status.backupId")}}
		others := without(spec["externalClusters"], func(external fields) bool { return external["name"] == originalName })
		spec["externalClusters"] = append(others, fields{"name": originalName, "plugin": r.pluginOf(original.Fields, originalName)})
	}
	for _, key := range []string{"database", "owner"} {
		if value := fieldpath.Path(".spec.bootstrap.*." + key).Text(original.Fields); value != "" {
			source[key] = value
		}
	}
	if secret := fieldpath.Path(".spec.bootstrap.*.secret.name").Text(original.Fields); secret != "" {
		source["secret"] = fields{"name": secret}
	}
	spec["bootstrap"] = fields{"recovery": source}
	return r.newObject(ctx, postgresClusters, spec)
}

// dropArchiving removes all with which the new Cluster would write into the original's object store, or prune it.
func (r recovery) dropArchiving(spec fields) {
	_, hasObjectStore, _ := unstructured.NestedFieldNoCopy(spec, "backup", "barmanObjectStore")
	unstructured.RemoveNestedField(spec, "backup", "barmanObjectStore")
	unstructured.RemoveNestedField(spec, "backup", "retentionPolicy")

	plugins, _ := spec["plugins"].([]any)
	others := without(plugins, func(plugin fields) bool {
		// Older releases have every plugin archive that can.
		makesBackups := plugin["name"] == "barman-cloud.cloudnative-pg.io" || plugin["name"] == r.text(".spec.pluginConfiguration.name")
		return plugin["isWALArchiver"] == true || makesBackups
	})
	delete(spec, "plugins")
	if len(others) > 0 {
		spec["plugins"] = others
	}
	if hasObjectStore || len(others) < len(plugins) {
		r.warn("the new Cluster archives no WAL; add that once it is checked, under a serverName of its own")
	}
}

// without returns a copy of a list of objects, less those that are unwanted.
func without(list any, isUnwanted func(fields) bool) []any {
	items, _ := list.([]any)
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		object, _ := item.(fields)
		return isUnwanted(object)
	})
}

// pluginOf returns how to reach the object store that a plugin has made the backup in.
func (r recovery) pluginOf(original fields, originalName string) fields {
	name := r.text(".spec.pluginConfiguration.name")
	parameters := map[string]string{"serverName": originalName}
	plugins, _, _ := unstructured.NestedSlice(original, "spec", "plugins")
	for _, plugin := range plugins {
		if plugin, _ := plugin.(fields); plugin["name"] == name {
			ofCluster, _, _ := unstructured.NestedStringMap(plugin, "parameters")
			maps.Copy(parameters, ofCluster)
		}
	}
	if len(parameters) == 1 {
		r.warn("add the parameters of plugin %s to externalClusters, such as barmanObjectName", name)
	}
	return fields{"name": name, "parameters": parameters}
}
