# spec.target. Without it the schema is checked, guarded and recorded, and no database is called.
target: {}
#  region: ap-shanghai
#  clusterId: "1234567890"
#  tableGroupId: "1"
#  credentialsSecretRef: {name: tencent-cloud}
#  # What `helm uninstall` does to the tables. Retain leaves them. Recycle bins them if approvedPlan is the resource's
#  # status.deletionPlan. Ephemeral, for test realms, bins unasked those that this release created.
#  deletionPolicy: Retain

# Keep leaves a newer version's fields and tables in place, so that `helm rollback` needs no approval, and the
# release after it simply applies.
removalPolicy: Keep

# The id of a plan whose removals may go ahead. It counts once, so a rollback to a revision that has it removes nothing.
approvedPlan: ""
