# Any field of a Tcaplus resource's spec can stand here, for every realm, or in one realm's entry. So can `labels` and
# `annotations`. A realm's maps are merged into these, its lists replace them, and null takes a field out.
# $(REALM) stands for the realm's name.

# What the realms share of spec.target. Without it the schema is checked, guarded and recorded, and no database is called.
target: {}
#  region: ap-shanghai
#  clusterId: "1234567890"
#  credentialsSecretRef: {name: tencent-cloud}
#  # Creates a realm's table group if it is missing.
#  tableGroupName: $(REALM)
#  # What becomes of the tables of a realm that is taken out, or uninstalled. Retain leaves them. Recycle bins them if
#  # approvedPlan is the resource's status.deletionPlan. Ephemeral, for test realms, bins unasked those that it created.
#  deletionPolicy: Retain

# In order. A wave's soak is how long it must have had a change before the next wave makes it.
waves: []
#  - {name: canary, soak: 10m}
#  - {name: rest}

# A resource for each, of that name. With none there is one, named as the release, for target.tableGroupId.
realms: []
#  - {name: eu1, tableGroupId: "1", wave: canary}
#  - {name: eu2, tableGroupId: "2", wave: rest, target: {capacity: {readCu: 500}}}

# Keep leaves a newer version's fields and tables in place, so that `helm rollback` needs no approval, and the
# release after it simply applies.
removalPolicy: Keep

# The id of a plan whose removals may go ahead. It counts once, so a rollback to a revision that has it removes nothing.
approvedPlan: ""

# servers:
#   selector:
#     matchLabels: {app: game-server, realm: $(REALM)}
# windows:
#   - {kind: Allow, schedule: "0 4 * * TUE", duration: 2h, timeZone: Asia/Shanghai}
