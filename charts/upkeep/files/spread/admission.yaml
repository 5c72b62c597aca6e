# A MemberCluster lends out a Secret's credentials, so its author must be able to read them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-spread-author}
spec:
  failurePolicy: Fail
  # The Secret is in the home namespace, which is that of spread's account.
  paramKind: {apiVersion: v1, kind: ServiceAccount}
  matchConstraints:
    resourceRules:
    - {apiGroups: [upkeep.dev], apiVersions: ['*'], resources: [memberclusters], operations: [CREATE, UPDATE]}
  validations:
  - expression: >-
      oldObject != null && oldObject.spec == object.spec ||
      authorizer.group('').resource('secrets').namespace(params.metadata.namespace)
        .name(object.spec.kubeconfigSecretRef.name).check('get').allowed()
    message: you may not read that Secret yourself
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-spread-author}
spec:
  policyName: upkeep-spread-author
  paramRef: {name: upkeep-spread, namespace: upkeep-system, parameterNotFoundAction: Deny}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-spread-guard}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [batch], apiVersions: ['*'], resources: [jobs, jobs/status], operations: [UPDATE]}
  matchConditions:
  - name: by-spread
    # As for scale, an account that an overlay has renamed is known by its role.
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-spread$') ||
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep-spread') &&
        [authorizer.group('upkeep.dev').resource('memberclusters').subresource('status')]
          .all(status, status.check('update').allowed() && !status.check('delete').allowed())
  validations:
  - expression: oldObject.spec.?managedBy.orValue('') == 'upkeep.dev/spread' && object.spec == oldObject.spec
    message: >-
      spread may write only to the Jobs that it manages, and never to their spec.
      If a mutating webhook changed that, exempt Upkeep's account from the webhook
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-spread-guard}
spec: {policyName: upkeep-spread-guard, validationActions: [Deny]}
