# Generated from tcaplus-api by `cargo xtask gen-crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    example.blazehu.com/fields: >-
      spec spec.approvedPlan spec.checksum spec.configMapRef spec.configMapRef.name
      spec.configMapTemplate spec.configMapTemplate.data spec.configMapTemplate.name
      spec.rebuild spec.removalPolicy spec.rollout spec.rollout.after
      spec.rollout.after.matchExpressions spec.rollout.after.matchExpressions.key
      spec.rollout.after.matchExpressions.operator spec.rollout.after.matchExpressions.values
      spec.rollout.after.matchLabels spec.rollout.soak spec.servers spec.servers.selector
      spec.servers.selector.matchExpressions spec.servers.selector.matchExpressions.key
      spec.servers.selector.matchExpressions.operator spec.servers.selector.matchExpressions.values
      spec.servers.selector.matchLabels spec.suspend spec.target spec.target.adopt
      spec.target.adoptFrom spec.target.capacity spec.target.capacity.readCu
      spec.target.capacity.tables spec.target.capacity.tables.readCu
      spec.target.capacity.tables.volumeGb spec.target.capacity.tables.writeCu spec.target.capacity.volumeGb
      spec.target.capacity.writeCu spec.target.clusterId spec.target.credentialsSecretRef
      spec.target.credentialsSecretRef.name spec.target.deletionPolicy spec.target.region
      spec.target.tableGroupId spec.target.tableGroupName spec.windows spec.windows.duration
      spec.windows.from spec.windows.kind spec.windows.reason spec.windows.schedule
      spec.windows.timeZone spec.windows.until status status.appliedDigest
      status.conditions status.conditions.lastTransitionTime status.conditions.message
      status.conditions.observedGeneration status.conditions.reason status.conditions.status
      status.conditions.type status.configMap status.deletionPlan status.history
      status.history.appliedAt status.history.approvedPlan status.history.changeCause
      status.history.changeCount status.history.changes status.history.changes.message
      status.history.changes.rule status.history.changes.table status.history.digest
      status.observedGeneration status.otherTables status.otherTables.name status.otherTables.owner
      status.otherTables.recycled status.otherTables.released status.partlyApplied
      status.partlyApplied.approvedPlan status.partlyApplied.changeCount
      status.partlyApplied.changes status.partlyApplied.changes.message status.partlyApplied.changes.rule
      status.partlyApplied.changes.table status.pending status.pending.message
      status.pending.table status.pendingOmitted status.plan status.plan.changes
      status.plan.changes.message status.plan.changes.rule status.plan.changes.table status.plan.id
      status.plan.omitted status.record status.retained status.retained.message
      status.retained.table status.retainedOmitted status.sourceDigest status.tableCount
      status.tables status.tables.error status.tables.id status.tables.name
      status.tables.operation status.tables.operation.action status.tables.operation.application
      status.tables.operation.startedAt status.tables.operation.task status.tables.owned
      status.tables.primaryKey status.tables.state status.tables.type status.unmanagedTables
      status.waiting status.waiting.for status.waiting.since status.waiting.until
  name: tcaplus.example.blazehu.com
