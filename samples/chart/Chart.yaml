# A game's own tables, for external-operator. With Helm 4 this returns once they have followed the files in proto/:
#
#   helm upgrade --install --wait arena samples/chart
apiVersion: v2
name: arena-tables
description: The TcaplusDB tables of a game
version: 0.1.0
