# Makes the binding's reference to spread's account follow an overlay's namespace and name prefix.
namespace:
- {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/namespace}
nameReference:
- kind: ServiceAccount
  fieldSpecs: [{kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/name}]