spec:
  group: example.blazehu.com
  names:
    kind: Tcaplus
    plural: tcaplus
    singular: tcaplus
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.configMap
      name: ConfigMap
      type: string
    - jsonPath: .status.tableCount
      name: Tables
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.suspend
      name: Suspended
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.target.tableGroupId
      name: Group
      priority: 1
      type: string
    - jsonPath: .status.appliedDigest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .status.history[0].appliedAt
      name: Applied
      priority: 1
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Turns the .proto files of a ConfigMap into TcaplusDB tables, and keeps the
          tables in step.
        properties:
          spec:
            description: Where the table definitions come from, and where the tables live.
            properties:
              approvedPlan:
                description: >-
                  The id of the one loss that may go ahead, from status.plan.id,
                  status.deletionPlan or "kubectl tcaplus plan". An id releases its loss once, and is then spent
                  for good.
                nullable: true
                type: string
              checksum:
                description: "\"sha256:\" and a hex digest pins the source: nothing is applied until the files have that digest. Any other value is opaque, and changing it forces a sync."
                nullable: true
                type: string
              configMapRef:
                description: The ConfigMap that external-operator follows and never writes.
                nullable: true
                properties:
                  name:
                    description: Name of the ConfigMap, in the resource's namespace. It need not exist yet.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be lower-case letters, digits, '-' and '.', and start and end with a
                        letter or digit
                      rule: >-
                        self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                required:
                - name
                type: object
              configMapTemplate:
                description: The ConfigMap that owned-operator creates, owns and repairs.
                nullable: true
                properties:
                  data:
                    additionalProperties:
                      type: string
                    default: {}
                    description: The ConfigMap's data. Keys that end in .proto are the table definitions.
                    maxProperties: 2000
                    type: object
                    x-kubernetes-validations:
                    - message: >-
                        keys are file names of at most 253 letters, digits, '-', '_' and '.', with no
                        folder
                      rule: >-
                        self.all(key, key.matches('^[-._a-zA-Z0-9]{1,253}$') && key != '.' &&
                        !key.startsWith('..'))
                  name:
                    description: >-
                      Name of the ConfigMap, in the resource's namespace. After a rename the old one
                      is deleted.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be lower-case letters, digits, '-' and '.', and start and end with a
                        letter or digit
                      rule: >-
                        self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                required:
                - name
                type: object
              rebuild:
                description: >-
                  Tables whose records may go. An incompatible change to one of them, once
                  approved, moves it to the recycle bin and creates it anew, empty.
                items:
                  maxLength: 253
                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                  type: string
                maxItems: 1000
                type: array
              removalPolicy:
                description: >-
                  What to do when the files merely lack live fields, enum values or tables, or
                  ask for a smaller size or ListNum. Hold, the default, holds every change. Keep
                  leaves those in the tables and applies the rest, which makes a rollback safe.
                enum:
                - Hold
                - Keep
                - null
                nullable: true
                type: string
              rollout:
                description: The resources that make each change before this one does.
                nullable: true
                properties:
                  after:
                    description: >-
                      Selects other Tcaplus resources in this namespace. A change waits until each of
                      them, and each that they wait for, has it in its files and its tables, and is
                      neither stalled nor suspended.
                    properties:
                      matchExpressions:
                        description: Requirements that an object must meet.
                        items:
                          description: A requirement on one label.
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: For In and NotIn.
                              items:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                                type: string
                              maxItems: 1000
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: In and NotIn need values, and Exists and DoesNotExist take none
                            rule: >-
                              (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                              0)
                        maxItems: 32
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that an object must have.
                        maxProperties: 32
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be label keys
                          rule: >-
                            self.all(key,
                            key.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'))
                    type: object
                  soak:
                    description: >-
                      How long each of them must have had the change, such as 10m or 1h30m. For one
                      with spec.servers it counts only while all those pods are Ready.
                    maxLength: 32
                    minLength: 2
                    nullable: true
                    pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                    type: string
                required:
                - after
                type: object
              servers:
                description: >-
                  The game servers. An approved loss waits while one of them was built from other
                  files.
                nullable: true
                properties:
                  selector:
                    description: >-
                      Selects pods in this namespace. Each names the digest of the files that it was
                      built from in the annotation example.blazehu.com/tables. Pods that have ended do
                      not count.
                    properties:
                      matchExpressions:
                        description: Requirements that an object must meet.
                        items:
                          description: A requirement on one label.
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: For In and NotIn.
                              items:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                                type: string
                              maxItems: 1000
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: In and NotIn need values, and Exists and DoesNotExist take none
                            rule: >-
                              (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                              0)
                        maxItems: 32
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that an object must have.
                        maxProperties: 32
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be label keys
                          rule: >-
                            self.all(key,
                            key.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'))
                    type: object
                required:
                - selector
                type: object
              suspend:
                description: Look and report, but write nothing except status.
                nullable: true
                type: boolean
              target:
                description: >-
                  The TcaplusDB table group. Without it the schema is checked, guarded and
                  recorded, and no database is called. It can be corrected or removed until status has a
                  table there.
                nullable: true
                properties:
                  adopt:
                    default: false
                    description: Take over existing tables that no resource has marked as its own.
                    type: boolean
                  adoptFrom:
                    description: >-
                      NAMESPACE/NAME of a resource from which this one takes over the tables that its
                      own files declare, live or in the recycle bin. For a rename or a move. One in
                      another namespace must be gone first.
                    maxLength: 317
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be NAMESPACE/NAME
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                  capacity:
                    description: >-
                      Reserved capacity, which is billed. A figure left out stays as it is on a live
                      table, and is 1 GB, 80 read CU or 26 write CU on a new one.
                    nullable: true
                    properties:
                      readCu:
                        description: Reserved reads, in capacity units.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                      tables:
                        additionalProperties:
                          description: Reserved capacity of one table.
                          properties:
                            readCu:
                              description: Reserved reads, in capacity units.
                              format: int64
                              minimum: 1.0
                              nullable: true
                              type: integer
                            volumeGb:
                              description: Reserved storage, in GB.
                              format: int64
                              minimum: 1.0
                              nullable: true
                              type: integer
                            writeCu:
                              description: Reserved writes, in capacity units.
                              format: int64
                              minimum: 1.0
                              nullable: true
                              type: integer
                          type: object
                        description: Figures for single tables, by table name. They override the ones above.
                        type: object
                      volumeGb:
                        description: Reserved storage, in GB.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                      writeCu:
                        description: Reserved writes, in capacity units.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                    type: object
                  clusterId:
                    description: >-
                      Id of the TcaplusDB cluster, as a string. This is not its access id. Fixed once
                      it has a table.
                    maxLength: 64
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  credentialsSecretRef:
                    description: >-
                      The Secret that holds TENCENTCLOUD_SECRET_ID, TENCENTCLOUD_SECRET_KEY and,
                      optionally, TENCENTCLOUD_SECURITY_TOKEN. Left out, the operator's own TKE identity is
                      used, if its --tencent-identity-namespace lists this namespace.
                    properties:
                      name:
                        description: Name of the Secret, in the resource's namespace.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: >-
                            must be lower-case letters, digits, '-' and '.', and start and end with a
                            letter or digit
                          rule: >-
                            self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                    required:
                    - name
                    type: object
                  deletionPolicy:
                    default: Retain
                    description: >-
                      What becomes of a table whose removal is approved. Retain leaves it live.
                      Recycle moves it to the recycle bin, and so does deleting this resource while
                      approvedPlan equals status.deletionPlan. Ephemeral is like Recycle, and deleting this
                      resource also bins, unasked, the tables that it created.
                    enum:
                    - Retain
                    - Recycle
                    - Ephemeral
                    type: string
                  region:
                    description: Tencent Cloud region, such as ap-shanghai. Fixed once it has a table.
                    maxLength: 64
                    pattern: ^[a-z0-9-]+$
                    type: string
                  tableGroupId:
                    description: >-
                      Id of the table group inside that cluster, as a string. Fixed once it has a
                      table.
                    maxLength: 64
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  tableGroupName:
                    description: >-
                      Create the table group under this name if it is missing. If it exists under
                      another name, no table is changed. A group is never renamed or deleted.
                    maxLength: 32
                    nullable: true
                    pattern: ^[A-Za-z0-9_一-鿿-]+$
                    type: string
                required:
                - clusterId
                - region
                - tableGroupId
                type: object
              windows:
                description: >-
                  A live table is altered or removed only inside an Allow window, if there is
                  any, and outside every Deny. New tables and resizes do not wait.
                items:
                  description: A time in which live tables may, or may not, be altered and removed.
                  properties:
                    duration:
                      description: How long it lasts from each start, such as 2h or 1h30m.
                      maxLength: 32
                      minLength: 2
                      nullable: true
                      pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                      type: string
                    from:
                      description: The start of a single window, in RFC 3339, such as "2027-02-05T00:00:00+08:00".
                      maxLength: 64
                      nullable: true
                      type: string
                    kind:
                      description: Allow or Deny. Where they overlap, Deny wins.
                      enum:
                      - Allow
                      - Deny
                      type: string
                    reason:
                      description: Why, for whoever finds a change waiting.
                      maxLength: 256
                      nullable: true
                      type: string
                    schedule:
                      description: "When it starts: a cron expression of five fields, such as \"0 4 * * TUE\"."
                      maxLength: 256
                      nullable: true
                      type: string
                    timeZone:
                      description: The IANA time zone of the schedule, such as Asia/Shanghai. The default is UTC.
                      maxLength: 64
                      nullable: true
                      type: string
                    until:
                      description: Its end, likewise.
                      maxLength: 64
                      nullable: true
                      type: string
                  required:
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: set either schedule, duration and timeZone, or from and until
                    rule: "has(self.schedule) ? has(self.duration) && !has(self.from) && !has(self.until) : has(self.from) && has(self.until) && !has(self.duration) && !has(self.timeZone)"
                maxItems: 32
                type: array
            type: object
            x-kubernetes-validations:
            - message: set exactly one of configMapTemplate and configMapRef
              rule: has(self.configMapTemplate) != has(self.configMapRef)
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw and did.
            properties:
              appliedDigest:
                description: Digest of the files now in force.
                nullable: true
                type: string
              conditions:
                description: Ready always; Reconciling, Stalled and RolloutAbandoned only while true.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              configMap:
                description: Name of the ConfigMap that the files last came from, or were expected in.
                nullable: true
                type: string
              deletionPlan:
                description: "With a target: the id of the plan that removes every table. Under Recycle, deleting this resource moves them to the recycle bin only while spec.approvedPlan equals it."
                nullable: true
                type: string
              history:
                description: The last 10 applied versions, newest first.
                items:
                  description: One version of the files that came into force.
                  properties:
                    appliedAt:
                      description: When every table had followed.
                      format: date-time
                      type: string
                    approvedPlan:
                      description: The approval that released some of them.
                      nullable: true
                      type: string
                    changeCause:
                      description: >-
                        The annotation kubernetes.io/change-cause at that time, of the ConfigMap and of
                        the resource.
                      nullable: true
                      type: string
                    changeCount:
                      default: 0
                      description: How many there are in all.
                      format: int64
                      type: integer
                    changes:
                      description: The first five, those that lose data first.
                      items:
                        description: One change that has reached a table.
                        properties:
                          message:
                            description: What changed.
                            type: string
                          rule:
                            description: The stable id of its rule.
                            type: string
                          table:
                            description: The table that it changed.
                            type: string
                        required:
                        - message
                        - rule
                        - table
                        type: object
                      type: array
                    digest:
                      description: Digest of the files.
                      type: string
                  required:
                  - appliedAt
                  - digest
                  type: object
                type: array
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes; -1 until an operator has seen the
                  resource.
                format: int64
                type: integer
              otherTables:
                description: "With a target: the group's other tables, live or in the recycle bin; at most 1,000."
                items:
                  description: A table in the group that is not among the resource's own.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    owner:
                      description: NAMESPACE/NAME of the resource whose mark it bears.
                      nullable: true
                      type: string
                    recycled:
                      description: It is in the recycle bin.
                      type: boolean
                    released:
                      description: This resource has removed it under Retain. It is still live, and billed.
                      type: boolean
                  required:
                  - name
                  type: object
                type: array
              partlyApplied:
                description: >-
                  What has reached the tables since the newest entry of history. It becomes the
                  next one.
                nullable: true
                properties:
                  approvedPlan:
                    description: The approval that released some of them.
                    nullable: true
                    type: string
                  changeCount:
                    default: 0
                    description: How many there are in all.
                    format: int64
                    type: integer
                  changes:
                    description: The first five, those that lose data first.
                    items:
                      description: One change that has reached a table.
                      properties:
                        message:
                          description: What changed.
                          type: string
                        rule:
                          description: The stable id of its rule.
                          type: string
                        table:
                          description: The table that it changed.
                          type: string
                      required:
                      - message
                      - rule
                      - table
                      type: object
                    type: array
                type: object
              pending:
                description: "While suspended or waiting: each create, alter, resize, mark and delete that would follow; at most 50."
                items:
                  description: What is kept of one table, or what would be done to it.
                  properties:
                    message:
                      description: What is kept, or would be done.
                      type: string
                    table:
                      description: The table's name.
                      type: string
                  required:
                  - message
                  - table
                  type: object
                type: array
              pendingOmitted:
                description: How much more would follow than pending lists.
                format: int64
                nullable: true
                type: integer
              plan:
                description: >-
                  The changes that wait for an approval, whether they are held or kept, or that
                  no approval releases.
                nullable: true
                properties:
                  changes:
                    description: The held changes, incompatible ones first; at most 100.
                    items:
                      description: One held change.
                      properties:
                        message:
                          description: What would change.
                          type: string
                        rule:
                          description: The stable id of the rule that holds it.
                          type: string
                        table:
                          description: The table that it would change.
                          type: string
                      required:
                      - message
                      - rule
                      - table
                      type: object
                    type: array
                  id:
                    description: Set spec.approvedPlan to this to release the changes. Absent if no approval can.
                    nullable: true
                    type: string
                  omitted:
                    description: How many more changes are held than are listed.
                    format: int64
                    nullable: true
                    type: integer
                required:
                - changes
                type: object
              record:
                description: >-
                  All that the operator remembers, in a versioned form that only it and the
                  plugin read. With a target it keeps a copy among the TcaplusDB cluster's files.
                nullable: true
                type: string
              retained:
                description: What the files lack and removalPolicy Keep has kept; at most 50.
                items:
                  description: What is kept of one table, or what would be done to it.
                  properties:
                    message:
                      description: What is kept, or would be done.
                      type: string
                    table:
                      description: The table's name.
                      type: string
                  required:
                  - message
                  - table
                  type: object
                type: array
              retainedOmitted:
                description: How much more is kept than retained lists.
                format: int64
                nullable: true
                type: integer
              sourceDigest:
                description: Digest of the files last seen, valid or not.
                nullable: true
                type: string
              tableCount:
                description: The number of entries in tables.
                format: int64
                nullable: true
                type: integer
              tables:
                description: The tables in force and, with a target, the ones on their way.
                items:
                  description: One table.
                  properties:
                    error:
                      description: Why the last attempt on this table failed.
                      nullable: true
                      type: string
                    id:
                      description: "With a target: the table's instance id."
                      nullable: true
                      type: string
                    name:
                      description: The message's name, without its package.
                      type: string
                    operation:
                      description: The change under way.
                      nullable: true
                      properties:
                        action:
                          description: Create, Alter, Resize, Recover, Recycle or Mark.
                          enum:
                          - Create
                          - Alter
                          - Resize
                          - Recover
                          - Recycle
                          - Mark
                          type: string
                        application:
                          description: Id of the application that waits for approval in the Tencent Cloud console.
                          nullable: true
                          type: string
                        startedAt:
                          description: When it was recorded.
                          format: date-time
                          type: string
                        task:
                          description: Id of the service's task, once known.
                          nullable: true
                          type: string
                      required:
                      - action
                      - startedAt
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    owned:
                      description: "With a target: whether the table bears this resource's mark. It deletes no other."
                      nullable: true
                      type: boolean
                    primaryKey:
                      description: The key fields, in order.
                      items:
                        type: string
                      type: array
                    state:
                      description: "With a target: where the table stands. Live means that it is running with the schema in force."
                      enum:
                      - Live
                      - Pending
                      - Creating
                      - Altering
                      - Resizing
                      - Recovering
                      - Recycling
                      - AwaitingApproval
                      - Failed
                      - Conflict
                      - Drifted
                      - Lost
                      - null
                      nullable: true
                      type: string
                    type:
                      description: GENERIC, LIST or SORTLIST.
                      enum:
                      - GENERIC
                      - LIST
                      - SORTLIST
                      type: string
                  required:
                  - name
                  - primaryKey
                  - type
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              unmanagedTables:
                description: "With a target: how many live tables in the group no resource manages. Absent for none."
                format: int64
                nullable: true
                type: integer
              waiting:
                description: What the pending changes wait for, unless that is spec.suspend.
                nullable: true
                properties:
                  for:
                    description: Wave, Servers or Window.
                    enum:
                    - Wave
                    - Servers
                    - Window
                    type: string
                  since:
                    description: When that began.
                    format: date-time
                    type: string
                  until:
                    description: When the soak ends or the window opens, if that is what is left.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - for
                - since
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        title: Tcaplus
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.target.region
          message: region cannot be changed once the target has a table
          rule: "!has(self.spec.target) || self.spec.target.region == oldSelf.spec.target.region || !has(oldSelf.spec.target) || !has(oldSelf.status) || !has(oldSelf.status.deletionPlan) && (!has(oldSelf.status.tables) || !oldSelf.status.tables.exists(table, has(table.id) || has(table.operation)))"
        - fieldPath: .spec.target.clusterId
          message: clusterId cannot be changed once the target has a table
          rule: "!has(self.spec.target) || self.spec.target.clusterId == oldSelf.spec.target.clusterId || !has(oldSelf.spec.target) || !has(oldSelf.status) || !has(oldSelf.status.deletionPlan) && (!has(oldSelf.status.tables) || !oldSelf.status.tables.exists(table, has(table.id) || has(table.operation)))"
        - fieldPath: .spec.target.tableGroupId
          message: tableGroupId cannot be changed once the target has a table
          rule: "!has(self.spec.target) || self.spec.target.tableGroupId == oldSelf.spec.target.tableGroupId || !has(oldSelf.spec.target) || !has(oldSelf.status) || !has(oldSelf.status.deletionPlan) && (!has(oldSelf.status.tables) || !oldSelf.status.tables.exists(table, has(table.id) || has(table.operation)))"
        - fieldPath: .spec.target
          message: target cannot be removed once it has a table; use suspend to stop changes
          rule: >-
            has(self.spec.target) || !has(oldSelf.spec.target) || !has(oldSelf.status) ||
            !has(oldSelf.status.deletionPlan) && (!has(oldSelf.status.tables) ||
            !oldSelf.status.tables.exists(table, has(table.id) || has(table.operation)))
    selectableFields:
    - jsonPath: .spec.configMapRef.name
    served: true
    storage: true
    subresources:
      status: {}
