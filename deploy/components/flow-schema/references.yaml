# Makes the subject follow an overlay's namespace, prefix and suffix.
nameReference:
  - kind: ServiceAccount
    fieldSpecs:
      - kind: FlowSchema
        path: spec/rules/subjects/serviceAccount/name
namespace:
  - kind: FlowSchema
    path: spec/rules/subjects/serviceAccount/namespace
