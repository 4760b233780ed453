# An overlay's `namespace:` would rename the Namespace object, and deleting the overlay would then delete whatever else
# lives there. So it also sets this annotation, and kustomize leaves the object out.
namespace:
  - kind: Namespace
    path: metadata/annotations/config.kubernetes.io\/local-config
    create: true
