# spec.target. Without it the schema is checked, guarded and recorded, and no database is called.
target: {}
#  region: ap-shanghai
#  clusterId: "1234567890"
#  tableGroupId: "1"
#  credentialsSecretRef: {name: tencent-cloud}

# Keep leaves a newer version's fields and tables in place, so that `helm rollback` needs no approval.
removalPolicy: Keep

# The id of a plan whose removals may go ahead. A rollback to a revision that has one approves it again.
approvedPlan: ""
