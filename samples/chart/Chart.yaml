# A game's tables in all its realms, for external-operator. With Helm 4 this returns once they have followed proto/:
#
#   helm upgrade --install --wait arena samples/chart -f samples/chart/fleet.yaml
apiVersion: v2
name: arena-tables
description: The TcaplusDB tables of a game
version: 0.2.0
