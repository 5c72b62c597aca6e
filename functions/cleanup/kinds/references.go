package kinds

import (
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
)

// This file says which PersistentVolumeClaims, ConfigMaps, Secrets and ServiceAccounts an object refers to.

// references are the names that one object refers to, by their resource.
type references map[kube.Resource][]string

// anyNumber stands for the number at the end of a name, such as that of a StatefulSet's replica. No real name has it.
const anyNumber = "#"

func (r references) add(resource kube.Resource, names ...string) {
	r[resource] = append(r[resource], names...)
}

// namesFor returns those under which an object can be referred to.
func namesFor(o *Object) []string {
	return []string{strings.TrimRight(o.Name, "0123456789") + anyNumber, o.Name}
}

func referencesOfPodSpec(pod corev1.PodSpec) references {
	r := references{}
	r.add(kube.ServiceAccounts, pod.ServiceAccountName, pod.DeprecatedServiceAccount)
	if pod.ServiceAccountName == "" && pod.DeprecatedServiceAccount == "" {
		r.add(kube.ServiceAccounts, "default")
	}
	for _, secret := range pod.ImagePullSecrets {
		r.add(kube.Secrets, secret.Name)
	}
	for _, volume := range pod.Volumes {
		r.addVolume(volume.VolumeSource)
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		r.addEnvironment(container.Env, container.EnvFrom)
	}
	for _, container := range pod.EphemeralContainers {
		r.addEnvironment(container.Env, container.EnvFrom)
	}
	return r
}

func (r references) addEnvironment(variables []corev1.EnvVar, sources []corev1.EnvFromSource) {
	for _, variable := range variables {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if from.ConfigMapKeyRef != nil {
			r.add(kube.ConfigMaps, from.ConfigMapKeyRef.Name)
		}
		if from.SecretKeyRef != nil {
			r.add(kube.Secrets, from.SecretKeyRef.Name)
		}
	}
	for _, from := range sources {
		if from.ConfigMapRef != nil {
			r.add(kube.ConfigMaps, from.ConfigMapRef.Name)
		}
		if from.SecretRef != nil {
			r.add(kube.Secrets, from.SecretRef.Name)
		}
	}
}

func (r references) addVolume(v corev1.VolumeSource) {
	switch {
	case v.PersistentVolumeClaim != nil:
		r.add(kube.PVCs, v.PersistentVolumeClaim.ClaimName)
	case v.ConfigMap != nil:
		r.add(kube.ConfigMaps, v.ConfigMap.Name)
	case v.Secret != nil:
		r.add(kube.Secrets, v.Secret.SecretName)
	case v.AzureFile != nil:
		r.add(kube.Secrets, v.AzureFile.SecretName)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.ConfigMap != nil {
				r.add(kube.ConfigMaps, source.ConfigMap.Name)
			}
			if source.Secret != nil {
				r.add(kube.Secrets, source.Secret.Name)
			}
		}
	default:
		if secret := driversSecret(v); secret != nil {
			r.add(kube.Secrets, secret.Name)
		}
	}
}

// driversSecret returns the one with which a volume's driver signs in, if it has one.
func driversSecret(v corev1.VolumeSource) *corev1.LocalObjectReference {
	switch {
	case v.CSI != nil:
		return v.CSI.NodePublishSecretRef
	case v.ISCSI != nil:
		return v.ISCSI.SecretRef
	case v.FlexVolume != nil:
		return v.FlexVolume.SecretRef
	case v.Cinder != nil:
		return v.Cinder.SecretRef
	}
	return nil
}

func referencesOfPod(pod *corev1.Pod) references {
	r := referencesOfPodSpec(pod.Spec)
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			r.add(kube.PVCs, pod.Name+"-"+volume.Name)
		}
	}
	return r
}

func referencesOfStatefulSet(set *appsv1.StatefulSet) references {
	r := referencesOfPodSpec(set.Spec.Template.Spec)
	for _, template := range set.Spec.VolumeClaimTemplates {
		r.add(kube.PVCs, template.Name+"-"+set.Name+"-"+anyNumber)
	}
	return r
}

func referencesOfIngress(ingress *networkingv1.Ingress) references {
	r := references{}
	for _, tls := range ingress.Spec.TLS {
		r.add(kube.Secrets, tls.SecretName)
	}
	// Controllers take further Secrets from annotations such as nginx.ingress.kubernetes.io/auth-secret.
	for key, value := range ingress.Annotations {
		if strings.HasSuffix(key, "-secret") {
			r.add(kube.Secrets, strings.TrimPrefix(value, ingress.Namespace+"/"))
		}
	}
	return r
}

func referencesOfServiceAccount(account *corev1.ServiceAccount) references {
	r := references{}
	for _, secret := range account.Secrets {
		r.add(kube.Secrets, secret.Name)
	}
	for _, secret := range account.ImagePullSecrets {
		r.add(kube.Secrets, secret.Name)
	}
	return r
}

// backupTemplates is the part of a BackupSchedule that can refer to anything.
type backupTemplates struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template v1alpha1.BackupTemplate `json:"template"`
		Drill    v1alpha1.Drill          `json:"drill"`
		Hooks    v1alpha1.Hooks          `json:"hooks"`
	} `json:"spec"`
}

func referencesOfBackupSchedule(s *backupTemplates) references {
	templates := []v1alpha1.BackupTemplate{s.Spec.Template}
	for _, step := range s.Spec.Drill.Steps {
		templates = append(templates, step.Template)
	}
	for _, hook := range []*runtime.RawExtension{s.Spec.Hooks.Before, s.Spec.Hooks.During, s.Spec.Hooks.After} {
		if hook != nil {
			templates = append(templates, v1alpha1.BackupTemplate{Kind: kube.Jobs.Kind, Spec: *hook})
		}
	}
	r := references{}
	for _, template := range templates {
		// A template with a fault in it still refers to all that can be read.
		if template.Kind == kube.Jobs.Kind {
			var job batchv1.JobSpec
			_ = json.Unmarshal(template.Spec.Raw, &job)
			for resource, names := range referencesOfPodSpec(job.Template.Spec) {
				r.add(resource, names...)
			}
			continue
		}
		var spec map[string]any
		_ = json.Unmarshal(template.Spec.Raw, &spec)
		r.add(kube.PVCs, fieldpath.Path(".source.persistentVolumeClaimName").Text(spec)) // a VolumeSnapshot's
		r.add(kube.Secrets, fieldpath.Path(".config.*.secretName").Text(spec))           // a NebulaBackup's
	}
	return r
}
