# Makes the binding's reference to spread's account follow an overlay's namespace.
namespace:
- {kind: ValidatingAdmissionPolicyBinding, path: spec/paramRef/namespace}
