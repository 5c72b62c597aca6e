# While Upkeep has resized an object, a write by a GitOps controller leaves that size in place.
# The size that the write asks for goes into Upkeep's labels, as the original to restore. All else in it goes through.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: upkeep-gitops}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: upkeep.dev/resized-by, operator: Exists}]
    resourceRules:
    - {apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [UPDATE], scope: Namespaced}
  matchConditions:
  - name: by-a-gitops-controller
    expression: request.options.?fieldManager.orValue('') in ["kustomize-controller","helm-controller","argocd-controller"]
  # A write that replaces the whole object takes the labels away, and so the saved original.
  - name: stays-resized
    expression: "[object, oldObject].all(o, o.metadata.?labels[?'upkeep.dev/resized-by'].hasValue())"
  # Upkeep leaves such an object alone, and so would never wake it.
  - name: is-not-marked-keep
    expression: >-
      [object.metadata.?labels, object.metadata.?annotations].all(marks, marks[?'upkeep.dev/keep'].orValue('').lowerAscii() != 'true')
  variables:
  - name: kind
    expression: request.resource.resource + '.' + request.resource.group
  - name: labels
    expression: oldObject.metadata.labels
  - name: annotations
    expression: oldObject.metadata.?annotations.orValue({})

  # The fields of the spec that hold the size: one, or a minimum and a maximum. Table fields is generated.
  - name: fields
    expression: >-
      {
        'deployments.apps': ['replicas'],
        'statefulsets.apps': ['replicas'],
        'horizontalpodautoscalers.autoscaling': ['minReplicas', 'maxReplicas'],
        'cronjobs.batch': ['suspend'],
        'scaledobjects.keda.sh': ['minReplicaCount', 'maxReplicaCount'],
        'clusters.postgresql.cnpg.io': ['instances']
      }[?variables.kind].orValue(['replicas'])
  # For each, the label that has its original, and its value before and in this write. Those are text, as in the label.
  - name: sizes
    expression: >-
      variables.fields.map(f, {
        'field': string(f),
        'label': 'upkeep.dev/saved-' + (f == 'suspend' ? 'suspend' : f.startsWith('min') ? 'min' : f.startsWith('max') ? 'max' : 'replicas'),
        'before': string(oldObject.spec[?f].orValue(dyn('unset'))),
        'asked': string(object.spec[?f].orValue(dyn('unset')))
      }).filter(s, s.label in variables.labels && (s.field != 'replicas' || s.before != 'unset'))
  # A field that is still at its original follows Git, as an HPA's maximum does while a rule raises only its minimum.
  - name: wanted
    expression: "variables.sizes.map(s, s.before == variables.labels[s.label] ? s.asked : s.before)"
  # The server would refuse a minimum above the maximum. Then both stay as they are.
  - name: boundsCross
    expression: size(variables.wanted) == 2 && !('unset' in variables.wanted) && int(variables.wanted[0]) > int(variables.wanted[1])
  - name: after
    expression: "variables.boundsCross ? variables.sizes.map(s, s.before) : variables.wanted"
  # The same as numbers. A suspended CronJob has size 0, and only KEDA's bounds can be unset.
  - name: numbers
    expression: >-
      variables.after.transformList(i, value,
        {'true': '0', 'false': '1', 'unset': i == 0 ? '0' : '100'}[?value].orValue(value))
  - name: resizedTo
    expression: "variables.numbers.all(n, n == variables.numbers[0]) ? variables.numbers[0] : variables.numbers.join('-')"
  # KEDA would refuse an idle size that is not below the minimum. Then the write goes through as it is.
  - name: keepsSize
    expression: size(variables.sizes) > 0 && object.spec.?idleReplicaCount.orValue(-1) < int(variables.numbers[0])

  # The way to the field by which a kind sleeps if it cannot have 0 replicas. Table switches is generated.
  - name: path
    expression: >-
      {
        'daemonsets.apps': ['spec', 'template', 'spec', 'nodeSelector', 'upkeep.dev/asleep'],
        'scaledobjects.keda.sh': ['metadata', 'annotations', 'autoscaling.keda.sh/paused-replicas'],
        'clusters.postgresql.cnpg.io': ['metadata', 'annotations', 'cnpg.io/hibernation']
      }[?variables.kind].orValue(string(variables.annotations['upkeep.dev/sleep-path']).substring(1).split('.'))
  - name: key
    expression: variables.path[size(variables.path) - 1]
  - name: pointer
    expression: "'/' + variables.path.map(name, name.replace('/', '~1')).join('/')"
  # The map that has that field, before and in this write.
  - name: parents
    expression: >-
      [oldObject, object].map(o, [variables.path].map(p,
        size(p) == 2 ? o[?p[0]] : size(p) == 3 ? o[?p[0]][?p[1]] : size(p) == 4 ? o[?p[0]][?p[1]][?p[2]] : o[?p[0]][?p[1]][?p[2]][?p[3]]
      )[0].orValue({}))
  # The field's value in each, as JSON. That is empty where the field is absent.
  - name: switches
    expression: >-
      variables.parents.map(parent, parent[?variables.key].optMap(v, type(v) == string ? strings.quote(v) : string(v)).orValue(''))
  - name: keepsSwitch
    expression: >-
      'upkeep.dev/saved-switch' in variables.labels &&
      !(variables.switches[0] in ['', variables.switches[1], variables.annotations[?'upkeep.dev/saved-value'].orValue('')])

  mutations:
  # Save each size that the write changes, and put back those that stay.
  # Label resized-to then tells Upkeep that the size which is left is not this write's doing. It is left out for 0.
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        !variables.keepsSize ? [] :
        variables.sizes.filter(s, s.asked != s.before).map(s,
          JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey(s.label), value: s.asked}) +
        variables.sizes.transformList(i, s, s.asked != variables.after[i], s.before == 'unset' ?
          JSONPatch{op: 'remove', path: '/spec/' + s.field} :
          JSONPatch{op: 'add', path: '/spec/' + s.field, value: oldObject.spec[s.field]}) +
        [JSONPatch{op: 'add', path: '/metadata/labels/upkeep.dev~1resized-to', value: variables.resizedTo}] +
        (variables.resizedTo == '0' ? [JSONPatch{op: 'remove', path: '/metadata/labels/upkeep.dev~1resized-to'}] : [])
  # Do the same for the switch.
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        !variables.keepsSwitch ? [] : [
          size(variables.parents[1]) > 0 ?
            JSONPatch{op: 'add', path: variables.pointer, value: variables.parents[0][variables.key]} :
            JSONPatch{op: 'add', path: variables.pointer.substring(0, variables.pointer.lastIndexOf('/')),
              value: {variables.key: variables.parents[0][variables.key]}},
          JSONPatch{op: 'add', path: '/metadata/labels/upkeep.dev~1saved-switch', value: variables.switches[1] == '' ? 'unset' : 'set'}
        ] + (
          variables.switches[1] != '' ?
            [JSONPatch{op: 'add', path: '/metadata/annotations/upkeep.dev~1saved-value', value: variables.switches[1]}] :
          'upkeep.dev/saved-value' in variables.annotations ?
            [JSONPatch{op: 'remove', path: '/metadata/annotations/upkeep.dev~1saved-value'}] : []
        )
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: upkeep-gitops}
spec: {policyName: upkeep-gitops}
