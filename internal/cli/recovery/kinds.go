package recovery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

var (
	veleroRestores   = kube.Resource{Group: "velero.io", Version: "v1", Kind: "Restore", Plural: "restores"}
	postgresClusters = kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster", Plural: "clusters"}
)

func (r recovery) claim(ctx context.Context) (*unstructured.Unstructured, error) {
	like, original, err := r.copyFromOriginal(ctx, kube.Claims, r.text(".spec.source.persistentVolumeClaimName"),
		"accessModes", "storageClassName", "volumeMode")
	if err != nil {
		return nil, err
	}
	size := r.text(".status.restoreSize")
	if size == "" || size == "0" { // not every driver says
		size = fieldpath.Path(".spec.resources.requests.storage").Text(original)
	}
	if size == "" {
		r.warn("the size of %s is not known; set the claim's storage to that of the original", r.backup.Name)
	}
	spec := fields{
		"accessModes": []string{"ReadWriteOnce"},
		"resources":   fields{"requests": fields{"storage": cmp.Or(size, "1Gi")}},
		"dataSource":  fields{"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": r.backup.Name},
	}
	maps.Copy(spec, like)
	return r.newObject(ctx, kube.Claims, spec)
}

func (r recovery) veleroRestore(ctx context.Context) (*unstructured.Unstructured, error) {
	namespaces, _, _ := unstructured.NestedStringSlice(r.backup.Fields, "spec", "includedNamespaces")
	if len(namespaces) == 0 || strings.ContainsAny(strings.Join(namespaces, ""), "*?[{") {
		return nil, errors.New("it does not list its namespaces, so they cannot be mapped to new ones; see docs/restoring.md")
	}
	mapping := map[string]string{}
	for _, namespace := range namespaces {
		mapping[namespace] = r.newName
		if len(namespaces) > 1 {
			mapping[namespace] += "-" + namespace
		}
		if slices.Contains(namespaces, mapping[namespace]) {
			return nil, errors.New(mapping[namespace] + " is the name of the original; choose another --name")
		}
		if err := r.checkIsFree(ctx, kube.Namespaces.Ref("", mapping[namespace])); err != nil {
			return nil, err
		}
	}
	// A copy of a policy would go to work in the new namespace, and a copy of a schedule would write where the original does.
	var policies []string
	for _, kind := range policy.Kinds {
		policies = append(policies, kind.Plural+"."+kind.Group)
	}
	return r.newObject(ctx, veleroRestores, fields{
		"backupName":         r.backup.Name,
		"includedNamespaces": namespaces,
		"namespaceMapping":   mapping,
		"excludedResources":  policies,
	})
}

// postgresCluster copies nothing with which the new one would archive into the original's object store.
func (r recovery) postgresCluster(ctx context.Context) (*unstructured.Unstructured, error) {
	originalName := r.text(".spec.cluster.name")
	like, original, err := r.copyFromOriginal(ctx, postgresClusters, originalName,
		"imageName", "imageCatalogRef", "imagePullSecrets", "instances", "postgresql", "postgresUID", "postgresGID",
		"resources", "storage", "walStorage", "tablespaces")
	if err != nil {
		return nil, err
	}
	spec := fields{"instances": 1, "storage": fields{"size": "10Gi"}}
	maps.Copy(spec, like)

	if r.text(".spec.method") != "volumeSnapshot" {
		r.warn("the new Cluster replays the archived WAL to its end, damage included; " +
			"to stop sooner, set bootstrap.recovery.recoveryTarget.targetTime")
	}
	source := fields{"backup": fields{"name": r.backup.Name}}
	if r.text(".spec.method") == "plugin" {
		source = fields{"source": originalName, "recoveryTarget": fields{"backupID": r.text(".status.backupId")}}
		spec["externalClusters"] = []fields{{"name": originalName, "plugin": r.pluginOf(original, originalName)}}
	}
	for _, key := range []string{"database", "owner"} {
		if value := fieldpath.Path(".spec.bootstrap.*." + key).Text(original); value != "" {
			source[key] = value
		}
	}
	spec["bootstrap"] = fields{"recovery": source}
	return r.newObject(ctx, postgresClusters, spec)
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
